package testenv

import (
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Path joins parts, and takes a relative result from Dir.
func (s *Sandbox) Path(parts ...string) string {
	path := filepath.Join(parts...)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// Write makes a file and its directories, and returns its path.
func (s *Sandbox) Write(path, content string) string {
	s.T.Helper()
	path = s.Path(path)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Script writes an executable shell script, and returns its path.
func (s *Sandbox) Script(path, body string) string {
	s.T.Helper()
	// A file that this process has open for writing can leak into another
	// test's fork, and is then "busy" when it is run. So a child writes it.
	path = s.Path(path)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Run("/bin/sh", "-c", `printf '#!/bin/sh\n%s\n' "$2" >"$1" && /bin/chmod +x "$1"`, "sh", path, body).Exits(0)
	return path
}

// Config writes the user's config file, and returns its path.
func (s *Sandbox) Config(toml string) string {
	s.T.Helper()
	return s.Write(filepath.Join(s.Home, ".config", "janitor", "config.toml"), toml)
}

// Read returns a file's content.
func (s *Sandbox) Read(path string) string {
	s.T.Helper()
	data, err := os.ReadFile(s.Path(path))
	s.Must(err)
	return string(data)
}

// Exists reports whether anything, even a dangling symlink, is at path.
func (s *Sandbox) Exists(path string) bool {
	_, err := os.Lstat(s.Path(path))
	return err == nil
}

// Age makes each path, and not what it links to, look last changed that long ago.
func (s *Sandbox) Age(age time.Duration, paths ...string) {
	s.T.Helper()
	then := unix.NsecToTimespec(time.Now().Add(-age).UnixNano())
	for _, path := range paths {
		s.Must(unix.UtimesNanoAt(unix.AT_FDCWD, s.Path(path), []unix.Timespec{then, then}, unix.AT_SYMLINK_NOFOLLOW))
	}
}

// Stays fails the test unless each path exists.
func (s *Sandbox) Stays(paths ...string) {
	s.T.Helper()
	for _, path := range paths {
		if !s.Exists(path) {
			s.T.Errorf("%s is gone, and should have stayed", path)
		}
	}
}

// Gone fails the test if any path exists.
func (s *Sandbox) Gone(paths ...string) {
	s.T.Helper()
	for _, path := range paths {
		if s.Exists(path) {
			s.T.Errorf("%s is still there", path)
		}
	}
}

// Mount puts a file system of its own, of the given size such as "1m", on a
// new directory. It skips the test where that is not allowed.
func (s *Sandbox) Mount(dir, size string) string {
	s.T.Helper()
	dir = s.Path(dir)
	s.Must(os.MkdirAll(dir, 0o755))
	if out, err := s.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).CombinedOutput(); err != nil {
		s.T.Skipf("this test needs the right to mount a tmpfs: %v %s", err, out)
	}
	s.T.Cleanup(func() { _ = s.In(s.Root).Command("umount", "-l", dir).Run() })
	return dir
}
