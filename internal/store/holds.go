package store

import (
	"fmt"
	"maps"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Holds maps a target or a run's key to the hold on it.
type Holds map[string]Hold

// Hold keeps an item from being reaped.
type Hold struct {
	// Until is zero for a hold that lasts until it is released.
	Until time.Time `json:"until,omitzero"`
	// Restored says that undo placed the hold, as a lease.
	Restored bool `json:"restored,omitempty"`
}

// Active reports whether the hold still applies.
func (h Hold) Active(now time.Time) bool { return h.Until.IsZero() || now.Before(h.Until) }

type holdsFile struct {
	Version int             `json:"version"`
	Holds   map[string]Hold `json:"holds"`
}

// Holds reads the holds that still apply.
func (s Store) Holds(now time.Time) (Holds, error) {
	var file holdsFile
	if err := fsx.LoadJSON(s.Path("holds.json"), formatVersion, &file); err != nil && !fsx.Missing(err) {
		return nil, fmt.Errorf("cannot read the holds: %w", err)
	}
	holds := make(Holds, len(file.Holds))
	for target, h := range file.Holds {
		holds[decode(target)] = h
	}
	maps.DeleteFunc(holds, func(_ string, h Hold) bool { return !h.Active(now) })
	return holds, nil
}

// ChangeHolds edits the holds. The caller has the sweep lock.
func (s Store) ChangeHolds(now time.Time, change func(Holds)) error {
	holds, err := s.Holds(now)
	if err != nil {
		return err
	}
	change(holds)
	file := holdsFile{formatVersion, make(map[string]Hold, len(holds))}
	for target, h := range holds {
		file.Holds[encode(target)] = h
	}
	return fsx.SaveJSON(s.Path("holds.json"), file)
}
