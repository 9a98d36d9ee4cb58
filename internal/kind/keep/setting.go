package keep

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/glob"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// bySetting returns the name by which an entry of the setting covers the item, or "".
func (s *subject) bySetting(entry string) (string, error) {
	patterns, err := spellings(s.env, entry)
	if err != nil {
		return "", err
	}
	for _, pattern := range patterns {
		pattern = s.respell(pattern)
		names := slices.Concat(s.names(), s.around())
		if !strings.ContainsAny(pattern, glob.Special) {
			names = append(names, s.guessed...)
		}
		for i, name := range names {
			if s.fits(pattern, name, i < len(s.names())) {
				return name, nil
			}
		}
		if s.isTree() {
			if name, err := s.findInside(pattern); name != "" || err != nil {
				return name, err
			}
		}
	}
	return "", nil
}

// spellings returns an entry's glob, and that again without the symlinks on its way, as git records paths.
func spellings(env *kind.Env, entry string) ([]string, error) {
	type key struct{ entry string }
	return kind.Once(env, key{entry}, func() ([]string, error) {
		pattern, err := config.KeepPattern(entry)
		if !filepath.IsAbs(pattern) {
			return []string{pattern}, err
		}
		dir, rest := splitLiteral(pattern)
		return slices.Compact([]string{pattern, filepath.Join(fsx.Resolve(dir), rest)}), err
	})
}

// respell spells a path, or a glob for some, as the item does, as far as both lead through the same directories.
func (s *subject) respell(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	for _, dir := range slices.Concat(s.names(), s.around()) {
		if rest, inside := fsx.Below(path, dir); inside {
			return dir + rest
		}
	}
	return path
}

// splitLiteral cuts a glob before its first name that has a wildcard.
func splitLiteral(pattern string) (literal, rest string) {
	wild := strings.IndexAny(pattern, glob.Special)
	if wild < 0 {
		return pattern, ""
	}
	at := strings.LastIndexByte(pattern[:wild], '/') + 1
	return pattern[:at], pattern[at:]
}

// fits tries each way in which a person writes a name: whole, by its last part, as a branch,
// and from the repository, a temp dir or the home. What lies above all those is meant only by its whole path.
func (s *subject) fits(pattern, name string, own bool) bool {
	forms := []string{name, strings.TrimPrefix(name, git.Heads)}
	if own {
		forms = append(forms, path.Base(name))
	}
	if base := s.baseOf(name); base != "" {
		forms = append(forms, name[len(base)+1:], path.Base(name))
	}
	return slices.ContainsFunc(forms, func(form string) bool { return matches(pattern, form) })
}

// matches errs on the side of keeping: a name may have brackets of its own, and [!a] may mean "!" or "a".
func matches(pattern, name string) bool {
	plain, _ := path.Match(pattern, name)
	return plain || pattern == name || glob.Match(pattern, name)
}

// baseOf returns the first of the repository, the temp dirs and the home that has the path below it.
func (s *subject) baseOf(name string) string {
	bases, _ := kind.Once(s.env, "the bases of kept paths", func() ([]string, error) {
		home, _ := fsx.Home()
		return append(s.env.Config.Temps(), home), nil
	})
	if fsx.Within(s.main(), name) {
		return ""
	}
	for _, base := range append([]string{s.main()}, bases...) {
		if base != "" && strings.HasPrefix(name, base+"/") {
			return base
		}
	}
	return ""
}

// findInside returns a path in the tree that the pattern covers. A name with no slash is looked
// for only if it has a dot, as a file's has: "docs" means a branch or a worktree, and not each tree with such a directory.
func (s *subject) findInside(pattern string) (string, error) {
	switch {
	case filepath.IsAbs(pattern):
		return s.search("", pattern)
	case !strings.Contains(pattern, "/") && strings.Contains(pattern, "."):
		return walk(s.Path, func(name string) bool { return matches(pattern, filepath.Base(name)) })
	case !strings.Contains(pattern, "/"):
		return "", nil
	}
	for _, base := range []string{s.Path, s.baseOf(s.Path)} {
		if name, err := s.search(base, pattern); name != "" || err != nil {
			return name, err
		}
	}
	return "", nil
}

// search walks no more of the tree than the pattern, which is relative to base, can reach.
func (s *subject) search(base, pattern string) (string, error) {
	if whole := filepath.Join(base, pattern); fsx.Within(whole, s.Path) && fsx.Exists(whole) {
		return whole, nil
	}
	literal, rest := splitLiteral(pattern)
	start := filepath.Join(base, literal)
	if fsx.Within(s.Path, start) {
		start = s.Path
	}
	if rest == "" || !fsx.Within(start, s.Path) {
		return "", nil
	}
	return walk(start, func(name string) bool {
		if base != "" {
			name = strings.TrimPrefix(name, base+"/")
		}
		return matches(pattern, name)
	})
}

func walk(dir string, fits func(name string) bool) (found string, _ error) {
	err := filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		switch {
		case fsx.Missing(err) || errors.Is(err, unix.ENOTDIR):
			return nil
		case err == nil && fits(name):
			found = name
			return filepath.SkipAll
		}
		return err
	})
	return found, err
}
