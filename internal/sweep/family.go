package sweep

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/kind"
)

// household is the items of a family that live and die together.
type household struct {
	home *kind.Repo
	run  string
}

func householdOf(it *kind.Item) household { return household{it.Home, it.Run} }

// removeAnchors keeps each household whole. An anchor stays while anything of
// its household does that should not. And an anchor that changed at the last moment
// had a heartbeat from a script, which takes no lock: its household gets everything back.
func (pt *part) removeAnchors(ctx context.Context, job *kind.Job, anchors []*kind.Item) {
	for _, it := range pt.items {
		if it.Is(kind.Failed) {
			pt.blocked[it.Run] = true
		}
	}
	anchors = slices.DeleteFunc(anchors, func(it *kind.Item) bool {
		if pt.blocked[it.Run] {
			it.Reason = "it stays until the rest of its run is gone; " + it.Reason
			it.Spare("")
		}
		return pt.blocked[it.Run]
	})
	if len(anchors) == 0 {
		return
	}
	anchors[0].Remover.Remove(ctx, job, anchors)

	revived := map[string]bool{}
	for _, it := range anchors {
		if it.Is(kind.Spared) && job.TrashDir != "" {
			revived[it.Run] = true
		}
	}
	if len(revived) == 0 {
		return
	}
	back := slices.DeleteFunc(slices.Clone(pt.items), func(it *kind.Item) bool { return !revived[it.Run] || !it.Is(kind.Removed) || it.Remover.Final != "" })
	for _, batch := range slices.Backward(batches(back)) {
		batch[0].Remover.Restore(ctx, job, batch)
	}
	for _, it := range back {
		if it.Is(kind.Restored) {
			it.Spare("its run had a heartbeat during the sweep")
		}
	}
}

// withHouseholds adds to the items that an undo takes the anchor of each, and
// the whole household of each anchor.
func withHouseholds(kinds kind.List, all []*kind.Item, picked func(*kind.Item) bool) []*kind.Item {
	anchors := func(it *kind.Item) bool {
		k := kinds.Named(it.Kind)
		return k != nil && k.Anchors()
	}
	touched, whole := map[string]bool{}, map[string]bool{}
	for _, it := range all {
		if it.Run != "" && picked(it) {
			touched[it.Run], whole[it.Run] = true, whole[it.Run] || anchors(it)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(it *kind.Item) bool {
		return !picked(it) && !whole[it.Run] && (!touched[it.Run] || !anchors(it))
	})
}

// upkeep gives each family its turn in each repository.
func upkeep(env *kind.Env, repo *kind.Repo) {
	for _, k := range env.Kinds {
		if k.Anchors() && k.Family.Upkeep != nil {
			k.Family.Upkeep(env, repo)
		}
	}
}
