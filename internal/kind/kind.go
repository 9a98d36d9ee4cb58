// Package kind is the contract between the sweep and each kind of thing that
// it looks after. A kind lists items and judges them; the sweep does the rest:
// holds, the lock, the re-check, the journal, undo and the report.
// The package imports only report, config, git, store and helpers.
package kind

import (
	"context"

	"github.com/janitor/janitor/internal/config"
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

	// ScanRepo lists the items of one repository. It may be nil.
	ScanRepo func(context.Context, *Env, *Repo) ([]Item, error)
	// ScanMachine lists the items in places that repositories share, once
	// however many there are, and also outside any. It may be nil.
	ScanMachine func(context.Context, *Env) ([]Item, error)

	// Recheck judges dead items again under the sweep lock, from fresh
	// evidence, and changes the verdict of those that are no longer dead. If it
	// is nil, the kind is scanned again, which is always right but may be slow.
	Recheck func(context.Context, *Env, []*Item)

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

	// Identify resolves a target that `run adopt` was given to the form that
	// the kind's items have, and to an identity that a later thing of the same
	// name will not share. It is nil if a run cannot adopt the kind's items.
	Identify func(ctx context.Context, env *Env, target string) (canonical, identity string, _ error)
}
