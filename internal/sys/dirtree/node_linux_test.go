package dirtree

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestBothWaysToAMountAgree(t *testing.T) {
	for _, path := range []string{t.TempDir(), "/proc"} {
		n, err := Lstat(path)
		id, procErr := mountFromProc(unix.AT_FDCWD, path)
		if err != nil || procErr != nil || id != n.mount {
			t.Errorf("%s: mount %d (%v), and from /proc %d (%v)", path, n.mount, err, id, procErr)
		}
	}
}

func TestLstatTakesANameWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("n", unix.NAME_MAX)
	if err := os.WriteFile(name, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, there := range map[string]bool{name: true, "./" + name: true, name + "n": false, ".\x00/missing": false} {
		if _, err := Lstat(path); (err == nil) != there {
			t.Errorf("a path of %d bytes: %v", len(path), err)
		}
	}
}
