package inuse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Target is a tree that would go.
type Target struct {
	// Path has no symlinks.
	Path string
	// Active is its last sign of life.
	Active time.Time
	// Forced says that the user insists, so that a mere suspicion does not count.
	Forced bool
}

// Pointing returns all that points into a tree from outside it. The first call in a look
// searches the machine, so ask only about what would otherwise be dead.
func Pointing(ctx context.Context, env *kind.Env, t Target) ([]kind.Use, error) {
	repos, err := env.EveryRepo(ctx)
	if err != nil {
		return nil, err
	}
	return pointing(ctx, env, repos, t)
}

// PointingNearby is [Pointing] without the other repositories, for a re-check: each repository has one of its own.
func PointingNearby(ctx context.Context, env *kind.Env, repo *kind.Repo, t Target) ([]kind.Use, error) {
	return pointing(ctx, env, []*kind.Repo{repo}, t)
}

// NotePointers adds what points into a dead tree to its users, and makes it unknown if that cannot be told.
func NotePointers(ctx context.Context, env *kind.Env, it *kind.Item, active time.Time) {
	if it.Verdict != report.Dead {
		return
	}
	uses, err := Pointing(ctx, env, Target{it.Path, active, env.Forces(it.Target)})
	it.UsedBy = append(it.UsedBy, uses...)
	if err != nil {
		it.Judged(report.Unknown, err.Error())
	}
}

func pointing(ctx context.Context, env *kind.Env, repos []*kind.Repo, t Target) (uses []kind.Use, _ error) {
	if err := Sighted(ctx, env); err != nil {
		return nil, err
	}
	type key struct{ source string }
	sources := []source{
		{"processes", func(f *finder) { f.inProcesses(ctx, env) }},
		{"crontab", func(f *finder) { f.inCrontab(ctx) }},
		{"home", (*finder).inHome},
	}
	for _, repo := range repos {
		sources = append(sources, source{repo.Git.CommonDir, func(f *finder) { f.inRepo(repo.Git) }})
	}
	found, errs := make([][]pointer, len(sources)), make([]error, len(sources))
	parallel.Each(len(sources), func(i int) {
		found[i], errs[i] = kind.Once(env, key{sources[i].name}, func() ([]pointer, error) { return sources[i].read(ctx) })
	})
	for i, pointers := range found {
		if errs[i] != nil {
			return nil, errs[i]
		}
		for _, p := range pointers {
			if fsx.Inside(p.to, t.Path) && !fsx.Within(p.from, t.Path) && !slices.Contains(uses, p.Use) {
				uses = append(uses, p.Use)
			}
		}
	}
	suspects, err := unreadableOrphans(ctx, env, t)
	return append(uses, suspects...), err
}

// pointer is something that leads to a path.
type pointer struct {
	kind.Use
	// from is where it lies, if that can be in a tree.
	from, to string
}

// source is a part of the machine that is searched once in a look.
type source struct {
	name   string
	search func(*finder)
}

func (s source) read(ctx context.Context) ([]pointer, error) {
	f := &finder{resolver: new(resolver)}
	f.home, _ = fsx.Home()
	err := inTime(ctx, "what points into it", func() error {
		s.search(f)
		return f.err
	})
	if err != nil {
		return nil, err
	}
	return f.found, nil
}

// finder collects pointers.
type finder struct {
	*resolver
	home string
	// from and by stand for what the pointers that are found now would go with.
	from string
	by   kind.Resource

	found []pointer
	err   error
}

// add notes a pointer to each path: as it is written, and where links on the way lead.
func (f *finder) add(reason string, paths ...string) {
	for _, path := range paths {
		for _, to := range slices.Compact([]string{filepath.Clean(path), f.parent(path), f.whole(path)}) {
			f.found = append(f.found, pointer{kind.Use{By: f.by, Reason: reason}, f.from, to})
		}
	}
}

// addWords notes the paths in commands or settings, in which a relative one starts from dir.
func (f *finder) addWords(what, dir string, words ...string) {
	expand := strings.NewReplacer("${HOME}", f.home, `"$HOME"`, f.home, "$HOME", f.home, "~/", f.home+"/", `\ `, " ")
	for _, word := range words {
		if strings.Contains(word, "/") {
			paths := slices.DeleteFunc(pathsIn([]string{expand.Replace(word)}), func(path string) bool { return !strings.Contains(path, "/") })
			f.add(what+" names it", absolute(dir, paths)...)
		}
	}
}

// addScript notes the paths in the lines of a script that are no comments.
func (f *finder) addScript(what, dir string, script []byte) {
	for line := range strings.Lines(string(script)) {
		if line = strings.TrimPrefix(strings.TrimSpace(line), "#!"); !strings.HasPrefix(line, "#") {
			f.addWords(what, dir, line)
		}
	}
}

func (f *finder) addLink(path string) {
	target, err := os.Readlink(path)
	if f.failed(err) {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(f.whole(filepath.Dir(path)), target)
	}
	if isSystems(path) && isSystems(target) {
		return // There are hundreds on PATH, and following them would be most of the search.
	}
	f.add("the link "+path+" points into it", target)
}

// isSystems reports whether a path is among those that only the system's packages fill.
func isSystems(path string) bool {
	return slices.ContainsFunc([]string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/share", "/bin", "/sbin", "/etc/alternatives"}, func(dir string) bool { return fsx.Within(path, dir) })
}

// linksIn notes the links in a directory, and returns all that is in it.
func (f *finder) linksIn(dir string) []fs.DirEntry {
	entries, err := os.ReadDir(dir)
	f.failed(err)
	for _, e := range entries {
		if e.Type() == fs.ModeSymlink {
			f.addLink(filepath.Join(dir, e.Name()))
		}
	}
	return entries
}

// text returns the content of a plain file, or nil.
func (f *finder) text(path string, limit int64) []byte {
	if info, err := fsx.Stat(path); f.failed(err) || !info.IsRegular() {
		return nil
	}
	content, err := fsx.ReadFile(path, limit)
	f.failed(err)
	return fsx.CleanText(content)
}

// failed notes an error. What is not there, or is closed to this user, points nowhere for them.
func (f *finder) failed(err error) bool {
	harmless := []error{fs.ErrNotExist, fs.ErrPermission, unix.ENOTDIR, unix.ELOOP, unix.ENAMETOOLONG, unix.EINVAL}
	if err != nil && f.err == nil && !slices.ContainsFunc(harmless, func(e error) bool { return errors.Is(err, e) }) {
		f.err = fmt.Errorf("cannot tell what points into it: %w", err)
	}
	return err != nil
}
