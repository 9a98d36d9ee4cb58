package containers

import (
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// notes is what only an earlier look can know. It needs no lock, as two looks at one time see the same.
// If it is lost, a volume whose containers are gone is no longer listed, and so stays.
type notes struct {
	Version int `json:"version"`
	// Sessions is by worktree, Clients by container, Traffic by target, and Volumes by engine and name.
	Sessions map[string]session `json:"sessions"`
	Clients  map[string]pairing `json:"clients"`
	Traffic  map[string]counter `json:"traffic"`
	Volumes  map[string]link    `json:"volumes"`
}

type session struct {
	Agent string `json:"agent,omitempty"`
	ID    string `json:"session,omitempty"`
}

// pairing is a container's client.
type pairing struct {
	session
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
	// Server says that it is its agent's MCP server.
	Server bool `json:"server,omitempty"`
}

func (p pairing) is(cl *client) bool { return p.PID == cl.PID && p.Start == cl.Start }

// counter is a stack's traffic.
type counter struct {
	// Stamp changes when its counters begin anew.
	Stamp string `json:"stamp"`
	// Surplus is as the system counts it. Received and Sent are the engine's figures, where the system has none.
	Surplus   int64 `json:"surplus,omitempty"`
	Received  int64 `json:"received,omitempty"`
	Sent      int64 `json:"sent,omitempty"`
	Connected bool  `json:"connected,omitempty"`
	// SeenBy is the janitor that last found traffic, at SeenAt in Unix seconds.
	SeenBy int   `json:"seen_by,omitempty"`
	SeenAt int64 `json:"seen_at,omitempty"`
}

// link ties a volume to the directories of all the containers that were seen to have it.
type link struct {
	Engine engine.Engine `json:"engine"`
	Name   string        `json:"name"`
	Dirs   []store.Text  `json:"directories"`
	// Since is when the first of those directories or containers was made, and Last the latest container.
	Since time.Time `json:"since"`
	Last  time.Time `json:"last"`
}

const notesName, notesVersion = "containers.json", 1

func newNotes() notes {
	return notes{notesVersion, map[string]session{}, map[string]pairing{}, map[string]counter{}, map[string]link{}}
}

func loadNotes(env *kind.Env) notes {
	loaded := newNotes()
	switch err := fsx.LoadJSON(env.User.Path(notesName), notesVersion, &loaded); {
	case errors.Is(err, fsx.ErrNewer):
		return notes{Version: notesVersion + 1}
	case err != nil:
		return newNotes()
	}
	return loaded
}

// save forgets what was not seen, if every engine has answered. A failure, as on a full disk, is as if there had been no look.
func (s *survey) save(whole bool) {
	if !whole {
		s.after.Sessions, s.after.Clients = overlay(s.before.Sessions, s.after.Sessions), overlay(s.before.Clients, s.after.Clients)
	}
	if s.before.Version <= notesVersion && !reflect.DeepEqual(s.before, s.after) {
		_ = fsx.SaveJSON(s.env.User.Path(notesName), s.after)
	}
}

func overlay[T any](under, over map[string]T) map[string]T {
	all := map[string]T{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}
