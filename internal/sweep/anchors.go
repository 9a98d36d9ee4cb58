package sweep

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/kind"
)

// spareAnchors leaves the anchor of each run of which something could not be removed.
func (pt *part) spareAnchors() {
	failed := map[string]bool{}
	for _, n := range pt.nodes {
		if n.Is(kind.Failed) {
			failed[n.Owner.Run] = true
		}
	}
	for _, n := range pt.nodes {
		if n.Goes && n.Pending() && n.Anchor() && failed[n.Owner.Run] {
			n.WaitForRun()
			n.Spare("")
		}
	}
}

// revive gives a run everything back if its anchor changed at the last moment. That was a heartbeat from a script, which takes no lock.
func (pt *part) revive(ctx context.Context, job *kind.Job, anchors []*kind.Item) {
	revived := map[string]bool{}
	for _, it := range anchors {
		if it.Is(kind.Spared) && job.TrashDir != "" {
			revived[it.Owner.Run] = true
		}
	}
	if len(revived) == 0 {
		return
	}
	back := slices.DeleteFunc(slices.Clone(pt.items), func(it *kind.Item) bool { return !revived[it.Owner.Run] || !it.Is(kind.Removed) || it.Final() })
	for _, batch := range slices.Backward(batches(back)) {
		batch[0].Remover.Restore(ctx, job, batch)
	}
	for _, it := range back {
		if it.Is(kind.Restored) {
			it.Spare("its run had a heartbeat during the sweep")
		}
	}
}

// withRuns adds to the items that an undo takes the anchor of each, and the whole run of each anchor.
func withRuns(all []*kind.Item, picked func(*kind.Item) bool) []*kind.Item {
	touched, whole := map[string]bool{}, map[string]bool{}
	for _, it := range all {
		if run := it.Owner.Run; run != "" && picked(it) {
			touched[run], whole[run] = true, whole[run] || it.Anchor()
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(it *kind.Item) bool {
		return !picked(it) && !whole[it.Owner.Run] && (!touched[it.Owner.Run] || !it.Anchor())
	})
}
