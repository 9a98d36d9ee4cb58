package sweep

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
)

// formerTrashRefs is where format 1 had the refs of the trash. A push with --mirror sends those.
const formerTrashRefs = "refs/janitor/trash/"

// trashRefs returns the deletions of the refs that keep the objects of sweeps alive.
func (pt *part) trashRefs(ctx context.Context, sweeps ...int) ([]git.Update, error) {
	if pt.repo == nil {
		return nil, nil
	}
	refs, err := pt.repo.Git.Refs(ctx, kind.TrashRefs+"*", formerTrashRefs)
	var updates []git.Update
	wanted := setOf(sweeps)
	for _, ref := range refs {
		number, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(ref.Name, kind.TrashRefs), formerTrashRefs), "-")
		if n, err := strconv.Atoi(number); err == nil && wanted[n] && ref.OID != "" {
			updates = append(updates, git.Update{Name: ref.Name, Old: ref.OID})
		}
	}
	return updates, err
}

// migrateTrashRefs renames the refs of format 1. git makes the new ones before it deletes the old.
func (pt *part) migrateTrashRefs(ctx context.Context, patience time.Duration) error {
	if pt.repo == nil {
		return nil
	}
	refs, err := pt.repo.Git.Refs(ctx, formerTrashRefs)
	if len(refs) == 0 {
		return err
	}
	lock, err := pt.store.Lock(ctx, patience)
	if err != nil {
		return err
	}
	defer lock.Release()
	t := git.Transaction{Lock: lock.File}
	for _, ref := range refs {
		if ref.OID != "" {
			t.Required = append(t.Required, git.Update{Name: kind.TrashRefs + strings.TrimPrefix(ref.Name, formerTrashRefs), New: ref.OID})
			t.Updates = append(t.Updates, git.Update{Name: ref.Name, Old: ref.OID})
		}
	}
	return firstOf(pt.repo.Git.Commit(ctx, t))
}

func firstOf(failed map[string]error) error {
	for name, err := range failed {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
