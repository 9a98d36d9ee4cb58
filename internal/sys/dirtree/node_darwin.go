package dirtree

import (
	"errors"
	"time"
	"unsafe"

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
		form: form{st.Size, uint32(st.Mode), uint32(st.Nlink)}, disk: st.Blocks * 512, uid: st.Uid, gid: st.Gid,
	}
	if st.Btim.Sec > 0 {
		n.Born = time.Unix(st.Btim.Unix())
	}
	if n.IsRegular() && n.disk > 0 {
		n.disk = privateSize(askPrivateSize(dir, name), n.disk)
	}
	return n, nil
}

// askPrivateSize returns the reply of getattrlistat, or nil.
func askPrivateSize(dir int, name string) []byte {
	const options = unix.FSOPT_NOFOLLOW | unix.FSOPT_ATTR_CMN_EXTENDED
	list := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_RETURNED_ATTRS, Forkattr: attrPrivateSize}
	path, err := unix.BytePtrFromString(name)
	if err != nil {
		return nil
	}
	var reply [privateReplySize]byte
	//nolint:staticcheck // x/sys has no wrapper.
	_, _, errno := unix.Syscall6(unix.SYS_GETATTRLISTAT, uintptr(dir), uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(&list)), uintptr(unsafe.Pointer(&reply)), privateReplySize, options)
	if errno != 0 {
		return nil
	}
	return reply[:]
}

// InMemory reports whether the file system of path is lost at a reboot. On macOS, no usual one is.
func InMemory(string) bool { return false }

func makeSpecial(int, string, Node) error { return errors.ErrUnsupported }
