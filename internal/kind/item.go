package kind

import (
	"time"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Item is one thing and the verdict on it, or, with no verdict, a piece of advice.
//
// A kind sets Rule, Target, Verdict and Reason. The sweep fills in Kind, Repo
// and ID, and gives Severity, Effort and Fix the usual values for the verdict
// if they are empty. A live or foreign item is reported only on request,
// unless its severity is above info. The ID follows the Rule, so the rule
// should name what the item is and not its present state.
type Item struct {
	report.Finding

	// Home is the repository that the item belongs to, whose store journals it.
	// The sweep sets it for the items of ScanRepo. Nil means the user's store.
	Home *Repo
	// Remover reaps the item if it is dead. Without one it is only reported.
	Remover *Remover
	// File is the file that was judged. Only that very file, unchanged, is removed.
	File fsx.Info
	// OID is the object that was judged. A ref is deleted only while it has this value.
	OID string
	// Data is whatever else the remover needs. It is journaled for undo.
	Data map[string]store.Text
	// Due is when, in Unix seconds, a live item's lease runs out; 0 if never.
	Due int64
	// Slot is the item's number in the journal, set by the sweep.
	Slot int
	// Unleased says that a restored item would be judged dead again at once,
	// so undo must put a hold on it for a while.
	Unleased bool
	// Vanished says that someone else removed the item first; see [Item.Gone].
	Vanished bool
}

// Judged sets the verdict and its reason.
func (it *Item) Judged(v report.Verdict, reason string) { it.Verdict, it.Reason = v, reason }

// SetFile notes the file that the item is, with its size and age.
func (it *Item) SetFile(info fsx.Info, now time.Time) {
	it.File = info
	it.SetAge(info.ModTime(), now)
	if info.IsRegular() {
		it.Size = info.Size
	}
}

// SetAge notes the last sign of life.
func (it *Item) SetAge(last, now time.Time) { it.Age = int64(max(now.Sub(last), 0) / time.Second) }

// SetDue notes when the lease runs out.
func (it *Item) SetDue(due time.Time) {
	if it.Due = 0; !due.IsZero() {
		it.Due = due.Unix() + 1
	}
}

// Done is the outcome of an item that was removed, or is back in its place.
func (it *Item) Done() { it.Action = report.Reaped }

// Gone is the outcome of an item that someone else removed first. That is a
// success, but not this sweep's to undo.
func (it *Item) Gone() { it.Action, it.Vanished = report.Reaped, true }

// Spare is the outcome of an item that was rightly left alone: in a sweep it
// has changed since it was judged, and in an undo there is nothing to bring back.
func (it *Item) Spare(reason string) {
	it.Action = report.Kept
	it.Judged(report.Live, reason)
}

// Fail is the outcome of an item that could not be removed or restored.
func (it *Item) Fail(err error) { it.Action, it.Reason = report.Failed, err.Error() }

// FailAll gives every item the outcome [Item.Fail].
func FailAll(items []*Item, err error) {
	for _, it := range items {
		it.Fail(err)
	}
}

// Finish is Done if err is nil, and otherwise Fail.
func (it *Item) Finish(err error) {
	if err != nil {
		it.Fail(err)
	} else {
		it.Done()
	}
}
