package dirtree

import (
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
