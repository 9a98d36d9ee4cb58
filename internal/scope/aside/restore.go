package aside

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func restore(ctx context.Context, job *kind.Job, items []*kind.Item) {
	all := workOf(items)
	finish(all, kind.Restored, bringBack(ctx, job, all))
}

// bringBack goes by what it finds, as either direction may have been cut
// short. All that it deletes is files that are still what was checked out.
func bringBack(ctx context.Context, job *kind.Job, all []work) error {
	repo, err := open(job, all[0].top)
	if err != nil {
		return err
	}
	index, err := repo.Index(ctx)
	if err != nil {
		return err
	}
	altered, err := alteredSince(ctx, job, repo, all)
	if err != nil {
		return err
	}
	var waiting []work
	for _, w := range all {
		_, trashErr := fsx.Lstat(job.TrashPath(w.Item))
		inTrash := w.file == present && !fsx.Missing(trashErr)
		switch now := index[w.path]; {
		case w.index != w.head && now != w.head && now != w.index:
			w.Fail(errors.New("another version has been staged or committed since. What was staged: git show " + w.index.OID()))
		case inTrash || w.file == absent:
			makeRoom(w, altered)
		}
		if inTrash && w.going() {
			waiting = append(waiting, w)
		}
	}
	var files []*kind.Item
	for _, w := range waiting {
		if dir := obstacle(w.top, w.path); dir != "" {
			w.Fail(fmt.Errorf("%s is no longer a directory: move it away and undo again", dir))
		} else if err := os.MkdirAll(filepath.Dir(w.Target), 0o777); err != nil {
			w.Fail(err)
		} else {
			_ = syscall.Rmdir(w.Target) // An empty directory may have the file's name.
			files = append(files, w.Item)
		}
	}
	remove.RestoreFiles(ctx, job, files)
	entries := map[string]tree.Entry{}
	for _, w := range all {
		if w.going() && w.index != w.head {
			entries[w.path] = w.index
		}
	}
	return repo.SetIndex(ctx, entries)
}

// makeRoom deletes the file that was checked out in the place of the work.
func makeRoom(w work, altered tree.Paths) {
	switch info, found, err := look(w.top, w.path); {
	case err != nil:
		w.Fail(err)
	case !found || info.IsDir() || w.head == "":
	case !altered[w.path] && info == w.File:
		if err := fsx.Unlink(w.Target); err != nil {
			w.Fail(err)
		} else if w.file == absent {
			prune(w)
		}
	case w.file == absent:
		w.Fail(errors.New("it had been deleted, but has changed since: delete it yourself and undo again"))
	}
}

// alteredSince returns the files that differ from what HEAD had when they were
// set aside, and notes in each item the file that was compared. A fresh index
// makes git read each, whatever the real one assumes.
func alteredSince(ctx context.Context, job *kind.Job, repo tree.Repo, all []work) (tree.Paths, error) {
	entries := map[string]tree.Entry{}
	for _, w := range all {
		if w.head != "" {
			entries[w.path] = w.head
			w.File, _, _ = look(w.top, w.path)
		}
	}
	repo, clean := scratchIndex(repo, job)
	defer clean()
	repo.Env = append(repo.Env, "GIT_CONFIG_PARAMETERS='core.ignorestat=false' 'core.splitindex=false'")
	if err := repo.SetIndex(ctx, entries); err != nil {
		return nil, err
	}
	if _, err := repo.Run(ctx, "", "update-index", "-q", "--refresh"); err != nil {
		return nil, err
	}
	return repo.Unstaged(ctx)
}
