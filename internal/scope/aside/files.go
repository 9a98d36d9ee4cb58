package aside

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// nothing is the fingerprint of a path that has no file.
const nothing = "none"

// fingerprint stands for a file's type, its bytes and whether it is executable. Git is
// not asked, as a filter can hide an edit from it. It is empty for what cannot be read.
func fingerprint(file string, info fsx.Info) (string, error) {
	switch {
	case info == fsx.Info{} || info.IsDir():
		return nothing, nil
	case info.IsSymlink():
		target, err := os.Readlink(file)
		return fmt.Sprintf("link %x", sha256.Sum256([]byte(target))), err
	case !info.IsRegular():
		return "", nil
	}
	f, _, err := fsx.OpenRegular(file, os.O_RDONLY|syscall.O_NOFOLLOW)
	if errors.Is(err, fs.ErrPermission) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	sum, sort := sha256.New(), "file"
	if info.Perm()&0o100 != 0 {
		sort = "program"
	}
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%s %x", sort, sum.Sum(nil)), err
}

// inspect describes what is at a path, which may be nothing.
func inspect(file string) (_ fsx.Info, sum string, _ error) {
	info, err := fsx.Lstat(file)
	if err != nil && !fsx.Missing(err) {
		return info, "", err
	}
	sum, err = fingerprint(file, info)
	return info, sum, err
}

// look sees the path as git does: nothing lies behind a symlink or a file.
func (w work) look() (_ fsx.Info, sum string, _ error) {
	if w.clear() != nil {
		return fsx.Info{}, nothing, nil
	}
	return inspect(w.file())
}

func (w work) file() string { return filepath.Join(w.top, w.path) }

// clear fails if a parent of the path exists and is no directory.
func (w work) clear() error {
	for dir := path.Dir(w.path); dir != "."; dir = path.Dir(dir) {
		if info, err := fsx.Lstat(filepath.Join(w.top, dir)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is in the way, and is no directory: move it away and try again", dir)
		}
	}
	return nil
}

// dirModes returns the modes of the directories that the path starts with.
func (w work) dirModes() (modes []fs.FileMode) {
	dir := w.top
	for name := range strings.SplitSeq(w.path, "/") {
		dir += "/" + name
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() {
			break
		}
		modes = append(modes, info.Mode()&^fs.ModeDir)
	}
	return modes
}

// makeDirs brings back the directories that the path started with.
func (w work) makeDirs() error {
	dir, names := w.top, strings.Split(w.path, "/")
	for i, mode := range w.data.Dirs[:min(len(w.data.Dirs), len(names))] {
		dir += "/" + names[i]
		if err := os.Mkdir(dir, mode); err == nil {
			_ = os.Chmod(dir, mode) // Past the umask. Some file systems have no modes.
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// makeWay makes the parents of the path, and removes an empty directory of its name.
func (w work) makeWay() error {
	if err := w.clear(); err != nil {
		return err
	}
	_ = syscall.Rmdir(w.file())
	return os.MkdirAll(filepath.Dir(w.file()), 0o777)
}

// prune removes the path's empty parents, as git does, up to one that stays or is our own directory.
func (w work) prune(stays func(dir string) bool) {
	if w.clear() != nil {
		return
	}
	here, _ := fsx.Stat(".")
	for dir := path.Dir(w.path); dir != "." && !stays(dir); dir = path.Dir(dir) {
		full := filepath.Join(w.top, dir)
		if info, err := fsx.Lstat(full); !fsx.Missing(err) && (info.SameFile(here) || syscall.Rmdir(full) != nil) {
			return
		}
	}
}

// pruneNew removes the empty parents that were made for HEAD's version.
func (w work) pruneNew() {
	w.prune(func(dir string) bool { return strings.Count(dir, "/") < len(w.data.Dirs) })
}
