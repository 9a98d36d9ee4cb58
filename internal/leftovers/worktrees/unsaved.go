package worktrees

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// records runs git for the worktree and splits its output at NULs.
func (w *worktree) records(ctx context.Context, args ...string) []string {
	dir := w.Path
	if w.missing {
		dir = w.GitDir
	}
	out, err := git.Run(w.Command(ctx, dir, args...))
	w.failed(err)
	return splitNUL(string(out))
}

func splitNUL(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == 0 }) }

// findUnsaved holds the worktree for whatever a checkout of its commit would not bring back.
func (w *worktree) findUnsaved(ctx context.Context, rebuildable []string) {
	w.findOwnRefs(ctx)
	if w.head.commit == "" {
		return
	}
	if w.missing {
		// A worktree that was never checked out has no index, and nothing staged.
		if _, err := fsx.Lstat(w.GitDir + "/index"); !fsx.Missing(err) {
			w.holdFiles("staged file", w.records(ctx, "diff-index", "--cached", "--name-only", "-z", w.head.commit, "--"),
				"save them: git --git-dir "+human.Quote(w.GitDir)+" diff --cached")
		}
		return
	}
	// Every setting that makes status look less closely is overruled.
	status := w.records(ctx, "-c", "core.untrackedCache=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true",
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=none")
	tracked := sync.OnceValue(func() []indexEntry { return parseIndexListing(w.records(ctx, "ls-files", "-z", "-v", "--stage")) })
	var changed, untracked, ignored []string
	for _, record := range status {
		switch code, name := record[:min(3, len(record))], record[min(3, len(record)):]; {
		case code == "?? ":
			untracked = append(untracked, name)
		case code != "!! ":
			changed = append(changed, name)
		case !w.expendable(name, rebuildable, tracked):
			ignored = append(ignored, name)
		}
	}
	look := "commit or delete them: " + w.gitHere() + " status --ignored --untracked-files"
	w.holdFiles("changed file", changed, look)
	w.holdFiles("untracked file", untracked, look)
	w.holdFiles("ignored file", ignored, "move or delete them, or add their directory to the setting worktrees.rebuildable")
	if len(w.holds) == 0 && w.err == nil {
		w.findHidden(tracked())
	}
}

func (w *worktree) holdFiles(noun string, names []string, fix string) {
	if len(names) == 0 {
		return
	}
	const shown = 3
	list := strings.Join(names[:min(shown, len(names))], ", ")
	if len(names) > shown {
		list += ", ..."
	}
	w.hold("it has "+human.Count(len(names), noun)+" ("+list+")", fix)
}

// expendable reports whether an ignored path, with a slash at its end if it is
// a directory, can be made again or holds nothing.
func (w *worktree) expendable(name string, rebuildable []string, tracked func() []indexEntry) bool {
	full := filepath.Join(w.Path, name)
	if strings.HasSuffix(name, "/") {
		if slices.Contains(rebuildable, path.Base(name)) || isEmpty(full) {
			return true
		}
	} else if info, err := fsx.Lstat(full); err == nil && info.IsSymlink() && slices.Contains(rebuildable, path.Base(name)) {
		return true // Tools share one node_modules this way.
	}
	// Its directory is not ignored as a whole, so it may be source that only has such a name.
	for dir := path.Dir(path.Clean(name)); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if slices.Contains(rebuildable, path.Base(dir)) {
			all := tracked()
			i, _ := slices.BinarySearchFunc(all, dir+"/", func(e indexEntry, prefix string) int { return strings.Compare(e.path, prefix) })
			return i == len(all) || !strings.HasPrefix(all[i].path, dir+"/")
		}
	}
	return false
}

func isEmpty(dir string) bool {
	names, err := fsx.Names(dir)
	return err == nil && len(names) == 0
}

// findHidden holds the worktree for files that git status does not look at.
func (w *worktree) findHidden(entries []indexEntry) {
	var unwatched, submodules []string
	for _, e := range entries {
		full := filepath.Join(w.Path, e.path)
		if e.submodule && !isEmpty(full) {
			submodules = append(submodules, e.path)
		} else if e.unwatched && !e.submodule {
			// A sparse checkout marks the files that it leaves out in the same way.
			if _, err := fsx.Lstat(full); !fsx.Missing(err) {
				unwatched = append(unwatched, e.path)
			}
		}
	}
	w.holdFiles("assume-unchanged or skip-worktree file", unwatched, "see whether they have changes that you need: "+w.gitHere()+" ls-files -v")
	w.holdFiles("non-empty submodule", submodules, byHand)
}

// findOwnRefs holds the worktree for refs that only it has, such as refs/worktree/*.
func (w *worktree) findOwnRefs(ctx context.Context) {
	var refs []string
	if _, err := fsx.Lstat(w.GitDir + "/reftable"); !fsx.Missing(err) {
		for _, out := range w.records(ctx, "for-each-ref", "--format=%(refname)", "refs/worktree", "refs/bisect", "refs/rewritten") {
			refs = strings.Fields(out)
		}
	}
	err := filepath.WalkDir(w.GitDir+"/refs", func(file string, d fs.DirEntry, err error) error {
		// With reftable, refs/heads is a file that keeps an older git out.
		if name := strings.TrimPrefix(file, w.GitDir+"/"); err == nil && !d.IsDir() && name != "refs/heads" {
			refs = append(refs, name)
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		w.failed(err)
	}
	w.holdFiles("per-worktree ref", refs, "put them on branches, or delete them with "+w.gitHere()+" update-ref -d")
}
