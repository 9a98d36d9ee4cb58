package worktrees

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// findUnsaved holds the worktree for what would be lost once the trash expires, and returns its proved builds.
func (s *scanner) findUnsaved(ctx context.Context, w *worktree) []build {
	w.findOwnRefs(ctx)
	if w.missing {
		// A worktree that was never checked out has no index, and nothing staged.
		if w.head.commit != "" && fsx.Exists(w.GitDir+"/index") {
			w.holdFiles("staged file", w.staged(ctx), kind.Advice("save them", "git", "--git-dir", w.GitDir, "diff", "--cached"))
		}
		return nil
	}
	if w.head.commit == "" {
		return nil
	}
	c, err := s.contents(ctx, w)
	if w.failed(err) {
		return nil
	}
	sieve := s.sieve(w, c)
	look := w.byGit("commit or delete them", "status", "--ignored", "--untracked-files")
	if changed := w.withoutPurged(ctx, c.changed); len(changed) > 0 {
		w.holdLines("changed file", changed, w.changedLines(ctx), look)
	}
	untracked, lines := w.newFiles(ctx, sieve.holding(c.untracked, false))
	w.holdLines("untracked file", untracked, lines, look)
	w.holdFiles("ignored file", sieve.holding(c.ignored, true), kind.Advice("move or delete them, or name them in the setting worktrees.disposable"))
	deep := w.survey.Deep
	for _, dir := range sieve.buildDirs() {
		w.holdKeys(sieve.keys(dir, s.inventory(ctx, w, dir)))
		deep -= w.survey.Parts[w.prefix()+dir].Deep
	}
	w.findHidden(c.tracked)
	if deep > 0 {
		w.hold("it has directories that lie too deep for git to see", byHand)
	}
	filtered, err := s.hiddenByFilters(ctx, w, c.unchanged())
	w.failed(err)
	w.holdFiles("filtered file", filtered, kind.Advice("git's clean filter hides a part of them: save that, or check them out anew"))
	return s.provedBuilds(ctx, w, c)
}

// staged returns the files in which the index differs from HEAD.
func (w *worktree) staged(ctx context.Context) []string {
	names, err := w.records(ctx, "diff-index", "--cached", "--name-only", "-z", w.head.commit, "--")
	w.failed(err)
	return names
}

func (w *worktree) holdFiles(noun string, names []string, fix *kind.Fix) {
	w.holdLines(noun, names, 0, fix)
}

func (w *worktree) holdLines(noun string, names []string, lines int, fix *kind.Fix) {
	if len(names) == 0 {
		return
	}
	const shown = 3
	list := strings.Join(names[:min(shown, len(names))], ", ")
	if len(names) > shown {
		list += ", ..."
	}
	reason := "it has " + human.Count(len(names), noun) + " (" + list + ")"
	if lines > 0 {
		reason += ", " + human.Count(lines, "line")
	}
	w.hold(reason, fix)
}

func (w *worktree) holdKeys(names []string) {
	w.holdFiles("key or .env file", names, kind.Advice("move or delete them, or name them in the setting worktrees.disposable"))
}

func isEmpty(dir string) bool {
	names, err := fsx.Names(dir)
	return err == nil && len(names) == 0
}

// findHidden holds the worktree for files that git status does not look at.
func (w *worktree) findHidden(entries []indexEntry) {
	var unwatched, submodules []string
	for _, e := range entries {
		if e.submodule && !isEmpty(filepath.Join(w.dir(), e.path)) {
			submodules = append(submodules, e.path)
		} else if e.unwatched && !e.submodule && fsx.Exists(filepath.Join(w.dir(), e.path)) {
			// A sparse checkout marks the files that it leaves out in the same way.
			unwatched = append(unwatched, e.path)
		}
	}
	w.holdFiles("assume-unchanged or skip-worktree file", unwatched, w.byGit("see whether they have changes that you need", "ls-files", "-v"))
	w.holdFiles("non-empty submodule", submodules, byHand)
}

// findOwnRefs holds the worktree for refs that only it has, such as refs/worktree/*.
func (w *worktree) findOwnRefs(ctx context.Context) {
	var refs []string
	inTable, err := tableRefs(ctx, w.Linked)
	w.failed(err)
	for _, ref := range inTable {
		if strings.HasPrefix(ref.Name, "refs/") {
			refs = append(refs, ref.Name)
		} else {
			w.holdOperation(ref.Name)
		}
	}
	err = filepath.WalkDir(w.GitDir+"/refs", func(file string, d fs.DirEntry, err error) error {
		// With reftable, refs/heads is a file that keeps an older git out.
		if name := strings.TrimPrefix(file, w.GitDir+"/"); err == nil && !d.IsDir() && name != "refs/heads" {
			refs = append(refs, name)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		w.failed(err)
	}
	w.holdFiles("per-worktree ref", refs, w.byGit("put them on branches, or delete them; to list them", "for-each-ref", "refs/worktree", "refs/bisect", "refs/rewritten"))
}
