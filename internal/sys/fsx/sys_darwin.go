package fsx

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.RenamexNp(from, to, unix.RENAME_EXCL)
}

func eachName(dir *os.File, visit func(name []byte)) error {
	for {
		names, err := dir.Readdirnames(1024)
		for _, name := range names {
			visit([]byte(name))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
