package fsx

import (
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A file can have many paths with no symlink in them: macOS ignores letter case and Unicode
// form, and Linux has bind mounts. A name picks the candidates, and device and inode decide.

// Fold is the same for all the spellings of a name that a file system may take for one.
func Fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// Same reports whether two paths lead to one file. If neither exists, it is whether they may once have.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := Lstat(a)
	infoB, errB := Lstat(b)
	if !Missing(errA) || !Missing(errB) {
		return errA == nil && errB == nil && infoA.SameFile(infoB)
	}
	return filepath.IsAbs(a) && filepath.IsAbs(b) && Fold(filepath.Base(a)) == Fold(filepath.Base(b)) &&
		Same(Resolve(filepath.Dir(a)), Resolve(filepath.Dir(b)))
}

// Inside is [Within] for any spelling of dir.
func Inside(path, dir string) bool {
	_, inside := Below(path, dir)
	return inside
}

// Below returns the rest of a path after any spelling of dir: "", or what begins with a slash.
func Below(path, dir string) (rest string, inside bool) {
	if Within(path, dir) {
		return path[len(strings.TrimSuffix(dir, "/")):], true
	}
	name := Fold(filepath.Base(dir))
	for end := len(path); end > 0 && dir != ""; {
		slash := strings.LastIndexByte(path[:end], '/')
		if Fold(path[slash+1:end]) == name && Same(path[:end], dir) {
			return path[end:], true
		}
		end = slash
	}
	return "", false
}

// Set holds files, by whatever path they are named.
type Set map[identity]bool

// identity has a path only for a file that cannot be described.
type identity struct {
	dev, ino uint64
	path     string
}

func identify(path string) identity {
	if info, err := Stat(path); err == nil {
		return identity{dev: info.Dev, ino: info.Ino}
	}
	return identity{path: path}
}

// Add puts the file at path in the set.
func (s Set) Add(path string) { s[identify(path)] = true }

// Has reports whether the file at path is in the set.
func (s Set) Has(path string) bool { return len(s) > 0 && s[identify(path)] }
