package worktrees

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// keepObjects saves from gc all that the items' entries name, which undo brings
// back. It returns the items for which that is done, and fails the others.
func keepObjects(ctx context.Context, job *kind.Job, label string, items []*kind.Item, entry func(*kind.Item) git.Linked) []*kind.Item {
	if job.TrashDir == "" {
		return items
	}
	named := make([][]string, len(items))
	parallel.Each(len(items), func(i int) {
		var err error
		if named[i], err = objectsOf(ctx, entry(items[i]), items[i].OID); err != nil {
			items[i].Fail(err)
		}
	})
	items = slices.DeleteFunc(slices.Clone(items), func(it *kind.Item) bool { return !it.Pending() })
	updates, err := job.KeepAlive(ctx, label, slices.Concat(named...))
	if err == nil && len(updates) > 0 {
		err = job.Repo.Git.Apply(ctx, job.Lock, updates)
	}
	if err != nil {
		kind.FailAll(items, err)
		return nil
	}
	return items
}

// objectsOf lists an entry's commit, those of its reflog, refs and unfinished operations, and what only its index has.
func objectsOf(ctx context.Context, l git.Linked, commit string) ([]string, error) {
	oids, args := []string{}, []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--single-worktree", "--indexed-objects"}
	if commit != "" {
		oids, args = append(oids, commit), append(args, "--not", commit+"^{tree}")
	}
	if l.GitDir == "" || !fsx.Exists(l.GitDir) {
		return oids, nil
	}
	staged, err := git.Run(l.Command(ctx, l.GitDir, append(args, "--")...))
	if err != nil {
		return nil, err
	}
	moves, err := readReflog(ctx, l)
	if err != nil {
		return nil, err
	}
	refs, err := tableRefs(ctx, l)
	if err != nil {
		return nil, err
	}
	for _, m := range moves {
		oids = append(oids, m.to)
	}
	for _, ref := range refs {
		oids = append(oids, ref.OID)
	}
	written, err := idsIn(l.GitDir)
	oids = slices.Concat(oids, strings.Fields(string(staged)), written)
	return slices.DeleteFunc(oids, func(oid string) bool { return strings.Trim(oid, "0") == "" }), err
}

// idsIn returns every word in an entry's text files that looks like an object id.
func idsIn(gitDir string) (oids []string, _ error) {
	err := filepath.WalkDir(gitDir, func(file string, d fs.DirEntry, err error) error {
		switch name := strings.TrimPrefix(file, gitDir+"/"); {
		case err != nil:
			return err
		case d.IsDir() && (name == stagingDir || name == "modules" || name == "reftable"):
			return filepath.SkipDir
		case !d.Type().IsRegular() || name == "index" || name == "FETCH_HEAD" || strings.HasPrefix(name, "sharedindex."):
			return nil
		}
		text, err := fsx.ReadFile(file, maxEntryFile)
		for word := range strings.FieldsSeq(string(text)) {
			if (len(word) == 40 || len(word) == 64) && strings.Trim(word, "0123456789abcdef") == "" {
				oids = append(oids, word)
			}
		}
		return err
	})
	return oids, err
}
