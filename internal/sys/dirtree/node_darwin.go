package dirtree

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// statAt takes the device for the mount: on macOS each mount has its own.
func statAt(dir int, name string) (Node, error) {
	var st unix.Stat_t
	if err := retry(func() error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return Node{}, err
	}
	n := Node{
		Modified: time.Unix(st.Mtim.Unix()), Changed: time.Unix(st.Ctim.Unix()), mount: uint64(st.Dev), dev: uint64(st.Dev), ino: st.Ino,
		size: st.Size, disk: st.Blocks * 512, uid: st.Uid, gid: st.Gid, mode: uint32(st.Mode), links: uint32(st.Nlink),
	}
	if st.Btim.Sec > 0 {
		n.Born = time.Unix(st.Btim.Unix())
	}
	return n, nil
}

// InMemory reports whether the file system of path is lost at a reboot. On macOS, no usual one is.
func InMemory(string) bool { return false }

func makeSpecial(int, string, Node) error { return errors.ErrUnsupported }
