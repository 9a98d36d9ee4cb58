package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
)

// Snapshot describes each entry of a tree, by its path below the top: its mode, its
// content or target, and the first name of the same file. Directories named skip are left out.
func (s *Sandbox) Snapshot(dir string, skip ...string) map[string]string {
	s.T.Helper()
	all, first := map[string]string{}, map[uint64]string{}
	var walk func(root *os.Root, below string)
	walk = func(root *os.Root, below string) {
		defer root.Close()
		top, err := root.Open(".")
		s.Must(err)
		defer top.Close()
		names, err := top.Readdirnames(-1)
		s.Must(err)
		slices.Sort(names)
		for _, name := range names {
			info, err := root.Lstat(name)
			s.Must(err)
			if info.IsDir() && slices.Contains(skip, name) {
				continue
			}
			ino := info.Sys().(*syscall.Stat_t).Ino
			if first[ino] == "" {
				first[ino] = below + name
			}
			all[below+name] = fmt.Sprint(info.Mode(), " ", s.contentOf(root, info), " ", first[ino])
			if info.IsDir() {
				sub, err := root.OpenRoot(name)
				s.Must(err)
				walk(sub, below+name+"/")
			}
		}
	}
	root, err := os.OpenRoot(s.Path(dir))
	s.Must(err)
	top, err := root.Stat(".")
	s.Must(err)
	all["."] = top.Mode().String()
	walk(root, "")
	return all
}

func (s *Sandbox) contentOf(root *os.Root, info fs.FileInfo) string {
	switch info.Mode().Type() {
	case 0:
		data, err := root.ReadFile(info.Name())
		s.Must(err)
		return fmt.Sprintf("%x", sha256.Sum256(data))
	case fs.ModeSymlink:
		target, err := root.Readlink(info.Name())
		s.Must(err)
		return target
	}
	return ""
}

// SameTree fails the test unless two snapshots are equal.
func (s *Sandbox) SameTree(want, got map[string]string) {
	s.T.Helper()
	either := maps.Clone(want)
	maps.Copy(either, got)
	for name := range either {
		if want[name] != got[name] {
			s.T.Errorf("%.200q is %.200q, and was %.200q", name, got[name], want[name])
		}
	}
}

// WriteDeep makes a file below dir whose path is longer than PATH_MAX.
func (s *Sandbox) WriteDeep(dir, content string) {
	s.T.Helper()
	root, err := os.OpenRoot(s.Path(dir))
	s.Must(err)
	defer root.Close()
	below := strings.Repeat(strings.Repeat("d", 250)+"/", 20)
	s.Must(root.MkdirAll(below, 0o755))
	s.Must(root.WriteFile(below+"deep", []byte(content), 0o644))
}

// Bind mounts the directory from on to, which it makes and returns. No rename
// leaves such a mount. It skips the test where that is not allowed.
func (s *Sandbox) Bind(from, to string) string {
	s.T.Helper()
	to = s.Path(to)
	s.Must(os.MkdirAll(to, 0o755))
	if out, err := s.Command("mount", "--bind", from, to).CombinedOutput(); err != nil {
		s.T.Skipf("this test needs the right to make a bind mount: %v %s", err, out)
	}
	s.T.Cleanup(func() { _ = s.In(s.Root).Command("umount", "-l", to).Run() })
	return to
}
