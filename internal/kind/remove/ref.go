package remove

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Ref deletes the ref that an item's Target names, if it still has the item's
// OID. The objects are kept alive for as long as the sweep can be undone.
var Ref = &kind.Remover{Name: refName, Stage: kind.StageRefs, Remove: refs, Restore: restoreRefs}

const refName = "ref"

func refs(ctx context.Context, job *kind.Job, items []*kind.Item) {
	DeleteRefs(ctx, job, refName, items, nil)
}

// DeleteRefs is the removal of [Ref], for a remover of this name that keeps more objects alive.
func DeleteRefs(ctx context.Context, job *kind.Job, name string, items []*kind.Item, oids []string) {
	updates := make([]git.Update, len(items))
	for i, it := range items {
		updates[i], oids = git.Update{Name: it.Target, Old: it.OID}, append(oids, it.OID)
	}
	keep, err := job.KeepAlive(ctx, name, oids)
	if err != nil {
		kind.FailAll(items, err)
		return
	}
	// Within a transaction, git creates refs before it deletes any.
	t := git.Transaction{Required: keep, Updates: updates, Lock: job.Lock, Forestalled: map[string]bool{}}
	failed := job.Repo.Git.Commit(ctx, t)
	for _, it := range items {
		switch err := failed[it.Target]; {
		case t.Forestalled[it.Target]:
			it.Gone()
		case errors.Is(err, git.ErrMoved):
			it.Spare(Changed)
		default:
			it.Finish(kind.Removed, err)
		}
	}
}

func restoreRefs(ctx context.Context, job *kind.Job, items []*kind.Item) {
	CreateRefs(ctx, job, items, false)
}

// CreateRefs is the undo of [Ref]. With unlogged it starts no reflogs, for a remover that restores those.
func CreateRefs(ctx context.Context, job *kind.Job, items []*kind.Item, unlogged bool) {
	updates := make([]git.Update, len(items))
	for i, it := range items {
		updates[i] = git.Update{Name: it.Target, New: it.OID}
	}
	failed := job.Repo.Git.Commit(ctx, git.Transaction{Updates: updates, Lock: job.Lock, Unlogged: unlogged})
	for _, it := range items {
		err := failed[it.Target]
		if errors.Is(err, git.ErrMoved) {
			err = fmt.Errorf("a ref of this name exists now: delete it and undo again. The reaped one was %s", it.OID)
		}
		it.Finish(kind.Restored, err)
	}
}

// PlainRef reports whether [Ref] could remove this ref, and if so gives the
// item to it. If not, it gives the item its verdict.
func PlainRef(it *kind.Item, ref git.Ref) bool {
	switch {
	case ref.Symbolic != "":
		it.Judged(report.Foreign, "it is a symbolic ref to "+ref.Symbolic)
	case ref.OID == "":
		it.Judged(report.Unknown, "git cannot read the ref "+ref.Name)
		it.Fix = kind.Advice("mend or delete the ref's file, which this names", "git", "fsck")
	default:
		it.Remover, it.OID = Ref, ref.OID
	}
	return it.Remover != nil
}

// HoldCheckedOut holds those dead refs that a worktree's HEAD points to.
func HoldCheckedOut(ctx context.Context, repo *kind.Repo, items []*kind.Item) {
	heads := sync.OnceValues(func() (map[string]bool, error) { return repo.Git.CheckedOut(ctx) })
	for _, it := range items {
		if it.Verdict != report.Dead {
			continue
		}
		if inUse, err := heads(); err != nil {
			it.Judged(report.Unknown, "cannot tell what the worktrees have checked out: "+err.Error())
		} else if inUse[it.Target] {
			it.Judged(report.Held, "a worktree's HEAD points to it")
			it.Fix = kind.Advice("check out something else there")
		}
	}
}
