package human

import (
	"maps"
	"slices"
	"testing"
)

func TestAbbreviate(t *testing.T) {
	want := map[string]string{
		"3f2a9c01-aaaa": "3f2a9c01", "019b7700-aaaa": "019b7700-a", "019b7700-bbbb": "019b7700-b", "short": "short",
		"opencode-12": "opencode-12", "opencode-123": "opencode-123",
	}
	if got := Abbreviate(slices.Collect(maps.Keys(want))); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
