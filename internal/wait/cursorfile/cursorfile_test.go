package cursorfile

import (
	"strings"
	"testing"
)

func TestParseName(t *testing.T) {
	const hash = "4427b9b8f4d5"
	for rest, want := range map[string]Name{
		"issue-42-reviewer_plan-" + hash: {"issue-42", "reviewer_plan", hash, 0},
		"a.tmp.1-r-" + hash + ".tmp.77":  {"a.tmp.1", "r", hash, 77},
		"p-" + hash + "-r-" + hash:       {"p-" + hash, "r", hash, 0},
	} {
		if got, ok := ParseName(Prefix + rest); !ok || got != want {
			t.Errorf("%s: got %+v", rest, got)
		}
	}
	for _, rest := range []string{
		"", "#", "r-#", "-r-#", "p--#", "p q-r-#", "p-r-#0", "p-r-#\n", "p-r-#.bak", "p-r-4427B9B8F4D5", "p-r-4427x9b8f4d5",
		"p-r-#.tmp.", "p-r-#.tmp.0", "p-r-#.tmp.01", "p-r-#.tmp.+1", "p-r-#.tmp.1.tmp.2", "p-r-#.tmp.99999999999",
	} {
		if got, ok := ParseName(Prefix + strings.ReplaceAll(rest, "#", hash)); ok {
			t.Errorf("%q: got %+v", rest, got)
		}
	}
}

// Waiters and sweeps of different versions must agree on the byte.
func TestClaimOffsetIsFrozen(t *testing.T) {
	if got := (Name{"issue-42", "coder", "4427b9b8f4d5", 0}).cursorKey() << seatBits; got != 0x23bb3dd021c63000 {
		t.Errorf("got %#x", got)
	}
}

func FuzzParseName(f *testing.F) {
	f.Add(Prefix + "issue-42-coder-4427b9b8f4d5")
	f.Add(Prefix + "p-r-4427b9b8f4d5.tmp.12")
	f.Fuzz(func(t *testing.T, name string) {
		if n, ok := ParseName(name); ok && (n.String() != name || strings.Contains(name, "/")) {
			t.Errorf("%q reads as %+v", name, n)
		}
	})
}

func FuzzToken(f *testing.F) {
	for _, seed := range []string{"17-0", "\ufeff a b\r\n", "\xff", "a\nb", " \ufeffa"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		token, _ := Token(text)
		if again, err := Token(token); again != token || err != nil || strings.ContainsAny(token, "\n\x00") {
			t.Errorf("%q gives %q, and then %q (%v)", text, token, again, err)
		}
	})
}
