// Package leftovers is the list of every kind. A new kind is a package below this
// one and a line here. It imports only those packages, kind and helpers.
package leftovers

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/cursors"
	"github.com/janitor/janitor/internal/leftovers/debris"
	"github.com/janitor/janitor/internal/leftovers/runs"
	"github.com/janitor/janitor/internal/leftovers/schedule"
	"github.com/janitor/janitor/internal/leftovers/scopestate"
	"github.com/janitor/janitor/internal/leftovers/shapes"
	"github.com/janitor/janitor/internal/leftovers/tmux"
	"github.com/janitor/janitor/internal/leftovers/worktrees"
)

// All returns every kind, the quickest to scan first.
func All() []*kind.Kind {
	return []*kind.Kind{
		runs.Refs,
		runs.Diffs,
		runs.Markers,
		cursors.Kind,
		schedule.Kind,
		scopestate.Kind,
		shapes.Kind,
		debris.Kind,
		tmux.Kind,
		worktrees.Kind,
	}
}

// OfRuns returns the kinds that make up a review run.
func OfRuns() []*kind.Kind { return []*kind.Kind{runs.Refs, runs.Diffs, runs.Markers} }

// Quick returns the kinds that take next to no time to scan.
func Quick() []*kind.Kind { return append(OfRuns(), cursors.Kind, schedule.Kind, scopestate.Kind) }

// Names returns the names of kinds.
func Names(kinds []*kind.Kind) []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.Name
	}
	return names
}

// ToAudit returns the named kinds, or all if none is named.
func ToAudit(names []string) ([]*kind.Kind, error) {
	all := All()
	known := Names(all)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fault.Usage("%q is not a kind. Did you mean %s? The kinds are %s",
				name, human.Nearest(name, known), strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(k *kind.Kind) bool { return len(names) > 0 && !slices.Contains(names, k.Name) }), nil
}

// ToReap returns the named kinds, or if none is named those that c enables.
func ToReap(names []string, c *config.Config) ([]*kind.Kind, error) {
	kinds, err := ToAudit(names)
	if len(names) == 0 {
		return slices.DeleteFunc(kinds, func(k *kind.Kind) bool { return !Enabled(k, c) }), err
	}
	for _, k := range kinds {
		if !Reapable(k) {
			return nil, fault.Usage("%s is only ever reported: use janitor audit %[1]s", k.Name)
		}
	}
	return kinds, err
}

// Reapable reports whether a sweep can remove items of the kind.
func Reapable(k *kind.Kind) bool { return len(k.Removers) > 0 && !k.NeverSwept }

// Enabled reports whether a sweep that names no kind includes k.
func Enabled(k *kind.Kind, c *config.Config) bool {
	return Reapable(k) && (k.Enabled == nil || k.Enabled(c))
}

// Named returns the kind with this name, or nil.
func Named(name string) *kind.Kind {
	for _, k := range All() {
		if k.Name == name {
			return k
		}
	}
	return nil
}
