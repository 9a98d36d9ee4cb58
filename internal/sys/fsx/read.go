package fsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// OpenRegular opens a regular file. It does not hang on a FIFO, and refuses one.
func OpenRegular(path string, flag int) (*os.File, Info, error) {
	f, err := os.OpenFile(path, flag|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, Info{}, err
	}
	info, err := Fstat(f)
	if err == nil && !info.IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	if err != nil {
		return nil, Info{}, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// ReadFile reads a regular file of at most limit bytes, through symlinks.
func ReadFile(path string, limit int64) ([]byte, error) { return read(path, limit, 0) }

// ReadNoFollow is ReadFile for a place where a symlink must be refused.
func ReadNoFollow(path string, limit int64) ([]byte, error) {
	return read(path, limit, unix.O_NOFOLLOW)
}

func read(path string, limit int64, flag int) ([]byte, error) {
	f, info, err := OpenRegular(path, os.O_RDONLY|flag)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var buf bytes.Buffer
	if info.Size <= limit {
		buf.Grow(int(info.Size) + bytes.MinRead)
		if _, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
			return nil, err
		}
	}
	if max(info.Size, int64(buf.Len())) > limit {
		return nil, fmt.Errorf("%s: %w", path, TooLarge(limit, "bytes"))
	}
	return buf.Bytes(), nil
}

// CleanText undoes what editors do to a text file: a byte order mark, UTF-16,
// and CRLF or CR line ends. Line numbers stay as they were.
func CleanText(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // What is not UTF-16 becomes U+FFFD, and no error.
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
