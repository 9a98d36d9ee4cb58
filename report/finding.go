// Package report holds what janitor found and renders it for people and
// programs. Of this module it imports only helpers.
package report

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
)

// Verdict says whether an item may be reaped. Only [Dead] may.
type Verdict string

// The verdicts.
const (
	Live    Verdict = "live"    // an owner is alive, or the lease has not run out
	Dead    Verdict = "dead"    // an exact known shape whose owner is gone
	Held    Verdict = "held"    // would be dead, but holds work, is locked or is kept
	Unknown Verdict = "unknown" // the evidence could not be read
	Foreign Verdict = "foreign" // near a known shape, or not ours
)

// Severity says how much a finding matters.
type Severity string

// The severities, most urgent first.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
	Info   Severity = "info"
)

var severities = []Severity{Info, Low, Medium, High}

// AtLeast reports whether s is as urgent as floor, or more.
func (s Severity) AtLeast(floor Severity) bool { return s.rank() >= floor.rank() }

func (s Severity) rank() int { return slices.Index(severities, s) }

// Effort says how much work the fix is.
type Effort string

// The efforts, least first.
const (
	Trivial Effort = "trivial"
	Small   Effort = "small"
	Sizable Effort = "medium"
	Large   Effort = "large"
)

var efforts = []Effort{Trivial, Small, Sizable, Large}

func (e Effort) rank() int { return slices.Index(efforts, e) }

// Action says what a sweep did with an item. It is empty in an audit.
type Action string

// The actions.
const (
	Reaped    Action = "reaped"
	WouldReap Action = "would-reap"
	Kept      Action = "kept"
	Failed    Action = "failed"
)

// Finding is one item or fault, with the reason it is reported.
type Finding struct {
	// ID is the same from run to run for the same finding.
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Rule string `json:"rule"`
	// Target is a full ref name, an absolute path or SERVER:SESSION. For
	// scripts and scope it is a path relative to the repository.
	Target   string   `json:"target"`
	Line     int      `json:"line,omitempty"`
	Verdict  Verdict  `json:"verdict,omitempty"`
	Severity Severity `json:"severity"`
	Effort   Effort   `json:"effort"`
	Reason   string   `json:"reason"`
	Fix      string   `json:"fix"`
	Action   Action   `json:"action,omitempty"`
	// Final says that the item was, or would be, reaped with no way back.
	Final bool `json:"final,omitempty"`
	// PartlyFinal says that it can come back, but for what its reason names.
	PartlyFinal bool `json:"partly_final,omitempty"`
	// Repo is the common git dir of the repository that the item belongs to.
	Repo string `json:"repo,omitempty"`
	// Run is the key of the run that the item belongs to.
	Run   string `json:"run,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Agent is the one that left the item, and Session the id of its conversation.
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	// Size is in bytes: of disk, or of memory if its kind's [About] says so.
	Size int64 `json:"size,omitempty"`
	// Age is the number of seconds since the last sign of life.
	Age int64 `json:"age_seconds,omitempty"`
	// Details holds further evidence, under names that depend on the kind.
	Details map[string]string `json:"details,omitempty"`
	// Source is set for findings in scripts.
	Source *Source `json:"source,omitempty"`
}

// Source describes a finding in a script.
type Source struct {
	// Area is inefficiency, duplication, portability or robustness.
	Area    string `json:"area"`
	Excerpt string `json:"excerpt"`
	Impact  string `json:"impact"`
	// Places lists every occurrence of a finding that has several.
	Places []Place `json:"places,omitempty"`
}

// Place is a line in a file.
type Place struct {
	Target string `json:"target"`
	Line   int    `json:"line"`
}

// identify derives an ID from what the finding is about, so that it outlasts
// changes of verdict, age and size.
func (f *Finding) identify() {
	if f.ID != "" {
		return
	}
	b := make([]byte, 0, 256)
	for _, part := range [...]string{f.Repo, f.Kind, f.Rule, f.Target, strconv.Itoa(f.Line)} {
		b = append(append(b, part...), 0)
	}
	sum := sha256.Sum256(b)
	f.ID = hex.EncodeToString(sum[:8])
}
