package tree

import (
	"strings"
	"testing"
)

func FuzzParseStatus(f *testing.F) {
	f.Add("1 D. N... 100644 000000 000000 e69de 00000 a b\x00? a b\x00! c/\x00? d/\x00# stash 1")
	f.Add("u UU N... 100644 100644 100644 100644 a b c name\x001\x00?")
	f.Fuzz(func(t *testing.T, output string) {
		changes, _, _ := parseStatus(strings.Split(output, "\x00"))
		for _, c := range changes {
			if !strings.Contains(output, c.Path) {
				t.Errorf("%q is not in the output", c.Path)
			}
		}
	})
}
