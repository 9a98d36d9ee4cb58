package kind

import (
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/store"
)

// Hold says why an item is kept, and how to let it go.
type Hold struct {
	// Name is the target or the run that is held.
	Name, Why, Fix string
	// Until is zero for a hold that does not end by itself.
	Until time.Time
	// Restored says that undo placed the hold as a lease, and the user did not.
	Restored bool
}

// Kept says whether the setting keep or the command covers an item, by its
// Target or its Run. Whatever removes anything asks here. With an error, it may be kept.
func (e *Env) Kept(it *Item) (hold Hold, kept bool, _ error) {
	for _, name := range [...]string{it.Run, it.Target} {
		if name != "" && e.ConfigOf(it).Keeps(name) {
			return Hold{Name: name, Why: "the setting keep covers it", Fix: "take it out of the setting keep"}, true, nil
		}
	}
	consult := func(st store.Store, names ...string) error {
		holds, err := Once(e, st, func() (store.Holds, error) { return st.Holds(e.Now) })
		for _, name := range names {
			if h, held := holds[name]; held && (!kept || hold.Restored) {
				hold, kept = e.describe(name, h), true
			}
		}
		return err
	}
	// A ref's name means something only in its repository. Any other item may
	// have been kept from outside one, and may outlive its repository's marker.
	var err error
	if it.Home != nil {
		err = consult(it.Home.Store(), it.Target, it.Run)
	}
	switch {
	case err != nil || kept && !hold.Restored:
	case it.Home == nil || filepath.IsAbs(it.Target):
		err = consult(e.User, it.Target, it.Run)
	case it.Run != "":
		err = consult(e.User, it.Run)
	}
	return hold, kept, err
}

func (e *Env) describe(name string, h store.Hold) Hold {
	hold := Hold{Name: name, Why: "kept", Fix: "janitor keep --release " + human.Quote(name), Until: h.Until, Restored: h.Restored}
	if h.Restored {
		hold.Why = "restored by undo, and kept"
	}
	if !h.Until.IsZero() {
		hold.Why += " for another " + human.Duration(h.Until.Sub(e.Now))
	}
	return hold
}
