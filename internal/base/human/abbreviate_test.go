package human

import (
	"maps"
	"slices"
	"testing"
)

func TestAbbreviate(t *testing.T) {
	const tail = "-4333-8444-555555555555"
	want := map[string]string{
		"3f2a9c01" + tail: "3f2a9c01", "019b7700-aaaa" + tail: "019b7700-a", "019b7700-bbbb" + tail: "019b7700-b", "opencode-136": "opencode-136",
	}
	if got := Abbreviate(slices.Collect(maps.Keys(want))); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
