package state

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// missed is when each item's project was first found missing. Losing an entry
// only makes an item younger, so writers take no lock.
type missed struct {
	env    *kind.Env
	before func() (map[string]int64, error)

	mu  sync.Mutex
	now map[string]int64
}

type missedFile struct {
	Version int `json:"version"`
	// Since has Unix seconds, by the item's path.
	Since map[string]int64 `json:"since"`
}

const (
	missedName    = "first-missed.json"
	missedVersion = 1
)

func newMissed(env *kind.Env) *missed {
	return &missed{env: env, now: map[string]int64{}, before: sync.OnceValues(func() (map[string]int64, error) {
		var file missedFile
		if err := fsx.LoadJSON(env.User.Path(missedName), missedVersion, &file); err != nil && !fsx.Missing(err) {
			return nil, fmt.Errorf("cannot tell since when projects are missing: %w. Remove that file to start their clocks again", err)
		}
		return file.Since, nil
	})}
}

// since notes that an item's project is missing, and returns when that was first seen after the item's last change.
func (m *missed) since(target string, changed time.Time) (time.Time, error) {
	before, err := m.before()
	first := time.Unix(before[target], 0)
	if !first.After(changed) {
		first = m.env.Now
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now[target] = first.Unix()
	return first, err
}

// save forgets the items that the scan has looked for and has not noted.
func (m *missed) save() {
	before, err := m.before()
	for target, first := range before {
		if !m.env.Wants(target) {
			m.now[target] = first
		}
	}
	if err == nil && !maps.Equal(before, m.now) && m.env.User.Ensure() == nil {
		_ = fsx.SaveJSON(m.env.User.Path(missedName), missedFile{missedVersion, m.now})
	}
}

// reaping is a tree that a sweep has removed.
type reaping struct {
	path string
	at   time.Time
}

// reapedSince reports whether a sweep has removed dir since then. A journal that cannot be read proves nothing.
func reapedSince(env *kind.Env, dir string, since time.Time) bool {
	all, _ := kind.Once(env, "what sweeps have removed", func() ([]reaping, error) {
		others, _ := env.Others()
		all := reapedIn(env.User)
		for _, repo := range slices.Concat(env.Repos, others) {
			all = append(all, reapedIn(repo.Store())...)
		}
		return all, nil
	})
	return slices.ContainsFunc(all, func(r reaping) bool { return fsx.Within(dir, r.path) && r.at.After(since) })
}

func reapedIn(s store.Store) (all []reaping) {
	sweeps, _ := s.Open()
	for _, sweep := range sweeps {
		journal, _ := s.Journal(sweep)
		for _, e := range journal.Entries {
			// The entry of a worktree that was already missing has its path, and no size.
			if e.Size > 0 && journal.Removed(e.Slot) && !journal.Restored[e.Slot] {
				all = append(all, reaping{string(e.Target), journal.Time})
			}
		}
	}
	return all
}
