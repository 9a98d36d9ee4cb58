package inuse

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// claims is what one process uses, by [How].
type claims [Names + 1]struct {
	paths       []string
	files, dirs []dirtree.Inode
}

func (l *Look) addProcesses(uses []proc.Use) {
	callers := callersOf(uses)
	all := make([]claims, len(uses))
	parallel.Batches(len(uses), func(i int) { all[i] = l.claimsOf(uses[i], callers[uses[i].PID]) })
	for i, u := range uses {
		for how, c := range all[i] {
			user := &User{PID: u.PID, Name: u.Name, How: How(how)}
			add(l.byPath, user, c.paths)
			add(l.byFile, user, c.files)
			add(l.byDir, user, c.dirs)
		}
	}
}

func add[K comparable](index map[K][]*User, user *User, keys []K) {
	for _, key := range keys {
		if users := index[key]; len(users) == 0 || users[len(users)-1] != user {
			index[key] = append(users, user)
		}
	}
}

// callersOf returns the processes above this one.
func callersOf(uses []proc.Use) map[int]bool {
	parents := make(map[int]int, len(uses))
	for _, u := range uses {
		parents[u.PID] = u.Parent
	}
	callers := map[int]bool{}
	for pid := os.Getppid(); pid != 0 && !callers[pid]; pid = parents[pid] {
		callers[pid] = true
	}
	return callers
}

func (l *Look) claimsOf(u proc.Use, isCaller bool) (c claims) {
	args := u.Args()
	// A git with no arguments has ended, and was most likely one that this very scan ran.
	if u.Name == "git" && (len(args) == 0 || git.StartedByJanitor(args)) {
		return c
	}
	if u.Dir != "" {
		c[WorksIn].paths = []string{u.Dir}
	}
	c[HasOpen].paths, c[HasMapped].paths = u.Files, u.Mapped
	switch {
	case u.PID == os.Getpid() || u.Name == "janitor":
		c[HasOpen].paths = u.Given // It opens and names what it only judges.
	case strings.HasPrefix(u.Name, "tmux"):
		// A server shows the command that began its first session, long after that has ended.
	case isCaller:
		// As in `sudo janitor reap PATH`. A shell's command line has come as far as this command.
		c[Names].paths = absolute(u.Dir, slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(os.Args[1:], arg) }))
	default:
		c[Names].paths = absolute(u.Dir, pathsIn(args))
	}
	if u.DirInode.IsDir() {
		c[WorksIn].dirs = []dirtree.Inode{inode(u.DirInode)}
	}
	if u.Elsewhere() {
		for how := HasOpen; how <= Names; how++ {
			c[how].files, c[how].dirs = inodes(u, c[how].paths)
		}
	}
	c[Names].paths = l.resolver.both(c[Names].paths)
	return c
}

func inode(info fsx.Info) dirtree.Inode { return dirtree.Inode{Dev: info.Dev, Ino: info.Ino} }

// inodes finds what paths mean to a process that has mounts of its own.
func inodes(u proc.Use, paths []string) (files, dirs []dirtree.Inode) {
	for _, path := range paths {
		info, found := u.Stat(path)
		if found && !info.IsDir() {
			files = append(files, inode(info))
			info, found = u.Stat(filepath.Dir(path))
		}
		if found {
			dirs = append(dirs, inode(info))
		}
	}
	return files, dirs
}

// both resolves paths. One that is a symlink names both itself and where it leads.
func (r *resolver) both(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, r.parent(path), r.whole(path))
	}
	return resolved
}

// maxPath is more than a system call takes.
const maxPath = 4096

// absolute takes each word for a path from dir, which may not be known.
func absolute(dir string, words []string) (paths []string) {
	for _, word := range words {
		switch {
		case word == "" || len(word) > maxPath:
		case word[0] == '/':
			paths = append(paths, word)
		case dir != "" && word[0] != '-':
			paths = append(paths, dir+"/"+word)
		}
	}
	return paths
}

// pathsIn returns whatever in args may be a path: each as a whole, its value
// after "=", and the words with a slash in a command line or a list.
func pathsIn(args []string) (paths []string) {
	for _, arg := range args {
		paths = append(paths, arg)
		if _, value, ok := strings.Cut(arg, "="); ok {
			paths = append(paths, value)
		}
		for _, separators := range [...]string{`'"`, " \t\n'\"`;&|<>()=:,"} {
			for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
				if word != arg && strings.Contains(word, "/") {
					paths = append(paths, word)
				}
			}
		}
	}
	return paths
}
