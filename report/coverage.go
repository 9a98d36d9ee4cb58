package report

import (
	"cmp"
	"path"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// Coverage says what a report on leftovers has looked at.
type Coverage struct {
	// Repos is the main directory of each repository. The places that they share are always looked at.
	Repos []string `json:"repos"`
	// Machine says that the repositories were searched for, and Gaps where there may be more.
	Machine bool     `json:"machine"`
	Gaps    []string `json:"gaps,omitempty"`
	// OtherKinds is the kinds that can be reaped, and were left out.
	OtherKinds []string `json:"other_kinds,omitempty"`
	// Some says that only some items were asked about.
	Some bool `json:"some,omitempty"`
	// Command starts a command that works on the same repositories.
	Command string `json:"-"`
}

// Whole reports whether nothing was left out.
func (c *Coverage) Whole() bool { return c.Machine && !c.Some && len(c.Gaps)+len(c.OtherKinds) == 0 }

// Sum is what the items of one agent or one repository take. No byte is in two sums of a list.
type Sum struct {
	// Name is empty for the items of none.
	Name   string `json:"name"`
	Items  int    `json:"items"`
	Disk   int64  `json:"disk_bytes"`
	Memory int64  `json:"memory_bytes"`
	// DeadDisk and DeadMemory are the part that can go now.
	DeadDisk   int64 `json:"dead_disk_bytes"`
	DeadMemory int64 `json:"dead_memory_bytes"`
}

// command starts the hints of the report as a whole.
func (r *Report) command() string {
	if r.Coverage == nil {
		return "janitor"
	}
	return human.Escape(cmp.Or(r.Coverage.Command, "janitor"))
}

// covered names what was looked at, to follow "in".
func (r *Report) covered() string {
	c := r.Coverage
	if c == nil {
		return human.Escape(strings.Join(r.Kinds, ", "))
	}
	where := "no repository"
	if n := len(c.Repos); n == 1 {
		where = "the repository " + path.Base(c.Repos[0])
	} else if n > 1 {
		where = human.Count(n, "repository")
	}
	switch {
	case c.Some:
		where = "the named items"
	case len(c.OtherKinds) > 0:
		where = strings.Join(r.Kinds, ", ") + "; " + where
	default:
		where = "every kind; " + where
	}
	return human.Escape(where)
}

// coverage is a sentence or two on what was looked at, and on the way to the rest.
func (r *Report) coverage() []string {
	c := r.Coverage
	if c == nil {
		return nil
	}
	said := []string{"Covered: " + r.covered() + "."}
	for _, gap := range c.Gaps {
		said = append(said, "Not covered: "+human.Escape(gap)+".")
	}
	if !c.Machine {
		said = append(said, "The whole machine: janitor status")
	}
	return said
}
