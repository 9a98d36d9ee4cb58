// Package kind is the contract between the sweep and each kind of thing that
// it looks after. A kind lists items, judges each by its own evidence and says how they relate.
// The plan and the sweep do the rest: users, holds, the lock, the re-check, the journal, undo and the report.
// The package imports only report, owner, config, discover, store, sys and helpers.
package kind

import (
	"context"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/report"
)

// Kind is one sort of thing that agents leave behind.
//
// A scan changes nothing that it reports on. It returns every item, the live
// and foreign ones too. Where evidence cannot be read it returns an error, and
// as unknown the items that it can still name. Scans run in parallel.
type Kind struct {
	Name string
	// Doc says in a few words what the items are.
	Doc string
	// About is how reports speak of the items.
	About report.About
	// Settings is the kind's own sections of the config.
	Settings []config.Part

	// ScanRepo lists the items of one repository. It may be nil.
	ScanRepo func(context.Context, *Env, *Repo) ([]Item, error)
	// ScanMachine lists the items in places that repositories share, once
	// however many there are, and also outside any. It may be nil.
	ScanMachine func(context.Context, *Env) ([]Item, error)

	// Recheck judges dead items again under the sweep lock, from fresh
	// evidence: it changes the verdict of those that are no longer dead, and notes their
	// users anew. If it is nil, the kind is scanned again, which is always right but may be slow.
	Recheck func(context.Context, *Env, []*Item)

	// MightUse picks the items that stay while a scan of this kind fails, as one
	// that it missed may need them. It is asked of those of the scan's repository. It may be nil.
	MightUse func(*Item) bool

	// Removers is those that the kind's items name. A kind with none is only audited.
	Removers []*Remover
	// NeverSwept says that the removers serve a command of the kind's own, and
	// that a sweep only audits it.
	NeverSwept bool
	// Enabled says whether a sweep that names no kind includes this one. If it
	// is nil, the kind is always included.
	Enabled func(*config.Config) bool

	// Renew gives an item a fresh lease just before undo restores it. It may
	// be nil: a restored file has a new mtime, and see [Item.Unleased].
	Renew func(*Job, *Item) error

	// IdleLimit is how long an item that undo has restored is held, if it is [Item.Unleased]. If it is nil, that is runs.ttl.
	IdleLimit func(*config.Config, *Item) time.Duration
	// NoteKept writes the name under which an item is kept where it outlasts a rename, for
	// [Item.Aliases], or takes that note away. It is nil if the items cannot be renamed.
	NoteKept func(ctx context.Context, it *Item, kept bool) error
	// Upkeep follows each sweep of a repository, whatever kinds that took. It may be nil.
	Upkeep func(*Env, *Repo)
	// Tidy follows each sweep once, for the user's store. due says that the sweep has taken something, or was of this kind. It may be nil.
	Tidy func(ctx context.Context, env *Env, due bool)

	// Identify resolves a target that `run adopt` was given to the form that
	// the kind's items have, and to an identity that a later thing of the same
	// name will not share. It is nil if a run cannot adopt the kind's items.
	Identify func(ctx context.Context, env *Env, target string) (canonical, identity string, _ error)

	// Watch lists the directories whose changes may call for a sweep. It may be nil.
	Watch func(*Env) []Place
	// Vigil is for the deaths that change no file. It gets the kind's items after
	// a sweep, and the watcher asks each second whether another is called for. It may be nil.
	Vigil func(*Env, []*Item) (called func() bool)
	// HasActivity says that its items may have an [Activity], so that unattended sweeps look at them even if they do not reap them.
	HasActivity bool
	// OfTheJob says that the items are about the scheduled job, which cannot judge itself.
	OfTheJob bool
}

// Reapable reports whether a sweep can remove the kind's items.
func (k *Kind) Reapable() bool { return len(k.Removers) > 0 && !k.NeverSwept }

// EnabledBy reports whether a sweep that names no kind includes this one.
func (k *Kind) EnabledBy(c *config.Config) bool {
	return k.Reapable() && (k.Enabled == nil || k.Enabled(c))
}
