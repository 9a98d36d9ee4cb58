// Package ledger stores what the scope guard remembers of a repository: the
// warnings that it gave, requests for more files, and what was once ignored.
// It imports only store and helpers.
package ledger

import (
	"context"
	"time"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	formatVersion = 1
	dir           = "scope"
	patience      = time.Minute
)

// Key names one file under one contract and phase, both empty without a contract.
type Key struct {
	Contract store.Text `json:"contract"`
	Phase    string     `json:"phase"`
	Path     store.Text `json:"path"`
}

// Ledger is one repository's. Reading needs no lock, as files are replaced whole.
type Ledger struct{ store store.Store }

// Of is the ledger of the repository with this common git dir.
func Of(commonDir string) Ledger { return Ledger{store.OfRepo(commonDir)} }

// lock is not the sweep lock, so that a push never waits for a sweep.
func (l Ledger) lock(ctx context.Context) (*fsx.Lock, error) {
	if err := l.store.Ensure(dir); err != nil {
		return nil, err
	}
	return fsx.Acquire(ctx, l.store.Path(dir, "lock"), patience)
}
