package dirtree

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// statx is [unix.Statx] with a file's name on the stack. The copy on the heap
// that the library makes costs a twentieth of the time of a walk.
func statx(dir int, name string, st *unix.Statx_t) error {
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT
	const want = unix.STATX_BASIC_STATS | unix.STATX_BTIME | unix.STATX_MNT_ID
	var text [unix.NAME_MAX + 1]byte
	if copy(text[:], name) == len(text) || strings.IndexByte(name, 0) >= 0 {
		return unix.Statx(dir, name, flags, want, st)
	}
	if _, _, errno := unix.Syscall6(unix.SYS_STATX, uintptr(dir), uintptr(unsafe.Pointer(&text)), flags, want, uintptr(unsafe.Pointer(st)), 0); errno != 0 {
		return errno
	}
	return nil
}

func statAt(dir int, name string) (Node, error) {
	var st unix.Statx_t
	err := retry(func() error { return statx(dir, name, &st) })
	if err != nil {
		return Node{}, err
	}
	at := func(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
	n := Node{
		Modified: at(st.Mtime), Changed: at(st.Ctime), mount: st.Mnt_id, dev: unix.Mkdev(st.Dev_major, st.Dev_minor), ino: st.Ino,
		form: form{int64(st.Size), uint32(st.Mode), st.Nlink}, disk: int64(st.Blocks) * 512, uid: st.Uid, gid: st.Gid,
	}
	if st.Mask&unix.STATX_BTIME != 0 && st.Btime.Sec != 0 {
		n.Born = at(st.Btime)
	}
	if st.Mask&unix.STATX_MNT_ID == 0 {
		n.mount, err = mountFromProc(dir, name)
	}
	return n, err
}

// mountFromProc is the slow way to a mount's id, for kernels before 5.8.
func mountFromProc(dir int, name string) (uint64, error) {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fd) }()
	info, _ := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(fd))
	_, rest, _ := strings.Cut(string(info), "mnt_id:")
	line, _, _ := strings.Cut(rest, "\n")
	id, err := strconv.ParseUint(strings.TrimSpace(line), 10, 64)
	if err != nil {
		return 0, errors.New("this system does not say what is mounted where")
	}
	return id, nil
}

// InMemory reports whether the file system of path is lost at a reboot.
func InMemory(path string) bool {
	var st unix.Statfs_t
	return unix.Statfs(path, &st) == nil && (uint32(st.Type) == unix.TMPFS_MAGIC || uint32(st.Type) == unix.RAMFS_MAGIC)
}

func makeSpecial(dir int, name string, n Node) error { return unix.Mknodat(dir, name, n.mode, 0) }
