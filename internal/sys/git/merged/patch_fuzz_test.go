package merged

import (
	"strings"
	"testing"
)

func FuzzParsePatches(f *testing.F) {
	f.Add("a\x00:100644 000000 e69d 0000 D\x00:odd\x00b\x00:000000 100755 0000 e69d A\x00x y\x00")
	f.Fuzz(func(t *testing.T, out string) {
		patches := []*patch{{request: "a"}, {request: "b c"}}
		if parsePatches(out, patches) != nil {
			return
		}
		for _, p := range patches {
			if strings.Count(p.paths, "\x00") != len(p.changes) {
				t.Errorf("%q has the paths %q and the changes %v", p.request, p.paths, p.changes)
			}
		}
	})
}
