package fsx

import (
	"bytes"
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// eachName reads the kernel's records directly, with no allocation for a name.
func eachName(dir *os.File, visit func(name []byte)) error {
	const lengthAt, nameAt = 16, 19 // in struct linux_dirent64
	fd, buf := int(dir.Fd()), make([]byte, 8<<10)
	for {
		var n int
		err := retry("list", dir.Name(), func() (err error) {
			n, err = unix.Getdents(fd, buf)
			return err
		})
		if err != nil || n == 0 {
			return err
		}
		for rest := buf[:n]; len(rest) > 0; {
			length := binary.NativeEndian.Uint16(rest[lengthAt:])
			name := rest[nameAt:length]
			name, rest = name[:bytes.IndexByte(name, 0)], rest[length:]
			if string(name) != "." && string(name) != ".." {
				visit(name)
			}
		}
		if n > len(buf)/2 && len(buf) < 256<<10 {
			buf = make([]byte, 256<<10)
		}
	}
}
