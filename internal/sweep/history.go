package sweep

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Record is a past sweep, put together from the stores that have a part of it.
type Record struct {
	Sweep int        `json:"sweep"`
	Time  time.Time  `json:"time"`
	State store.Fate `json:"state"`
	// Expires is set for a restorable sweep, unless it holds someone's work.
	Expires time.Time      `json:"expires,omitzero"`
	Counts  map[string]int `json:"counts"`
	Size    int64          `json:"size"`
	// Final is what the sweep removed that cannot come back.
	Final []store.Loss `json:"final,omitempty"`
	// Items is set by [Trash] and [Search].
	Items []Trashed `json:"items,omitempty"`
}

// Trashed is an item of a past sweep.
type Trashed struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
	Reason string `json:"reason"`
	Size   int64  `json:"size,omitempty"`
	OID    string `json:"oid,omitempty"`
	// Path is where its content lies in the trash, if it has any.
	Path string `json:"path,omitempty"`
	// Fate is set by [Search], for an item that is not in the trash: "restored", "dropped" or "final".
	Fate string `json:"fate,omitempty"`
}

// located is one store's part of a past sweep.
type located struct {
	store.Summary
	part *part
}

// journals calls visit for each journal in view, newest first within a store.
// An unreadable one has only its number.
func journals(env *kind.Env, visit func(*part, store.Journal, store.Fate)) error {
	var errs []error
	for _, pt := range knownStores(env) {
		open, err := pt.store.Open()
		if !pt.far() {
			errs = append(errs, err)
		}
		for _, n := range slices.Backward(open) {
			if pt.far() && !pt.seesNumber(env, n) {
				continue
			}
			switch j, err := pt.store.Journal(n); {
			case fsx.Missing(err) || errors.Is(err, store.ErrNotMine):
			case err != nil:
				env.Warn(err.Error())
				visit(pt, store.Journal{Header: store.Header{Sweep: n}}, store.Unreadable)
			case !pt.sees(env, j.Header):
			case j.Final:
				visit(pt, j, store.Recorded)
			default:
				visit(pt, j, store.Restorable)
			}
		}
	}
	return errors.Join(errs...)
}

// Log returns the sweeps that reaped something, newest first.
func Log(ctx context.Context, env *kind.Env) ([]Record, error) {
	var all []located
	err := journals(env, func(pt *part, j store.Journal, fate store.Fate) { all = append(all, located{j.Summarize(fate), pt}) })
	for _, pt := range knownStores(env) {
		history, historyErr := pt.store.History()
		if !pt.far() {
			err = errors.Join(err, historyErr)
		}
		for _, s := range history {
			if pt.sees(env, s.Header) {
				all = append(all, located{s, pt})
			}
		}
	}
	return merge(expiryIn(ctx, env), all), err
}

// Trash returns the sweeps that have a journal, newest first, with their items and the bytes that really lie in the trash.
func Trash(ctx context.Context, env *kind.Env) ([]Record, error) {
	var all []located
	items := map[int][]Trashed{}
	err := journals(env, func(pt *part, j store.Journal, fate store.Fate) {
		bySlot, total := pt.weigh(ctx, env, j)
		j.Entries = slices.DeleteFunc(j.Entries, func(e store.Entry) bool { return j.Restored[e.Slot] || j.Dropped[e.Slot] })
		summary := j.Summarize(fate)
		summary.Bytes = total
		all = append(all, located{summary, pt})
		job := pt.job(env, j.Sweep)
		for _, it := range pt.itemsOf(env, j) {
			t := Trashed{Kind: it.Kind.Name, Target: it.Target, Reason: it.Reason, Size: bySlot[it.Slot], OID: it.OID, Path: job.TrashPath(it)}
			if _, err := fsx.Lstat(t.Path); err != nil {
				t.Path = ""
			}
			items[j.Sweep] = append(items[j.Sweep], t)
		}
	})
	records := merge(expiryIn(ctx, env), all)
	for i := range records {
		records[i].Items = items[records[i].Sweep]
	}
	return records, err
}

// merge joins the parts of each sweep.
func merge(expires expiry, parts []located) []Record {
	slices.SortStableFunc(parts, func(a, b located) int { return cmp.Or(cmp.Compare(b.Sweep, a.Sweep), b.Time.Compare(a.Time)) })
	records := []Record{}
	for i, l := range parts {
		if i == 0 || l.Sweep != parts[i-1].Sweep || !l.Time.Equal(parts[i-1].Time) {
			records = append(records, Record{Sweep: l.Sweep, Time: l.Time, State: l.Fate, Counts: map[string]int{}})
		}
		r := &records[len(records)-1]
		r.Size, r.Final = r.Size+l.Bytes, append(r.Final, l.Losses...)
		for name, n := range l.Counts {
			r.Counts[name] += n
		}
		if l.Fate == store.Restorable {
			r.State = l.Fate
			if at := expires.of(l.part, l.Header); !l.Forever && (r.Expires.IsZero() || at.Before(r.Expires)) {
				r.Expires = at
			}
		}
	}
	return records
}

// Reaped finds the latest sweep that can bring back an item of a run, and why that was reaped.
func Reaped(repo *kind.Repo, run string) (_ store.Header, reason string, found bool) {
	open, _ := repo.Store().Open()
	for _, n := range slices.Backward(open) {
		j, _ := repo.Store().Journal(n) // The caller only words a message with this.
		for _, e := range slices.Backward(j.Entries) {
			if e.Run == run && !j.Restored[e.Slot] && !j.Dropped[e.Slot] {
				return j.Header, e.Reason, true
			}
		}
	}
	return store.Header{}, "", false
}

// FreedSince is the bytes that the sweeps since then have taken, less what of that is back or still in the trash.
func FreedSince(ctx context.Context, env *kind.Env, since time.Time) (freed int64) {
	for _, pt := range knownStores(env) {
		for n, inTrash := range pt.weights(ctx, env) {
			if h, err := pt.store.Header(n); err != nil || h.Time.Before(since) {
				continue
			}
			j, _ := pt.store.Journal(n) // The log says what cannot be read.
			j.Entries = slices.DeleteFunc(j.Entries, func(e store.Entry) bool { return j.Restored[e.Slot] })
			freed += max(j.Summarize("").Bytes-inTrash, 0)
		}
		history, _ := pt.store.History()
		for _, s := range history {
			if s.Fate != store.Undone && !s.Time.Before(since) {
				freed += s.Bytes
			}
		}
	}
	return freed
}
