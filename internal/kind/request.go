package kind

import (
	"cmp"
	"time"
)

// Request is what the user has asked of one command, beyond the settings.
type Request struct {
	// Reaping says that the scan is for a sweep, whose report has no foreign
	// items, so a kind need not gather what would only describe them.
	Reaping bool
	// Brief says that a review is waiting.
	Brief bool
	// Alone says that no other kind is scanned, so that what [Item.Serves] another's item stays.
	Alone bool
	// Offering says that a person will pick, who may also want to be rid of what is their own.
	Offering bool
	// Only, if set, picks the targets that matter; see [Request.Wants].
	Only func(target string) bool
	// Forced is the targets of --force; see [Request.Forces].
	Forced map[string]bool
	// Urged has the targets that the user wants gone sooner.
	Urged map[string]Urge
	// Idle is --idle, or 0.
	Idle time.Duration
	// Cap, unless it is 0, shortens every idle limit to at most this. It leaves a lease, which may be all that speaks for something alive.
	Cap time.Duration
}

// Urge is a reason not to wait. Unlike force, it gives up nothing that an item holds.
type Urge uint8

// The urges.
const (
	// Hurried lifts the idle limit, and the wait for stillness.
	Hurried Urge = iota + 1
	// Disowned says that the running session which [Item.Started] the item asks for its end.
	Disowned
)

// SessionPrefix and an id name a session, as a target and in a hold.
const SessionPrefix = "session:"

// Wants reports whether an item matters to the command. A kind may leave out
// one that does not, if judging it is slow.
func (r *Request) Wants(target string) bool { return r.Only == nil || r.Only(target) }

// Forces reports whether the user insists on an item. Its kind then calls it
// dead if all that speaks against that is the clock, what it contains, a want of
// proof, or its place or name, and sets [Item.Work] if it contains any. An item
// that is in use, unknown or another user's keeps its verdict.
func (r *Request) Forces(target string) bool { return r.Forced[target] }

// Limit is how long the clock protects an item: as the setting says, or for a forced or hurried one not at all.
func (r *Request) Limit(target string, setting time.Duration) time.Duration {
	if r.Forces(target) || r.Urged[target] == Hurried {
		return 0
	}
	return setting
}

// IdleLimit is [Request.Capped] for the settings that --idle replaces.
func (r *Request) IdleLimit(target string, setting time.Duration) time.Duration {
	return r.Capped(target, cmp.Or(r.Idle, setting))
}

// Capped is [Request.Limit] for an idle limit.
func (r *Request) Capped(target string, setting time.Duration) time.Duration {
	return r.Limit(target, min(setting, cmp.Or(r.Cap, setting)))
}
