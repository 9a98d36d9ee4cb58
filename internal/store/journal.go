package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// The journal is one file for each sweep that can still be undone: a header
// line, a line for each entry, and then any lines that settle entries. A sweep
// reads no other sweep's entries, so a long history costs it nothing.

// Header describes one store's part of a sweep.
type Header struct {
	Version int       `json:"version"`
	Sweep   int       `json:"sweep"`
	Time    time.Time `json:"time"`
	// Repos is the common git dirs of the repositories that the sweep covered.
	Repos []Text `json:"repos,omitempty"`
	// Parts is those of them in which it had something to take.
	Parts []Text `json:"parts,omitempty"`
	// Count is the number of entries, by which a damaged journal is known.
	Count int `json:"count,omitempty"`
	// Summed says that each further line has a checksum.
	Summed bool `json:"summed,omitempty"`
	// Forever says that the trash holds someone's work, and never expires.
	Forever bool `json:"forever,omitempty"`
	// Final says that no entry can come back, so that a plain undo passes over the sweep.
	Final bool `json:"final,omitempty"`
	// Anywhere says that the sweep was not of the repository at hand, so that
	// it is in view, and is undone whole, from any directory.
	Anywhere bool `json:"anywhere,omitempty"`
}

// Entry is one item, recorded before it is removed.
type Entry struct {
	// Slot numbers the entries from 1, and names the item's place in the trash.
	Slot   int    `json:"slot"`
	Kind   string `json:"kind"`
	Rule   string `json:"rule,omitempty"`
	Via    string `json:"via"`
	Target Text   `json:"target"`
	Run    string `json:"run,omitempty"`
	OID    string `json:"oid,omitempty"`
	Size   int64  `json:"size,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Unleased asks undo for a hold, as the item has no lease of its own to renew.
	Unleased bool `json:"unleased,omitempty"`
	// Final says that it cannot come back.
	Final bool `json:"final,omitempty"`
	// Partly says that it can come back, but for what its reason names.
	Partly bool `json:"partly_final,omitempty"`
	// Data is the remover's own.
	Data json.RawMessage `json:"data,omitempty"`
}

// Settlement says what became of entries.
type Settlement struct {
	// Finished says that the sweep came to its end, and removed each entry that is neither spared nor failed.
	Finished bool `json:"finished,omitempty"`
	// Dropping says that the deletion of the trash has begun.
	Dropping bool `json:"dropping,omitempty"`
	// Spared entries were not removed after all, and Failed ones perhaps in part.
	Spared   []int `json:"spared,omitempty"`
	Failed   []int `json:"failed,omitempty"`
	Restored []int `json:"restored,omitempty"`
	// Dropped entries have left the trash early, or have begun to.
	Dropped []int `json:"dropped,omitempty"`
}

// Journal is one store's part of a sweep, as read back.
type Journal struct {
	Header
	// Entries is what was, or may have been, removed.
	Entries []Entry
	// Restored is the slots that an undo has already brought back.
	Restored map[int]bool
	// Dropped is the slots that have left the trash early.
	Dropped map[int]bool
	// Lost counts the entries that could not be read.
	Lost int
	// Dropping says that a part of the trash may have been deleted for good.
	Dropping bool

	finished bool
	failed   map[int]bool
}

// Finished reports whether the sweep is known to have come to its end.
func (j Journal) Finished() bool { return j.finished }

// Removed reports whether an entry is known to have been removed. After a kill, none is.
func (j Journal) Removed(slot int) bool { return j.finished && !j.failed[slot] }

func (s Store) journalPath(sweep int) string { return s.Path("journal", strconv.Itoa(sweep)+".jsonl") }

// TrashDir is where the files of a sweep lie.
func (s Store) TrashDir(sweep int) string { return s.Path("trash", strconv.Itoa(sweep)) }

// Record makes a sweep's entries durable, and makes its trash directory.
// The caller has the sweep lock, and removes nothing unless this succeeds.
func (s Store) Record(h Header, count int, entry func(i int) (Entry, error)) error {
	if err := errors.Join(s.Ensure("journal"), s.Ensure("trash")); err != nil {
		return err
	}
	s.dropTorn()
	h.Version, h.Count, h.Summed = formatVersion, count, true
	err := fsx.Replace(s.journalPath(h.Sweep), 0o644, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, 64<<10)
		err := json.NewEncoder(w).Encode(h)
		for i := 0; i < count && err == nil; i++ {
			var e Entry
			if e, err = entry(i); err == nil {
				err = writeEntry(w, e)
			}
		}
		if err != nil {
			return err
		}
		return w.Flush()
	})
	if err != nil {
		return err
	}
	if err := os.Mkdir(s.TrashDir(h.Sweep), 0o700); err != nil {
		return errors.Join(err, fsx.Unlink(s.journalPath(h.Sweep)))
	}
	return nil
}

func writeEntry(w io.Writer, e Entry) error {
	line, err := summed(e)
	if len(line) > maxLine {
		return fmt.Errorf("the entry of %s is over the limit of %s", e.Target, human.Size(maxLine))
	} else if err == nil {
		_, err = w.Write(line)
	}
	return err
}

// dropTorn removes journals that a killed sweep never finished writing, and so never acted on.
func (s Store) dropTorn() {
	names, _ := fsx.Names(s.Path("journal"))
	for _, name := range names {
		if strings.HasSuffix(name, ".tmp") {
			_ = fsx.Unlink(s.Path("journal", name))
		}
	}
}

// Settle notes what became of entries. If the note is lost, undo finds that out by looking.
func (s Store) Settle(sweep int, note Settlement) error {
	if !note.Finished && !note.Dropping && len(note.Spared)+len(note.Restored)+len(note.Dropped) == 0 {
		return nil
	}
	line, err := summed(note)
	if err != nil {
		return err
	}
	f, _, err := fsx.OpenRegular(s.journalPath(sweep), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	// The first line end closes a line that an earlier write may have torn.
	_, err = fmt.Fprintf(f, "\n%s", line)
	return errors.Join(err, f.Close())
}

// Open lists the sweeps that have a journal, oldest first.
func (s Store) Open() ([]int, error) { return s.numbers("journal", ".jsonl") }

func (s Store) numbers(dir, suffix string) ([]int, error) {
	names, err := fsx.Names(s.Path(dir))
	var sweeps []int
	for _, name := range names {
		if n, err := strconv.Atoi(strings.TrimSuffix(name, suffix)); err == nil && n > 0 && name == strconv.Itoa(n)+suffix {
			sweeps = append(sweeps, n)
		}
	}
	slices.Sort(sweeps)
	return sweeps, err
}

// ErrNotMine marks a sweep that another user of a shared repository made.
var ErrNotMine = errors.New("another user made this sweep, and only they can undo it")

// Header reads only the first line of a journal.
func (s Store) Header(sweep int) (Header, error) {
	j, err := s.read(sweep, false)
	return j.Header, err
}

// Journal reads a whole journal.
func (s Store) Journal(sweep int) (Journal, error) { return s.read(sweep, true) }

func (s Store) read(sweep int, whole bool) (Journal, error) {
	f, info, err := fsx.OpenRegular(s.journalPath(sweep), os.O_RDONLY)
	if err != nil {
		return Journal{}, err
	}
	defer f.Close()
	if !info.Mine() {
		return Journal{}, ErrNotMine
	}
	j, err := parseJournal(f, whole)
	if err != nil {
		return Journal{}, fmt.Errorf("%s: %w", f.Name(), err)
	}
	j.Sweep = sweep
	return j, nil
}

// maxLine bounds a line, far above a settlement of a million entries.
const maxLine = 64 << 20

func parseJournal(r io.Reader, whole bool) (Journal, error) {
	j := Journal{Restored: map[int]bool{}, Dropped: map[int]bool{}, failed: map[int]bool{}}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	if lines.Scan(); lines.Err() != nil {
		return j, lineError(lines.Err())
	}
	if err := fsx.Decode(lines.Bytes(), formatVersion, &j.Header); err != nil || !whole {
		return j, err
	}
	spared := map[int]bool{}
	for lines.Scan() {
		var either struct {
			Entry
			Settlement
		}
		switch {
		case j.Summed && !sumHolds(lines.Bytes()), json.Unmarshal(lines.Bytes(), &either) != nil: // Blank or damaged; the count tells if it mattered.
		case either.Slot > 0:
			j.Entries = append(j.Entries, either.Entry)
		default:
			j.finished, j.Dropping = j.finished || either.Finished, j.Dropping || either.Dropping
			for _, slot := range either.Failed {
				j.failed[slot] = true
			}
			for _, slot := range either.Spared {
				spared[slot] = true
			}
			for _, slot := range either.Dropped {
				j.Dropped[slot] = true
			}
			for _, slot := range either.Restored {
				j.Restored[slot] = true
			}
		}
	}
	j.Lost = max(j.Count-len(j.Entries), 0)
	j.Entries = slices.DeleteFunc(j.Entries, func(e Entry) bool { return spared[e.Slot] })
	return j, lineError(lines.Err())
}

func lineError(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("damaged: a line is over the limit of %s", human.Size(maxLine))
	}
	return err
}
