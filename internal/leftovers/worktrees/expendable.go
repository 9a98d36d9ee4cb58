package worktrees

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/artifact"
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
	// disposable holds for all untracked files, and reports only for ignored ones.
	disposable, reports ignore.Patterns
}

// reports is what tests and servers write as they run.
const reports = `*.log *.log.[0-9] coverage/ htmlcov/ .nyc_output/ .coverage .coverage.* coverage.xml coverage.json coverage.out cover.out
	lcov.info *.lcov test-results/ test-reports/ playwright-report/ blob-report/ junit.xml`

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
	v.reports, err = ignore.Patterns{}.With("", strings.Fields(reports))
	w.failed(err)
	if main := git.MainDir(s.repo.Git.CommonDir); main != s.repo.Git.CommonDir {
		v.main = main
	}
	return v
}

// holding returns those of git's names that hold the worktree.
func (v sieve) holding(names []string, ignored bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = strings.TrimSuffix(name, "/")
		_, built := v.buildOf(name)
		return ignored && built || v.expendable(name, ignored, false)
	})
}

// buildOf reports whether an ignored path is, or lies in, what looks like a build directory, and returns that unless it is a link.
func (v sieve) buildOf(name string) (dir string, _ bool) {
	part, isPart := v.w.survey.Parts[v.w.prefix()+name]
	if isPart {
		return name, part.Bare == ""
	}
	if info, err := fsx.Lstat(filepath.Join(v.w.dir(), name)); err == nil && info.IsSymlink() && slices.Contains(v.rebuildable, path.Base(name)) {
		return "", true // Tools share one node_modules this way.
	}
	// Its directory is not ignored as a whole, so it may be source that only has such a name.
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if part, isPart := v.w.survey.Parts[v.w.prefix()+dir]; isPart {
			return dir, part.Bare == "" && !v.tracksIn(dir) && commandFor(filepath.Join(v.w.dir(), dir)) != ""
		}
	}
	return "", false
}

// expendable reports whether every file at or below name is disposable, or is ignored and a report or a copy of the main checkout's.
func (v sieve) expendable(name string, ignored, inReport bool) bool {
	full := filepath.Join(v.w.dir(), name)
	info, err := fsx.Lstat(full)
	if err != nil {
		return false
	}
	inReport = inReport || ignored && v.reports.Match(name, info.IsDir())
	switch {
	case v.disposable.Match(name, info.IsDir()):
		return true
	case info.IsDir():
		names, err := fsx.Names(full)
		bare := slices.Contains(names, "HEAD") && slices.Contains(names, "objects")
		return err == nil && !bare && !slices.ContainsFunc(names, func(sub string) bool { return !v.expendable(name+"/"+sub, ignored, inReport) })
	case inReport && !artifact.NamedLikeKey(path.Base(name)):
		return true
	default:
		return ignored && v.main != "" && isCopy(full, info, filepath.Join(v.main, name))
	}
}

// buildDirs returns the directories that look like builds, proved or not.
func (v sieve) buildDirs() (dirs []string) {
	for _, name := range v.ignored {
		name = strings.TrimSuffix(name, "/")
		if dir, built := v.buildOf(name); built && dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// keys returns the keys and .env files of a build directory that nothing else has.
func (v sieve) keys(dir string, inventory artifact.Inventory) (names []string) {
	for _, below := range inventory.Keys {
		name := dir + "/" + below
		if !v.disposable.Match(name, false) && !v.hasOriginal(dir, name) {
			names = append(names, name)
		}
	}
	return names
}

// hasOriginal looks where builds copy from: in the main checkout, beside the build directory, and among the tracked files.
func (v sieve) hasOriginal(dir, name string) bool {
	file, base := filepath.Join(v.w.dir(), name), path.Base(name)
	originals := []string{filepath.Join(v.w.dir(), path.Dir(dir), base)}
	if v.main != "" {
		originals = append(originals, filepath.Join(v.main, name), filepath.Join(v.main, path.Dir(dir), base))
	}
	for _, e := range v.tracked {
		if path.Base(e.path) == base {
			originals = append(originals, filepath.Join(v.w.dir(), e.path))
		}
	}
	info, err := fsx.Lstat(file)
	return err == nil && slices.ContainsFunc(originals, func(original string) bool { return isCopy(file, info, original) })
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
