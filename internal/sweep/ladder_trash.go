package sweep

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// trashed is an item in the trash, with the bytes that it has on the ladder's disk.
type trashed struct {
	report.Bulk
	part        *part
	sweep, slot int
	// own says that this very command has put it there.
	own bool
}

const justReaped = "this command has only just reaped it"

// spareTrash lists what the last step may drop: the oldest sweep first, and of each the biggest item first.
func (l *Ladder) spareTrash(ctx context.Context) (all []trashed) {
	env := l.look.env
	for _, pt := range knownStores(env) {
		for n, bytes := range pt.weights(ctx, env) {
			if bytes == 0 {
				continue
			}
			j, err := pt.store.Journal(n)
			if err != nil || j.Forever || l.unattended && env.Now.Sub(j.Time) < pt.settings(env).MinAge.Duration {
				continue
			}
			reason := fmt.Sprintf("in the trash of sweep %d", n)
			own := l.report != nil && (n == l.report.Sweep || slices.Contains(l.report.Earlier, n))
			if own {
				reason = justReaped
			}
			sizes := pt.weighOn(ctx, env, j, l.on)
			for _, e := range j.Entries {
				if sizes[e.Slot] > 0 && !j.Restored[e.Slot] {
					all = append(all, trashed{report.Bulk{Target: pt.relocated(j.Header, string(e.Target)), Size: sizes[e.Slot], Reason: reason}, pt, n, e.Slot, own})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b trashed) int { return cmp.Or(a.sweep-b.sweep, cmp.Compare(b.Size, a.Size)) })
	return all
}

func firstOfSize(all []trashed, bytes int64) []trashed {
	count := 0
	for ; count < len(all) && bytes > 0; count++ {
		bytes -= all[count].Size
	}
	return all[:count]
}

// WouldDrop is what [Ladder.DropTrash] would delete.
func (l *Ladder) WouldDrop(ctx context.Context) (items []report.Bulk) {
	for _, t := range firstOfSize(l.spareTrash(ctx), l.missing()) {
		items = append(items, t.Bulk)
	}
	return items
}

// DropTrash is the last step.
func (l *Ladder) DropTrash(ctx context.Context) {
	// An inode is only guessed to be worth some bytes, so the disk is asked again.
	for l.dropTrash(ctx, l.missing()) && l.unattended {
	}
}

func (l *Ladder) dropTrash(ctx context.Context, bytes int64) (dropped bool) {
	if bytes <= 0 {
		return false
	}
	for doomed := firstOfSize(l.spareTrash(ctx), bytes); len(doomed) > 0; {
		first, slots := doomed[0], []int(nil)
		for len(slots) < len(doomed) && doomed[len(slots)].part == first.part && doomed[len(slots)].sweep == first.sweep {
			slots = append(slots, doomed[len(slots)].slot)
		}
		gone, retired, err := first.part.drop(ctx, l.look.env, Patience, first.sweep, store.MadeRoom, func(store.Journal) []int { return slots })
		if err != nil {
			l.report.Errors = append(l.report.Errors, report.Error{Kind: "trash", Message: fmt.Sprintf("cannot drop items of sweep %d: %v", first.sweep, err)})
		}
		for _, t := range doomed[:len(gone)] {
			l.noteDropped(t)
			dropped = true
		}
		if retired && !slices.ContainsFunc(knownStores(l.look.env), func(pt *part) bool { return pt.store.Has(first.sweep) }) {
			l.forget(first.sweep)
		}
		doomed = doomed[len(slots):]
	}
	return dropped
}

func (l *Ladder) noteDropped(t trashed) {
	l.room.Dropped, l.room.Freed = append(l.room.Dropped, t.Bulk), l.room.Freed+t.Size
	e := cmp.Or(l.report.Effect, new(report.Effect))
	l.report.Effect, e.Disk = e, e.Disk+t.Size
	if t.own {
		e.Trash, l.parked = max(e.Trash-t.Size, 0), max(l.parked-t.Size, 0)
	}
}

// forget takes a sweep of which nothing is left out of the report's advice.
func (l *Ladder) forget(sweep int) {
	left := slices.DeleteFunc(append(l.report.Earlier, l.report.Sweep), func(n int) bool { return n == sweep })
	l.report.Sweep, l.report.Earlier = 0, nil
	if last := len(left) - 1; last >= 0 {
		l.report.Sweep, l.report.Earlier = left[last], left[:last]
	}
}
