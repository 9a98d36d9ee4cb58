// Package leftovers is the list of every kind. A new kind is a package below this
// one and a line here. It imports only those packages and kind.
package leftovers

import (
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/branches"
	"github.com/janitor/janitor/internal/leftovers/containers"
	"github.com/janitor/janitor/internal/leftovers/cursors"
	"github.com/janitor/janitor/internal/leftovers/debris"
	"github.com/janitor/janitor/internal/leftovers/processes"
	"github.com/janitor/janitor/internal/leftovers/runs"
	"github.com/janitor/janitor/internal/leftovers/schedule"
	"github.com/janitor/janitor/internal/leftovers/scopestate"
	"github.com/janitor/janitor/internal/leftovers/shapes"
	"github.com/janitor/janitor/internal/leftovers/state"
	"github.com/janitor/janitor/internal/leftovers/tmux"
	"github.com/janitor/janitor/internal/leftovers/worktrees"
)

// All returns every kind, the quickest to scan first.
func All() kind.List {
	return kind.List{
		runs.Refs,
		runs.Diffs,
		runs.Markers,
		cursors.Kind,
		schedule.Kind,
		scopestate.Kind,
		shapes.Kind,
		debris.Kind,
		processes.Kind,
		tmux.Kind,
		containers.Kind,
		worktrees.Kind,
		worktrees.Builds,
		state.Kind,
		branches.Kind,
	}
}

// OfRuns returns the kinds that make up a review run.
func OfRuns() kind.List { return kind.List{runs.Refs, runs.Diffs, runs.Markers} }

// Quick returns the kinds that take next to no time to scan.
func Quick() kind.List { return append(OfRuns(), cursors.Kind, schedule.Kind, scopestate.Kind) }
