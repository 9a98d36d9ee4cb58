package scripts

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/ignore"
)

// listing is the files to look at, and the directories that could not be read.
type listing struct {
	// root is what names are relative to.
	root  string
	files []candidate
	errs  []error
	// place is the directory that is being listed, and vendored counts the files passed over as someone else's.
	place    string
	vendored int
}

// discover lists the candidates under paths, or else in the whole repository that holds dir.
func discover(ctx context.Context, dir string, paths []string) (*listing, error) {
	start, err := resolve(".", cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	places := make([]string, len(paths))
	for i, p := range paths {
		if places[i], err = resolve(start, p); err != nil {
			return nil, err
		}
	}
	l := &listing{}
	if l.root, _, err = rootOf(ctx, start); err != nil {
		return nil, err
	}
	if len(places) == 0 {
		places = []string{l.root}
	} else if !slices.ContainsFunc(places, func(p string) bool { return !filepath.IsAbs(l.nameOf(p)) }) {
		// All of it lies elsewhere, so the names are those that an audit from there would give.
		if l.root, _, err = rootOf(ctx, places[0]); err != nil {
			return nil, err
		}
	}
	for _, place := range places {
		if err := l.add(ctx, place); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(l.files, func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.standing, b.standing), a.depth-b.depth)
	})
	l.files = slices.CompactFunc(l.files, func(a, b candidate) bool { return a.name == b.name })
	return l, nil
}

func resolve(dir, name string) (string, error) {
	if name == "" {
		return "", fault.Usage("cannot audit an empty path: name a file or a directory")
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, name)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return "", fault.Usage("cannot audit %s: %w. Name a file or a directory that exists", name, err)
	}
	return path, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// rootOf returns the top of the work tree that holds path, or else the nearest directory.
func rootOf(ctx context.Context, path string) (root string, inRepo bool, err error) {
	if !isDir(path) {
		path = filepath.Dir(path)
	}
	repo, err := git.Open(ctx, path)
	switch {
	case errors.Is(err, git.ErrNoRepo):
		return path, false, nil
	case err != nil:
		return "", false, err
	}
	return cmp.Or(repo.WorkTree, path), repo.WorkTree != "", nil
}

func (l *listing) nameOf(path string) string {
	if rel, err := filepath.Rel(l.root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func (l *listing) offer(dir, name string) {
	if !mayBeScript(name) {
		return
	}
	path := filepath.Join(dir, name)
	below := strings.TrimPrefix(path, l.place)
	if s := standingOf(below); s != vendored {
		l.files = append(l.files, candidate{path: path, name: l.nameOf(path), standing: s, depth: strings.Count(below, "/") - 1})
	} else if scriptName(name) {
		l.vendored++
	}
}

func (l *listing) add(ctx context.Context, place string) error {
	if !isDir(place) {
		// First, so that it wins over the same file found in a directory.
		l.files = slices.Insert(l.files, 0, candidate{path: place, name: l.nameOf(place), named: true})
		return nil
	}
	l.place = place
	root, inRepo, err := rootOf(ctx, place)
	if err != nil {
		return err
	}
	if inRepo {
		out, err := git.Run(git.Command(ctx, place, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
		if err != nil {
			return err
		}
		for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
			l.offer(place, name)
		}
		if len(out) > 0 || place == root {
			return nil
		}
		// A directory that git ignores is audited when it is asked for by name.
		if _, err := git.Run(git.Command(ctx, root, "check-ignore", "--quiet", "--", place)); err != nil {
			return ctx.Err()
		}
	}
	l.walk(ctx, place, "", nil)
	return ctx.Err()
}

// walk lists a directory that git does not know, such as an unpacked archive.
// trail is its name below where the walk began.
func (l *listing) walk(ctx context.Context, dir, trail string, patterns ignore.Patterns) {
	entries, err := os.ReadDir(dir)
	if err != nil && !fsx.Missing(err) {
		l.errs = append(l.errs, unreadable(l.nameOf(dir), err))
	}
	file := filepath.Join(dir, ".gitignore")
	text, err := fsx.ReadFile(file, ignore.MaxBytes)
	if err == nil {
		patterns, err = patterns.With(trail, strings.Split(string(fsx.CleanText(text)), "\n"))
	}
	if errors.Is(err, fsx.ErrTooLarge) {
		l.errs = append(l.errs, unreadable(l.nameOf(file), err))
	}
	for _, e := range entries {
		name := filepath.Join(trail, e.Name())
		switch {
		case ctx.Err() != nil, e.Name() == ".git", patterns.Match(name, e.IsDir()):
		case e.IsDir():
			l.walk(ctx, filepath.Join(dir, e.Name()), name, patterns)
		default:
			l.offer(dir, e.Name())
		}
	}
}
