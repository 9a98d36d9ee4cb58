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

// Outcome is set by a remover, or by the sweep. It is made on the first call, as an audit's items need none.
func (it *Item) Outcome() *Outcome {
	if it.outcome == nil {
		it.outcome = &Outcome{}
	}
	return it.outcome
}

// State is that of the item's outcome.
func (it *Item) State() State {
	if it.outcome == nil {
		return Pending
	}
	return it.outcome.State
}

// Pending reports whether the item has no outcome yet.
func (it *Item) Pending() bool { return it.Is(Pending) }

// Is reports whether the item has this outcome.
func (it *Item) Is(s State) bool { return it.State() == s }

// IsGone reports whether the item is no longer there, whoever removed it.
func (it *Item) IsGone() bool { return it.Is(Removed) || it.Is(AlreadyGone) }

// Finish gives the item the outcome s if err is nil, and otherwise fails it.
func (it *Item) Finish(s State, err error) {
	if err != nil {
		it.Fail(err)
	} else {
		it.set(s, "")
	}
}

// Gone gives the item the outcome [AlreadyGone].
func (it *Item) Gone() { it.outcome = &Outcome{State: AlreadyGone} }

// Spare gives the item the outcome [Spared].
func (it *Item) Spare(reason string) { it.outcome = &Outcome{State: Spared, Reason: reason} }

// Fail gives the item the outcome [Failed].
func (it *Item) Fail(err error) { it.set(Failed, err.Error()) }

func (it *Item) set(s State, reason string) {
	o := it.Outcome()
	o.State, o.Reason = s, reason
}

// Anew returns a copy of the item that has no outcome.
func (it *Item) Anew() Item {
	twin := *it
	twin.outcome = nil
	return twin
}

// FailAll fails every item.
func FailAll(items []*Item, err error) {
	for _, it := range items {
		it.Fail(err)
	}
}
