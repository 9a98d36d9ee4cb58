package kind

import "time"

// Hold says why an item is kept, and how to let it go.
type Hold struct {
	// Name is the target, the path or the run that is held.
	Name, Why string
	Fix       *Fix
	// Until is zero for a hold that does not end by itself.
	Until time.Time
	// Inside says that it is on something in the item, and so keeps nothing else that is in there.
	Inside bool
	// Restored says that undo placed the hold as a lease, and the user did not.
	Restored bool
}
