package inuse

import (
	"slices"
	"testing"
)

func FuzzServiceFiles(f *testing.F) {
	f.Add([]byte("[Service]\r\nWorkingDirectory=-/a b\nExecStart=@/bin/x \\\n --in \"/c d\":/e\n"))
	f.Add([]byte("<plist><dict><key>WorkingDirectory</key><string>/a&amp;b</string></dict></plist>"))
	f.Add([]byte("bplist00\x52/a\x6f\x10\x01\x00/\x08\x0b\x00\x00\x00\x00\x00\x00\x01\x01" +
		"\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x10"))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, parse := range []func([]byte) ([]string, string){unitWords, plistWords} {
			words, dir := parse(content)
			if dir != "" && !slices.Contains(words, dir) {
				t.Errorf("the directory %q is not among %q", dir, words)
			}
			for _, path := range absolute("/dir", pathsIn(words)) {
				if path == "" || path[0] != '/' {
					t.Errorf("%q is not absolute", path)
				}
			}
		}
	})
}
