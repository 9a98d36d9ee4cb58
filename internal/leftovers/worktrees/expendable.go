package worktrees

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/ignore"
)

// sieve tells the files that git does not track, and that still do not hold a worktree. They go to the trash.
type sieve struct {
	w *worktree
	contents
	main        string
	rebuildable []string
	disposable  ignore.Patterns
}

func (s *scanner) sieve(w *worktree, c contents) sieve {
	patterns := []string{".DS_Store", "**/__pycache__/*.pyc"}
	if agent := agents.Named(w.tool); agent != nil {
		for _, marker := range agent.Markers {
			patterns = append(patterns, "/"+marker)
		}
	}
	disposable, err := ignore.Patterns{}.With("", append(patterns, s.settings.Disposable...))
	w.failed(err)
	v := sieve{w: w, contents: c, rebuildable: s.settings.Rebuildable, disposable: disposable}
	if main := git.MainDir(s.repo.Git.CommonDir); main != s.repo.Git.CommonDir {
		v.main = main
	}
	return v
}

// holding returns those of git's names that hold the worktree.
func (v sieve) holding(names []string, ignored bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = strings.TrimSuffix(name, "/")
		return ignored && v.built(name) || v.expendable(name, ignored)
	})
}

// built reports whether an ignored path is, or lies in, what looks like a build directory.
func (v sieve) built(name string) bool {
	part, isPart := v.w.survey.Parts[v.w.prefix()+name]
	if isPart {
		return part.Bare == ""
	}
	if info, err := fsx.Lstat(filepath.Join(v.w.dir(), name)); err == nil && info.IsSymlink() && slices.Contains(v.rebuildable, path.Base(name)) {
		return true // Tools share one node_modules this way.
	}
	// Its directory is not ignored as a whole, so it may be source that only has such a name.
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if part, isPart := v.w.survey.Parts[v.w.prefix()+dir]; isPart {
			return part.Bare == "" && !v.tracksIn(dir) && commandFor(filepath.Join(v.w.dir(), dir)) != ""
		}
	}
	return false
}

// expendable reports whether every file at or below name is disposable, or an ignored copy of the main checkout's.
func (v sieve) expendable(name string, ignored bool) bool {
	full := filepath.Join(v.w.dir(), name)
	switch info, err := fsx.Lstat(full); {
	case err != nil:
		return false
	case v.disposable.Match(name, info.IsDir()):
		return true
	case info.IsDir():
		names, err := fsx.Names(full)
		return err == nil && !slices.ContainsFunc(names, func(sub string) bool { return !v.expendable(name+"/"+sub, ignored) })
	default:
		return ignored && v.main != "" && isCopy(full, info, filepath.Join(v.main, name))
	}
}

// maxCopy bounds an ignored file that is compared with the main checkout's.
const maxCopy = 16 << 20

// isCopy reports whether the file holds nothing that the original does not.
func isCopy(file string, info fsx.Info, original string) bool {
	if info.IsSymlink() {
		target, err := os.Readlink(file)
		other, _ := os.Readlink(original)
		return err == nil && (target == other || target == original || filepath.Join(filepath.Dir(file), target) == original)
	}
	// The original may be a link, but not to this very file.
	resolved, err := filepath.EvalSymlinks(original)
	if err != nil || resolved == file {
		return false
	}
	mine, err := fsx.ReadNoFollow(file, maxCopy)
	theirs, theirErr := fsx.ReadFile(original, int64(len(mine)))
	return err == nil && theirErr == nil && bytes.Equal(mine, theirs)
}
