package fsx

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Replace makes path hold what write produces, durably. A reader sees the old
// content or the new, and after a failure the old.
func Replace(path string, perm fs.FileMode, write func(io.Writer) error) error {
	tmp, err := writeBeside(path, perm, func(f *os.File) error { return write(f) })
	if err != nil {
		return err
	}
	if err := os.Rename(tmp, path); err != nil {
		return errors.Join(err, Unlink(tmp))
	}
	return SyncDir(filepath.Dir(path))
}

// WriteFile is Replace for content that is at hand.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return Replace(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// writeBeside fills a new, synced file in the directory of path and returns its name.
func writeBeside(path string, perm fs.FileMode, write func(*os.File) error) (string, error) {
	f, err := os.CreateTemp(filepath.Dir(path), ".janitor-*.tmp")
	if err != nil {
		if pe, ok := errors.AsType[*fs.PathError](err); ok {
			pe.Op, pe.Path = "write", path
		}
		return "", err
	}
	if err = write(f); err == nil {
		err = errors.Join(f.Chmod(perm), f.Sync())
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, Unlink(f.Name()))
	}
	return f.Name(), nil
}

// SyncDir makes the names in dir durable, where the file system can.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Rename gives a file a new name on the same file system. It fails with
// [fs.ErrExist] instead of overwriting.
func Rename(from, to string) error {
	err := retry("rename", from, func() error { return renameExclusive(from, to) })
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Some network file systems lack the flag; a link refuses to overwrite too.
	if err := retry("link", from, func() error { return unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, 0) }); err != nil {
		return err
	}
	return Unlink(from)
}

// CrossDevice reports whether a rename failed because it left its file system.
func CrossDevice(err error) bool { return errors.Is(err, unix.EXDEV) }

// Copy makes a durable copy of a regular file or a symlink, with its mode, mtime
// and extended attributes. The copy appears whole or not at all, and never overwrites.
func Copy(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	src, info, err := OpenRegular(from, os.O_RDONLY|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer src.Close()
	tmp, err := writeBeside(to, info.Perm(), func(f *os.File) error {
		_, err := io.Copy(f, src)
		return errors.Join(err, CopyAttributes(int(src.Fd()), int(f.Fd())))
	})
	if err != nil {
		return err
	}
	if err = os.Chtimes(tmp, info.ModTime(), info.ModTime()); err == nil {
		err = Rename(tmp, to)
	}
	if err != nil {
		return errors.Join(err, Unlink(tmp))
	}
	return SyncDir(filepath.Dir(to))
}

// Move is Rename that also crosses file systems. The original goes only once
// its copy is durable.
func Move(from, to string) error {
	if err := Rename(from, to); !CrossDevice(err) {
		return err
	}
	if err := Copy(from, to); err != nil {
		return err
	}
	return Unlink(from)
}

// MkdirLike creates dir with the permissions of its parent, so that it is
// shared in a shared repository and private in a private place. It may exist
// already, but not as a symlink.
func MkdirLike(dir string) error {
	if info, err := Lstat(dir); err == nil && info.IsDir() {
		return nil
	} else if err == nil {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: unix.ENOTDIR}
	}
	parent, err := os.Stat(filepath.Dir(dir))
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, parent.Mode().Perm()); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Some file systems have no modes, and the umask has left a usable one.
	_ = os.Chmod(dir, parent.Mode()&(fs.ModePerm|fs.ModeSetgid))
	return nil
}

// Output is Replace for a file that the user named. An existing file keeps its
// mode, a symlink keeps pointing at it, and a device or a pipe is just written to.
func Output(path string, write func(io.Writer) error) error {
	info, err := Stat(path)
	if err != nil {
		return Replace(path, 0o644, write)
	}
	if !info.IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return Replace(path, info.Perm(), write)
}
