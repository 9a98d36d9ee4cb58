package kind

// State is what became of an item in a sweep or an undo.
type State uint8

// The states.
const (
	// Pending is an item that has no outcome yet.
	Pending State = iota
	Removed
	// AlreadyGone is an item that someone else removed first. That is a
	// success, but not this sweep's to undo.
	AlreadyGone
	Restored
	// Spared is an item that was rightly left alone: in a sweep it has changed
	// since it was judged, and in an undo there is nothing to bring back.
	Spared
	Failed
)

// Outcome is what became of an item. It leaves the verdict as it was.
type Outcome struct {
	State State
	// Reason is set if the item failed, or was spared for more than its verdict says.
	Reason string
	// Freed is the bytes given back to the disk, and Trashed those that lie in the trash.
	Freed, Trashed int64
}

// Pending reports whether the item has no outcome yet.
func (it *Item) Pending() bool { return it.Outcome.State == Pending }

// Is reports whether the item has this outcome.
func (it *Item) Is(s State) bool { return it.Outcome.State == s }

// Finish gives the item the outcome s if err is nil, and otherwise fails it.
func (it *Item) Finish(s State, err error) {
	if err != nil {
		it.Fail(err)
	} else {
		it.Outcome.State, it.Outcome.Reason = s, ""
	}
}

// Gone gives the item the outcome [AlreadyGone].
func (it *Item) Gone() { it.Outcome = Outcome{State: AlreadyGone} }

// Spare gives the item the outcome [Spared].
func (it *Item) Spare(reason string) { it.Outcome = Outcome{State: Spared, Reason: reason} }

// Fail gives the item the outcome [Failed].
func (it *Item) Fail(err error) { it.Outcome.State, it.Outcome.Reason = Failed, err.Error() }

// FailAll fails every item.
func FailAll(items []*Item, err error) {
	for _, it := range items {
		it.Fail(err)
	}
}
