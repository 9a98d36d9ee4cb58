package worktrees

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/discover"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

func (s *scanner) pruneAdvice(path string) *kind.Fix {
	return s.byGit("if it is gone for good", "worktree", "remove", path)
}

// proveGone holds the entry of a missing directory, unless the directory that
// held it shows that it was deleted, and is not just out of sight.
func (s *scanner) proveGone(w *worktree) {
	dir := filepath.Dir(w.Path)
	for !fsx.Exists(dir) && w.at.root != "" && dir != w.at.root {
		dir = filepath.Dir(dir)
	}
	// Git writes this file once, just after it has made the worktree's directory.
	if doubt, err := dirtree.DoubtDeleted(dir, w.GitDir+"/commondir"); !w.failed(err) && doubt != "" {
		w.hold("it may be on a disk that is not mounted, or outside this container: "+doubt, s.pruneAdvice(w.Path))
	}
}

// checkout is a directory whose .git file names an entry.
type checkout struct {
	dir, gitDir string
	// relative says that it does so by a relative path.
	relative bool
}

// checkoutsIn lists those down to a depth below dir. It follows no link, and passes over what it cannot read.
func checkoutsIn(dir string, depth int) (found []checkout) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".janitor-") {
			found = append(found, checkoutsAt(filepath.Join(dir, e.Name()), depth-1)...)
		}
	}
	return found
}

func checkoutsAt(dir string, depth int) []checkout {
	text, err := fsx.ReadNoFollow(dir+"/.git", 16<<10)
	if fsx.Missing(err) && depth > 0 {
		return checkoutsIn(dir, depth)
	}
	gitDir, linked := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), "gitdir: ")
	relative := !filepath.IsAbs(gitDir)
	if relative {
		gitDir = filepath.Join(dir, gitDir)
	}
	if !linked || filepath.Base(filepath.Dir(gitDir)) != "worktrees" {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(gitDir); err == nil {
		gitDir = resolved
	}
	return []checkout{{dir, gitDir, relative}}
}

// movedTo looks for the directory of a missing worktree where people and agents
// put one: near its old place, in any agent's, and near the repository and the home.
func (s *scanner) movedTo(w *worktree) string {
	main := git.MainDir(s.repo.Git.CommonDir)
	home, _ := fsx.Home()
	type search struct {
		dir   string
		depth int
	}
	searches := []search{{filepath.Dir(w.Path), 2}, {main, 2}, {filepath.Dir(main), 2}, {home, 1}}
	for _, pl := range s.places.all() {
		searches = append(searches, search{pl.root, 2})
	}
	for _, in := range searches {
		if in.dir == home {
			in.depth = 1 // On macOS, a look into Documents makes the system ask the user.
		}
		found, _ := kind.Once(s.env, in, func() ([]checkout, error) { return checkoutsIn(in.dir, in.depth), nil })
		for _, c := range found {
			// One that was renamed together with its repository still names the old entry.
			withRepo := fsx.Within(c.dir, main) && filepath.Base(c.gitDir) == w.Name() && !fsx.Exists(c.gitDir)
			if w.mayBe(c) || withRepo {
				return c.dir
			}
		}
	}
	return ""
}

// movedFar searches the whole home directory for a missing worktree whose entry would otherwise go.
func (s *scanner) movedFar(ctx context.Context, w *worktree) string {
	if judge(w.evidence, s.env.Now).verdict != report.Dead {
		return ""
	}
	dirs, err := kind.Once(s.env, "the worktrees in the home", func() ([]string, error) { return discover.LinkedInHome(ctx) })
	if err != nil {
		w.hold("it may have been moved: "+err.Error(), s.pruneAdvice(w.Path))
	}
	for _, dir := range dirs {
		if slices.ContainsFunc(checkoutsAt(dir, 0), w.mayBe) {
			return dir
		}
	}
	return ""
}

// mayBe reports whether a checkout names the worktree's entry. A relative link breaks in a move, and then only its end tells.
func (w *worktree) mayBe(c checkout) bool {
	return fsx.Same(c.gitDir, w.GitDir) || c.relative && filepath.Base(c.gitDir) == w.Name() && !fsx.Exists(c.gitDir)
}

// movedItem stands for a worktree that git lists at a path where it no longer is.
func (s *scanner) movedItem(ctx context.Context, w *worktree, to string) kind.Item {
	survey, _ := dirtree.Measure(ctx, to, dirtree.Options{Progress: remove.Sizing(s.env, to)}) // The size is a courtesy.
	it := kind.Item{
		Rule: ruleMoved, Target: to, Path: to, Cost: kind.Cost{Disk: survey.Size}, Owner: owner.Ref{Agent: w.tool},
		Details: map[string]string{"entry": w.GitDir, "moved_from": w.Path, "branch": w.head.label()},
	}
	it.Judged(report.Held, "it was moved from "+w.Path+" without git, which would prune its entry")
	it.Fix = s.byGit("", "worktree", "repair", to)
	it.SetAge(survey.Newest, s.env.Now)
	if w.tool == "" {
		it.Verdict, it.Severity = report.Foreign, report.Low
	}
	return it
}
