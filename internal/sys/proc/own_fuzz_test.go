package proc

import (
	"strings"
	"testing"
)

func FuzzSift(f *testing.F) {
	f.Add("HOME=/home/a/\x00KEY=secret\x00MARK=1=2\x00MARK\x00")
	f.Fuzz(func(t *testing.T, environ string) {
		o := filter{homes: []string{"/home/a"}, variables: []string{"MARK"}}.sift([]byte(environ))
		for name, value := range o.Env {
			if name != "MARK" || !strings.Contains("\x00"+environ+"\x00", "\x00MARK="+value+"\x00") {
				t.Errorf("kept %s=%q", name, value)
			}
		}
	})
}
