package fsx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ownAttributes begins the names of the extended attributes that a file's owner sets: notes, ACLs and Finder's tags.
// The system gives the others, and may refuse them elsewhere.
var ownAttributes = []string{"user.", "system.posix_acl_", "com.apple.metadata:"}

// CopyAttributes gives one open file the extended attributes that its owner has set on another.
func CopyAttributes(from, to int) error {
	names, err := sized(func(buf []byte) (int, error) { return unix.Flistxattr(from, buf) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot list its extended attributes: %w", err)
	}
	for name := range strings.SplitSeq(string(names), "\x00") {
		if !slices.ContainsFunc(ownAttributes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			continue
		}
		value, err := sized(func(buf []byte) (int, error) { return unix.Fgetxattr(from, name, buf) })
		if err == nil {
			err = unix.Fsetxattr(to, name, value, 0)
		}
		if err != nil {
			return fmt.Errorf("cannot copy its extended attribute %q: %w", name, err)
		}
	}
	return nil
}

// sized asks a system call for its length, and then for that much.
func sized(call func(buf []byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buf := make([]byte, n)
	n, err = call(buf)
	return buf[:max(n, 0)], err
}
