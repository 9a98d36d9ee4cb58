package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Fate is what became of a sweep.
type Fate string

// The fates. Only a restorable sweep has a journal and a trash.
const (
	Restorable Fate = "restorable"
	Undone     Fate = "undone"
	Expired    Fate = "expired"
	OverBudget Fate = "over-budget"
	MadeRoom   Fate = "made-room"
	// Recorded is a sweep of nothing but what cannot come back. It has a journal too.
	Recorded   Fate = "recorded"
	Emptied    Fate = "emptied"
	NoTrash    Fate = "no-trash"
	Unreadable Fate = "unreadable"
)

// Summary is a sweep without its entries.
type Summary struct {
	Header
	Fate Fate `json:"fate"`
	// Counts is the number of items of each kind.
	Counts map[string]int `json:"counts"`
	Bytes  int64          `json:"bytes"`
	Losses []Loss         `json:"losses,omitempty"`
}

// Loss is an item that cannot come back.
type Loss struct {
	Kind   string `json:"kind"`
	Target string `json:"target"`
	Reason string `json:"reason"`
	// Partly says that only what the reason names is lost.
	Partly bool `json:"partly,omitempty"`
}

// Summarize counts a journal's entries.
func (j Journal) Summarize(fate Fate) Summary {
	j.Summed, j.Parts = false, nil
	s := Summary{Header: j.Header, Fate: fate, Counts: map[string]int{}}
	for _, e := range j.Entries {
		s.Add(e)
	}
	return s
}

// Add counts one more entry.
func (s *Summary) Add(e Entry) {
	s.Counts[e.Kind]++
	s.Bytes += e.Size
	if e.Final || e.Partly {
		s.Losses = append(s.Losses, Loss{e.Kind, string(e.Target), e.Reason, !e.Final})
	}
}

// historyLength bounds the summaries that outlive their journals.
const historyLength = 200

type historyFile struct {
	Version int       `json:"version"`
	Sweeps  []Summary `json:"sweeps"`
}

// History returns the latest sweeps that can no longer be undone.
func (s Store) History() ([]Summary, error) {
	var file historyFile
	if err := fsx.LoadJSON(s.Path("history.json"), formatVersion, &file); err != nil && !fsx.Missing(err) {
		return nil, err
	}
	return file.Sweeps, nil
}

// Remember adds to the history. The caller has the sweep lock.
func (s Store) Remember(sweeps ...Summary) error {
	all, err := s.History()
	if errors.Is(err, fsx.ErrNewer) {
		return err
	}
	for _, sweep := range sweeps[max(len(sweeps)-historyLength, 0):] {
		sweep.Version = formatVersion
		all = append(slices.DeleteFunc(all, func(old Summary) bool { return old.Sweep == sweep.Sweep }), sweep)
	}
	return fsx.SaveJSON(s.Path("history.json"), historyFile{formatVersion, all[max(len(all)-historyLength, 0):]})
}

// Forget removes a sweep's journal, which must be the last of it to go: while
// it is there, a later sweep knows what is left to clear.
func (s Store) Forget(sweep int) error { return fsx.Unlink(s.journalPath(sweep)) }

// Has reports whether a sweep of this number has left a journal or a trash here.
func (s Store) Has(sweep int) bool {
	_, journalErr := fsx.Lstat(s.journalPath(sweep))
	_, trashErr := fsx.Lstat(s.TrashDir(sweep))
	return journalErr == nil || trashErr == nil
}

// Highest is the greatest sweep number that this store has any trace of.
func (s Store) Highest() int {
	// A list that cannot be read will fail the sweep where it is written.
	numbers, _ := s.Open()
	trash, _ := s.numbers("trash", "")
	history, _ := s.History()
	for _, h := range history {
		numbers = append(numbers, h.Sweep)
	}
	return slices.Max(slices.Concat(numbers, trash, []int{0}))
}

// NextSweep hands out a number above floor from the user's counter, so that
// one number means one sweep in all of the user's repositories. Without a
// counter, as in a sandbox or on a full disk, it is the next after floor.
func (s Store) NextSweep(ctx context.Context, floor int) int {
	if s.Ensure() != nil {
		return floor + 1
	}
	lock, err := fsx.Acquire(ctx, s.Path("counter"), 2*time.Second)
	if err != nil {
		return floor + 1
	}
	defer lock.Release()
	var counter struct {
		Last int `json:"last"`
	}
	data, _ := io.ReadAll(io.LimitReader(lock.File, 1<<10))
	err = fsx.Decode(data, formatVersion, &counter)
	next := max(counter.Last, floor) + 1
	if !errors.Is(err, fsx.ErrNewer) {
		overwrite(lock.File, fmt.Appendf(nil, "{\"version\":%d,\"last\":%d}\n", formatVersion, next))
	}
	return next
}

// overwrite is best effort: a lost count only makes the stores' own numbers decide.
func overwrite(f *os.File, data []byte) {
	if _, err := f.WriteAt(data, 0); err == nil {
		_ = f.Truncate(int64(len(data)))
	}
}
