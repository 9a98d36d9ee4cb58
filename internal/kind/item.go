package kind

import (
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Item is one thing and the verdict on it, or, with no verdict, a piece of advice.
//
// A kind sets Rule, Target, Verdict and Reason. The sweep fills in Kind, Repo,
// ID and Action, and gives Severity, Effort and Fix the usual values for the verdict
// if they are empty. A live or foreign item is reported only on request,
// unless its severity is above info. The ID follows the Rule, so the rule
// should name what the item is and not its present state.
type Item struct {
	report.Finding

	// Home is the repository that the item belongs to, whose store journals it.
	// The sweep sets it for the items of ScanRepo. Nil means the user's store.
	Home *Repo
	// Config, if set, holds for the item in place of its home's settings; see [Env.ConfigAt].
	Config *config.Config
	// Remover reaps the item if it is dead. Without one it is only reported.
	Remover *Remover
	// File is the file that was judged. Only that very file, unchanged, is removed.
	File fsx.Info
	// OID is the object that was judged. A ref is deleted only while it has this value.
	OID string
	// Stamp is whatever else tells what was judged from a later thing of its name.
	Stamp string
	// Data is the rest of what the remover needs. It is journaled for undo.
	Data Payload
	// Needs is the items of [Env.Going] without whose removal this one would not be dead.
	Needs []*Item
	// Due is when, in Unix seconds, a live item's lease runs out; 0 if never.
	Due int64
	// Slot is the item's number in the journal, set by the sweep.
	Slot int
	// Unleased says that a restored item would be judged dead again at once,
	// so undo must put a hold on it for a while.
	Unleased bool
	// Certain says, in an undo, that the sweep is known to have removed the item.
	// So if the trash does not have it, it is lost.
	Certain bool
	// Work says that the item holds someone's unsaved work, so that its trash never expires.
	Work bool

	outcome *Outcome
}

// Payload is a pointer to a struct of a remover's own, which the journal keeps
// as JSON. A name from outside goes in a field of type store.Text.
type Payload interface {
	// Check refuses what a damaged journal gave.
	Check() error
}

// Judged sets the verdict and its reason.
func (it *Item) Judged(v report.Verdict, reason string) { it.Verdict, it.Reason = v, reason }

// SetFile notes the file that the item is, with its size and age.
func (it *Item) SetFile(info fsx.Info, now time.Time) {
	it.File = info
	it.SetAge(info.ModTime(), now)
	if info.IsRegular() {
		it.Size = info.Size
	}
}

// SetAge notes the last sign of life.
func (it *Item) SetAge(last, now time.Time) { it.Age = int64(max(now.Sub(last), 0) / time.Second) }

// SetDue notes when the lease runs out.
func (it *Item) SetDue(due time.Time) {
	if it.Due = 0; !due.IsZero() {
		it.Due = due.Unix() + 1
	}
}
