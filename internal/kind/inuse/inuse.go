// Package inuse answers "who uses this file or tree?" for every kind that
// removes files: the running processes and containers, the user's services, and whatever else points into a tree.
// It imports only kind, agents, sys and helpers.
package inuse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sight"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Look is what was in use at one moment. It is safe for concurrent use.
type Look struct {
	byPath map[string][]*User
	// byFile and byDir have the users whose paths may mean nothing here. A
	// directory is used by whoever uses it or a file in it.
	byFile, byDir map[dirtree.Inode][]*User
	// sorted is the keys of byPath.
	sorted func() []string
	// named has those keys and the directories above them, by [fsx.Fold] of their last name.
	named    func() map[string][]string
	resolver resolver
}

// patience bounds a look: a path in someone's arguments may lead to a dead network disk.
const patience = time.Minute

// Seen is the look that a scan goes by. It is taken on the first call, so ask
// only about what would otherwise be dead. With an error, anything may be in use.
// Before "no users" makes a thing dead, ask [Sighted], as [Note] and [Pointing] do.
func Seen(ctx context.Context, env *kind.Env) (*Look, error) {
	type key struct{}
	return kind.Once(env, key{}, func() (*Look, error) {
		return take(ctx, env.Uses, func(ctx context.Context) ([]engine.Listing, error) { return Containers(ctx, env) })
	})
}

// Sighted returns an error if janitor would not see a user. It is tried once in a look.
func Sighted(ctx context.Context, env *kind.Env) error {
	type key struct{}
	_, err := kind.Once(env, key{}, func() (struct{}, error) { return struct{}{}, sight.OfFiles(ctx) })
	return err
}

// Afresh takes a new look, for a remover's last.
func Afresh(ctx context.Context) (*Look, error) {
	if err := sight.OfFiles(ctx); err != nil {
		return nil, err
	}
	return take(ctx, func(ctx context.Context) ([]proc.Use, error) { return proc.Uses(ctx, proc.WithFiles) }, engine.List)
}

func take(ctx context.Context, read func(context.Context) ([]proc.Use, error), list func(context.Context) ([]engine.Listing, error)) (*Look, error) {
	l := &Look{byPath: map[string][]*User{}, byFile: map[dirtree.Inode][]*User{}, byDir: map[dirtree.Inode][]*User{}}
	l.sorted = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(l.byPath)) })
	l.named = sync.OnceValue(l.indexNames)
	err := inTime(ctx, "what running processes are using", func() error {
		uses, err := read(ctx)
		if err != nil {
			return err
		}
		if err := l.addMounts(ctx, list); err != nil {
			return err
		}
		l.addProcesses(uses)
		return l.addServices()
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// inTime gives up on work that hangs. After an error, that may still be writing.
func inTime(ctx context.Context, question string, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(patience):
		return fmt.Errorf("cannot tell %s: no answer in %s. Look for a disk that hangs", question, patience)
	}
}

// File returns the users of the file at path, which info describes.
func (l *Look) File(path string, info fsx.Info) Users {
	found := [][]*User{l.byFile[inode(info)]}
	for _, spelling := range l.spellings(path) {
		found = append(found, l.byPath[spelling])
	}
	return collect(found...)
}

// Tree begins a count of the users of a tree. For one that was just renamed,
// give both paths: open files go with a rename, and arguments do not.
func (l *Look) Tree(paths ...string) *Tally {
	t := &Tally{look: l}
	sorted := l.sorted()
	for _, dir := range l.spellings(paths...) {
		t.found = append(t.found, l.byPath[dir])
		at, _ := slices.BinarySearch(sorted, dir+"/")
		for ; at < len(sorted) && strings.HasPrefix(sorted[at], dir+"/"); at++ {
			t.found = append(t.found, l.byPath[sorted[at]])
		}
	}
	return t
}

// Survey measures the tree at dir and returns its users; see [Look.Tree] for formerly.
func (l *Look) Survey(ctx context.Context, dir string, progress func(size int64), formerly ...string) (dirtree.Survey, Users, error) {
	t := l.Tree(append([]string{dir}, formerly...)...)
	survey, err := dirtree.Measure(ctx, dir, dirtree.Options{Progress: progress, Dir: t.Visit})
	return survey, t.Users(), err
}

// Tally is the users of one tree. Those in another mount namespace are found
// only if each of its directories is visited. It is safe for concurrent use.
type Tally struct {
	look  *Look
	mu    sync.Mutex
	found [][]*User
}

// Visit adds the users of a directory that a walk of the tree has come to.
func (t *Tally) Visit(dir dirtree.Inode) {
	if users := t.look.byDir[dir]; len(users) > 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.found = append(t.found, users)
	}
}

// Users returns those found so far.
func (t *Tally) Users() Users {
	t.mu.Lock()
	defer t.mu.Unlock()
	return collect(t.found...)
}

// collect has each user once, with its plainest use.
func collect(lists ...[]*User) (all Users) {
	for _, list := range lists {
		for _, u := range list {
			all = append(all, *u)
		}
	}
	slices.SortFunc(all, func(a, b User) int {
		return cmp.Or(cmp.Compare(a.PID, b.PID), cmp.Compare(a.Name, b.Name), cmp.Compare(a.How, b.How))
	})
	return slices.CompactFunc(all, func(a, b User) bool { return a.PID == b.PID && a.Name == b.Name })
}

// resolver takes the symlinks out of paths, and remembers.
type resolver struct{ known sync.Map }

// whole resolves as much of an absolute path as exists.
func (r *resolver) whole(path string) string {
	if resolved, known := r.known.Load(path); known {
		return resolved.(string)
	}
	resolved := r.parent(path)
	if info, err := fsx.Lstat(resolved); err == nil && info.IsSymlink() {
		if target, err := filepath.EvalSymlinks(resolved); err == nil {
			resolved = target
		}
	}
	r.known.Store(path, resolved)
	return resolved
}

// parent resolves all but the last name.
func (r *resolver) parent(path string) string {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	resolved := r.whole(dir)
	if resolved == dir[:len(dir)-1] && len(dir)+len(name) == len(path) && name != "." && name != ".." {
		return path // As for most of a hundred thousand files.
	}
	return filepath.Join(resolved, name)
}
