// Package contract reads the egg contracts that plan a task's files.
// It imports only pattern and helpers.
package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scope/pattern"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// StateDir holds the orchestrator's state, and Dir the contracts.
	StateDir = ".egg-state"
	Dir      = StateDir + "/contracts/"
	// Outputs is where any role hands its results on, and Anchors where each agent has one file of notes.
	Outputs = StateDir + "/agent-outputs/"
	Anchors = StateDir + "/agent-anchors/"

	// MaxSize bounds the file, which also holds an audit log.
	MaxSize = 8 << 20
	// MaxEntries bounds the distinct files that a scope may plan.
	MaxEntries = 1000
	maxValues  = 500_000
	// maxWildcards bounds those of all phases together: each takes far more memory than its one byte.
	maxWildcards = 100_000
)

// The stages of a pipeline, in their order.
const (
	refine    = "refine"
	plan      = "plan"
	apply     = "apply"
	implement = "implement"
	pr        = "pr"
)

// The statuses of a phase that mean something here.
const (
	pending    = "pending"
	inProgress = "in_progress"
)

// Contract is a contract whose every entry is valid.
type Contract struct {
	// Stage is the pipeline's current_phase.
	Stage  string
	phases []phase
}

type document struct {
	CurrentPhase string  `json:"current_phase"`
	Phases       []phase `json:"phases"`
	Slices       []phase `json:"slices"`
}

type phase struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Tasks  []struct {
		ID    string   `json:"id"`
		Files []string `json:"files_affected"`
	} `json:"tasks"`

	entries []Entry
}

// Entry is one planned file.
type Entry struct {
	Pattern pattern.Pattern
	// Written is the entry as the task has it.
	Task, Written string
}

// Parse reads a contract. An error names the place in it.
func Parse(data []byte) (*Contract, error) {
	if len(data) > MaxSize {
		return nil, fsx.TooLarge(MaxSize, "bytes")
	}
	data = fsx.CleanText(data)
	if err := fsx.CheckJSON(data, maxValues); err != nil {
		return nil, err
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, locate(data, err)
	}
	c, key := &Contract{word(doc.CurrentPhase), doc.Phases}, "phases"
	if stages := []string{refine, plan, apply, implement, pr}; !slices.Contains(stages, c.Stage) {
		return nil, fmt.Errorf("current_phase is %.80q, and must be one of %s", doc.CurrentPhase, strings.Join(stages, ", "))
	}
	if doc.Slices != nil {
		c.phases, key = doc.Slices, "slices"
	}
	wildcards := 0
	for i := range c.phases {
		ph := &c.phases[i]
		ph.Status = word(ph.Status)
		for j, task := range ph.Tasks {
			for k, written := range task.Files {
				if wildcards += pattern.Wildcards(written); wildcards > maxWildcards {
					return nil, fsx.TooLarge(maxWildcards, "wildcards")
				}
				p, err := pattern.Planned(written)
				if err != nil {
					return nil, fmt.Errorf("%s[%d].tasks[%d].files_affected[%d] (%s) is %.80q: %w", key, i, j, k, task.ID, written, err)
				}
				ph.entries = append(ph.entries, Entry{p, task.ID, written})
			}
		}
	}
	return c, nil
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Implementing reports whether the plan is being carried out. egg often fails to
// move current_phase on, so the phases have the first word.
func (c *Contract) Implementing() bool {
	return c.Stage == implement || slices.ContainsFunc(c.phases, func(ph phase) bool {
		begun := ph.Status != "" && ph.Status != pending
		// Files are planned only after refine, so a contract that has any is past it.
		return ph.Status == inProgress || begun && c.Stage != pr || len(ph.entries) > 0 && c.Stage == refine
	})
}

func locate(data []byte, err error) error {
	var offset int64
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = e.Offset
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{reflect.Slice: "a list", reflect.Struct: "an object", reflect.String: "a string"}
		offset, err = e.Offset, fmt.Errorf("%s has a JSON %s where %s belongs", strings.TrimSpace("the contract "+e.Field), e.Value, want[e.Type.Kind()])
	}
	before := data[:max(min(int(offset), len(data))-1, 0)]
	return fmt.Errorf("line %d, column %d: %w", bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'), err)
}

// Plan returns the entries of the phases that ids lists with commas, and their
// ids in that form. With no ids it takes the phases in progress, or failing that all.
func (c *Contract) Plan(ids string) (chosen string, entries []Entry, _ error) {
	phases, err := c.choose(ids)
	if err != nil {
		return "", nil, err
	}
	distinct := map[string]bool{}
	for _, ph := range phases {
		entries = append(entries, ph.entries...)
		for _, e := range ph.entries {
			distinct[e.Written] = true
		}
	}
	if chosen = strings.Join(idsOf(phases), ","); len(distinct) > MaxEntries {
		return "", nil, fmt.Errorf("files_affected of %s has %d entries, and the limit is %d: list directories or globs", chosen, len(distinct), MaxEntries)
	}
	return chosen, entries, nil
}

func (c *Contract) choose(ids string) (chosen []phase, _ error) {
	if ids == "" {
		if chosen = slices.DeleteFunc(slices.Clone(c.phases), func(ph phase) bool { return ph.Status != inProgress }); len(chosen) == 0 {
			return c.phases, nil
		}
		return chosen, nil
	}
	// Contracts have been migrated from one name to the other.
	unified := func(id string) string { return strings.Replace(word(id), "slice-", "phase-", 1) }
	for id := range strings.SplitSeq(ids, ",") {
		i := slices.IndexFunc(c.phases, func(ph phase) bool { return unified(ph.ID) == unified(id) })
		if i < 0 {
			return nil, fmt.Errorf("there is no phase %.80q: give --phase or EGG_SLICE_ID one of %q", id, idsOf(c.phases))
		}
		chosen = append(chosen, c.phases[i])
	}
	return chosen, nil
}

func idsOf(phases []phase) []string {
	ids := make([]string, len(phases))
	for i, ph := range phases {
		ids[i] = ph.ID
	}
	return ids
}
