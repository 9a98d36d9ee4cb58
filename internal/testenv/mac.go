package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// AsOnAMac runs tests once more, with macOS imitated by the package mactest. Each
// must use [Isolated], and the caller must be named TestAsOnAMac.
func AsOnAMac(t *testing.T, tests map[string]func(*testing.T)) {
	t.Parallel()
	if _, err := exec.LookPath("lsof"); err != nil || runtime.GOOS != "linux" || !InNamespace() && unshare() == nil {
		t.Skip("imitating macOS needs Linux, lsof and a pid namespace")
	}
	for name, test := range tests {
		t.Run(name, test)
	}
}

// Imitating reports whether this process runs in such a test. It goes by process 1, since a script may clear the environment.
var Imitating = sync.OnceValue(func() bool {
	line, _ := os.ReadFile("/proc/1/cmdline")
	return bytes.Contains(line, []byte("-test.run=^TestAsOnAMac$"))
})

// Respell gives all in the sandbox a second path, as a disk that ignores letter case does. See [Respelled].
func (s *Sandbox) Respell() {
	s.T.Helper()
	other := upper(s.Root)
	s.T.Cleanup(func() { _ = os.Remove(other) })
	s.Bind(s.Root, other)
}

func upper(root string) string { return filepath.Dir(root) + "/JT" + filepath.Base(root)[len("jt"):] }

// Respelled is a file's second path, if it has one.
func Respelled(path string) string {
	for dir := path; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if !strings.HasPrefix(filepath.Base(dir), "jt") {
			continue
		}
		if _, err := os.Stat(upper(dir)); err == nil {
			return upper(dir) + path[len(dir):]
		}
	}
	return path
}
