package plan

import (
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
)

// Purpose is what a command does with the items.
type Purpose uint8

// The purposes.
const (
	// Look takes nothing. It shows as dead what a sweep of all its kinds could take.
	Look Purpose = iota
	// ReapNamed takes the kinds and the items that the user has named, whatever the switches say.
	ReapNamed
	// ReapEnabled takes a kind only where its switch is on, as a plain reap, the job and the watcher do.
	ReapEnabled
	// Clean takes every kind whose switch is not set to false.
	Clean
)

// Policy is all that a command has asked for.
type Policy struct {
	Purpose Purpose
	// Kinds is those of which every item is wanted, and Named the items that are wanted besides.
	Kinds kind.List
	Named map[kind.Key]bool
	// Forced is those of the named that the user insists on.
	Forced map[kind.Key]bool
	// Urged is those of the named that need not wait.
	Urged map[kind.Key]kind.Urge
	// Skipped is the items that the user has left out.
	Skipped map[kind.Key]bool
	// Kill lets Clean end what runs, also where the switch of its kind is not on.
	Kill bool
	// Idle replaces the idle limits, unless it is 0.
	Idle time.Duration
	// Cap shortens them, unless it is 0.
	Cap time.Duration
}

// Check refuses a policy that cannot be followed.
func (p Policy) Check() error {
	if p.Idle < 0 {
		return fault.Usage("the idle limit is below zero: give one such as 12h")
	}
	for _, k := range p.Kinds {
		if p.Purpose != Look && !k.Reapable() {
			return fault.Usage("%s is only ever reported: use janitor audit %[1]s", k.Name)
		}
	}
	return nil
}

// WantsAll reports whether every item of a kind is wanted, in a repository or with nil on the machine.
// A repository that was opened only for a target has no more than that taken.
func (p Policy) WantsAll(k *kind.Kind, in *kind.Repo) bool {
	return slices.Contains(p.Kinds, k) && (in == nil || !in.ForTarget || p.Purpose == Look)
}

func (p Policy) wants(it *kind.Item) bool {
	return !p.Skipped[it.Key()] && (p.WantsAll(it.Kind, it.In) || p.Named[it.Key()])
}

// off returns the hold of a switch on a dead item, or nil.
func (p Policy) off(it *kind.Item) *kind.Hold {
	name := it.Kind.Name
	switch {
	case p.Purpose == ReapEnabled && !it.Kind.EnabledBy(it.Config):
		return &kind.Hold{Why: "its repository's settings turn this kind off", Fix: kind.Advice("", "janitor", "reap", name)}
	case p.Purpose != Clean:
		return nil
	case it.Config.Off(name + ".reap"):
		return &kind.Hold{Why: "the setting " + name + ".reap is false", Fix: kind.Advice("", "janitor", "reap", name)}
	case it.Remover != nil && (it.Remover.Kills || it.Remover.Stops) && !p.Kill && !it.Kind.EnabledBy(it.Config):
		hold := &kind.Hold{Why: "ending it cannot be undone", Fix: kind.Advice("", "janitor", "clean", "--yes", "--kill")}
		if it.Remover.Stops {
			hold.Why = "clean takes it only with --kill"
		}
		return hold
	}
	return nil
}
