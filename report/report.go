package report

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
)

// Schema is the version of the JSON form of a [Report].
const Schema = 1

// Report is the result of an audit or a sweep.
type Report struct {
	Findings []Finding `json:"findings"`
	// Errors lists what could not be read or done.
	Errors []Error `json:"errors"`
	// Totals counts every item with a verdict, the live and foreign ones too,
	// whether or not Findings lists them.
	Totals []Total `json:"totals"`
	// Kinds names the kinds that were looked at.
	Kinds []string `json:"kinds"`
	// Coverage is set in a report on leftovers.
	Coverage *Coverage `json:"coverage,omitempty"`
	// ByAgent and ByRepo are set in a report on the whole machine, the biggest first.
	ByAgent []Sum `json:"by_agent,omitzero"`
	ByRepo  []Sum `json:"by_repository,omitzero"`
	// BySession leaves out what is no session's.
	BySession []Sum `json:"by_session,omitzero"`
	// Fine lists what was checked and needs nothing.
	Fine []Note `json:"fine,omitempty"`
	// Sweep is the number that undoes this sweep, or 0 if there is nothing to undo.
	Sweep int `json:"sweep,omitempty"`
	// Earlier has the other numbers, if the command took several sweeps.
	Earlier []int `json:"earlier_sweeps,omitempty"`
	// Disks is set in a report on the whole machine, and after an unattended sweep.
	Disks []Disk `json:"disks,omitempty"`
	// Room has one entry for each disk on which room was to be made.
	Room []Room `json:"room,omitempty"`
	// Effect is set if a sweep reaped something.
	Effect *Effect `json:"effect,omitempty"`
	// LastGoodSweep is when a sweep last ended without an error, if that is known.
	LastGoodSweep time.Time `json:"last_good_sweep,omitzero"`
	// Notices is what needs a person. It is nil unless the sweep was unattended.
	Notices []Notice `json:"notices,omitzero"`
	// About has, by kind, the words and facts that formats need beyond the findings.
	About map[string]About `json:"-"`
}

// About describes a kind to the formats. Any field may be left out.
type About struct {
	// Impact says what it costs to leave an item where it is.
	Impact string
	// Area is the part of a document for its findings; by default "leftovers".
	Area string
	// Method is a paragraph of Markdown on how its findings come about.
	Method string
	// Group, if set, is the word for those of its items that share a Run, which a table shows as one.
	Group string
	// Memory says that its items are running things: their sizes are of memory, and their targets no files.
	Memory bool
	// InRepo says that its targets are paths relative to the repository.
	InRepo bool
}

// Add joins another report to this one, and prioritizes the findings anew.
func (r *Report) Add(more *Report) {
	r.Findings, r.Errors = slices.Concat(r.Findings, more.Findings), slices.Concat(r.Errors, more.Errors)
	r.Totals, r.Kinds, r.Fine = slices.Concat(r.Totals, more.Totals), slices.Concat(r.Kinds, more.Kinds), slices.Concat(r.Fine, more.Fine)
	about := map[string]About{}
	maps.Copy(about, r.About)
	maps.Copy(about, more.About)
	r.About = about
	r.Prioritize()
}

// Error is one thing that could not be read or done.
type Error struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Total counts the items of one kind and verdict. Those that this sweep
// reaped are included, and counted again in Reaped.
type Total struct {
	Kind        string  `json:"kind"`
	Verdict     Verdict `json:"verdict"`
	Count       int     `json:"count"`
	Bytes       int64   `json:"bytes"`
	Reaped      int     `json:"reaped,omitempty"`
	ReapedBytes int64   `json:"reaped_bytes,omitempty"`
}

// Note is something that was checked and found fine.
type Note struct {
	Kind   string `json:"kind"`
	Rule   string `json:"rule"`
	Target string `json:"target,omitempty"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

// Prioritize gives each finding that lacks one an ID, and orders the findings
// by severity, then least effort, then greatest size.
func (r *Report) Prioritize() {
	// Findings are large, so small keys are sorted and each finding moves once.
	type key struct {
		rank, from int
		size       int64
		// lead is the first bytes in which targets can differ.
		lead uint64
	}
	all := r.Findings
	keys, shared := make([]key, len(all)), sharedPrefix(all)
	parallel.Batches(len(all), func(i int) {
		f := &all[i]
		f.identify()
		var lead [8]byte
		if shared >= 0 {
			copy(lead[:], f.Target[shared:])
		}
		keys[i] = key{f.Effort.rank() - f.Severity.rank()*(len(efforts)+1), i, f.Size, binary.BigEndian.Uint64(lead[:])}
	})
	slices.SortFunc(keys, func(a, b key) int {
		switch {
		case a.rank != b.rank:
			return cmp.Compare(a.rank, b.rank)
		case a.size != b.size:
			return cmp.Compare(b.size, a.size)
		case a.lead != b.lead:
			return cmp.Compare(a.lead, b.lead)
		}
		x, y := &all[a.from], &all[b.from]
		if c := cmp.Or(strings.Compare(x.Kind, y.Kind), strings.Compare(x.Target, y.Target)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(x.Line, y.Line), strings.Compare(x.Rule, y.Rule), strings.Compare(x.ID, y.ID))
	})
	for start := range keys {
		first, to := all[start], start
		for keys[to].from != start && keys[to].from != to {
			from := keys[to].from
			all[to], keys[to].from, to = all[from], to, from
		}
		all[to], keys[to].from = first, to
	}
}

// sharedPrefix is how many bytes all targets start with, or -1 if the findings are of several kinds.
func sharedPrefix(all []Finding) int {
	if len(all) == 0 {
		return -1
	}
	prefix := all[0].Target
	for i := range all {
		if all[i].Kind != all[0].Kind {
			return -1
		}
		for !strings.HasPrefix(all[i].Target, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return len(prefix)
}

// Reaches reports whether any finding is at least as severe as floor.
func (r *Report) Reaches(floor Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.AtLeast(floor) })
}

// Incomplete reports whether something could not be read or done.
func (r *Report) Incomplete() bool {
	return len(r.Errors) > 0 || slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Verdict == Unknown || f.Action == Failed
	})
}
