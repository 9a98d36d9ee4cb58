package git

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Heads is the namespace of local branches.
const Heads = "refs/heads/"

// Checkout is a worktree's use of a branch.
type Checkout struct {
	// Path is the worktree, or its entry if that names none.
	Path string
	// During is the unfinished operation that will return to the branch. It is empty if HEAD names the branch.
	During string
}

// Checkouts returns, by full name, the branches that some worktree is on, or will be on again.
func (r *Repo) Checkouts(ctx context.Context) (map[string][]Checkout, error) {
	linked, err := r.Linked()
	all := map[string][]Checkout{}
	for _, l := range append(linked, Linked{GitDir: r.CommonDir, Path: MainDir(r.CommonDir)}) {
		if l.Path == "" {
			l.Path = l.GitDir
		}
		if exists(l.GitDir, "HEAD") {
			head, headErr := r.headOf(ctx, l.GitDir)
			if all[head] = append(all[head], Checkout{Path: l.Path}); !fsx.Missing(headErr) {
				err = errors.Join(err, headErr)
			}
		}
		err = errors.Join(err, l.noteOperations(all))
	}
	return all, err
}

// noteOperations adds the branches of a rebase or a bisect, during which HEAD is detached.
func (l Linked) noteOperations(all map[string][]Checkout) error {
	for _, op := range [...]struct{ file, during string }{
		{"rebase-merge/head-name", "a rebase"}, {"rebase-apply/head-name", "a rebase"},
		{"rebase-merge/update-refs", "a rebase"}, {"BISECT_START", "a bisect"},
	} {
		data, err := fsx.ReadFile(filepath.Join(l.GitDir, op.file), 1<<20)
		if err != nil && !fsx.Missing(err) {
			return err
		}
		for name := range strings.SplitSeq(string(data), "\n") {
			name = Heads + strings.TrimPrefix(strings.TrimSuffix(name, "\r"), Heads)
			all[name] = append(all[name], Checkout{l.Path, op.during})
		}
	}
	return nil
}
