package processes

import (
	"strings"
	"testing"
)

// FuzzMaskedHidesAKey puts a key anywhere in a command line, or in a title.
func FuzzMaskedHidesAKey(f *testing.F) {
	f.Add("node\x00server.js\x00--token=", "\x00--port\x0080")
	f.Add("npm exec mcp https://user:", "@example.com:8080/x")
	f.Add("x\x00https://example.com:1/", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		const key = "Zq7Xv9Lm2Tk4Wd8Rb3"
		if shown := masked(strings.Split(before+key+after, "\x00"), "/"); strings.Contains(shown, key) {
			t.Errorf("%q is shown", shown)
		}
	})
}
