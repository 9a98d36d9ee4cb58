// Package shapes is the kind of the refs and temp files that other tools leave
// behind, as the user's config and the presets declare them.
// It imports only kind, remove, shape, owner and what lies below those.
package shapes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/report"
)

// Kind is the declared shapes.
var Kind = &kind.Kind{
	Name:        "shapes",
	Doc:         "other tools' refs and temp files: presets, and [[shapes]] in the config",
	Settings:    []config.Part{declared, presets},
	Watch:       watch,
	IdleLimit:   ttlOf,
	ScanRepo:    scanRefs,
	ScanMachine: scanFiles,
	Removers:    []*kind.Remover{remove.File, remove.Ref},
	Enabled: func(c *config.Config) bool {
		return len(presets.In(c).Reap) > 0 || slices.ContainsFunc(*declared.In(c), func(s declaration) bool { return !s.AuditOnly })
	},
}

// ttlOf is the time to live of the shape that an item is of, if that is still declared.
func ttlOf(c *config.Config, it *kind.Item) time.Duration {
	all := allShapes(c)
	if i := slices.IndexFunc(all, func(s declaration) bool { return s.Name == it.Rule }); i >= 0 {
		return all[i].TTL.Duration
	}
	return presets.In(c).TTL.Duration
}

// match is an item of some shape that is yet to be judged by its age.
type match struct {
	item kind.Item
	// since is its last sign of life, and basis says where that comes from.
	since time.Time
	basis string
}

// capGrace spares a file that a size cap would take: its writer may be between two opens.
const capGrace = time.Hour

// judge gives the matches of one shape their verdicts, unless they have one.
func judge(s declaration, matches []match, env *kind.Env) []kind.Item {
	now := env.Now
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(b.since.Compare(a.since), strings.Compare(b.item.Target, a.item.Target))
	})
	items := make([]kind.Item, len(matches))
	var rank int
	var total int64
	for i, m := range matches {
		it := &items[i]
		*it = m.item
		it.Rule = s.Name
		if s.Preset != nil {
			it.Owner.Agent = s.Preset.Name
		}
		if it.Verdict != "" {
			continue
		}
		it.SetAge(m.since, now)
		rank, total = rank+1, total+it.Cost.Disk
		age, ttl := now.Sub(m.since), s.TTL.Duration
		if s.Preset != nil && s.Preset.Marks.SessionOf(it.Target) != "" {
			ttl = env.Capped(it.Target, ttl) // Its session speaks for it.
		}
		ago := m.basis + " " + human.Duration(age) + " ago"
		switch overCap := s.MaxSize.Bytes > 0 && total > s.MaxSize.Bytes; {
		case env.Forces(it.Target):
			it.Judged(report.Dead, ago)
		case rank <= s.KeepNewest:
			it.Judged(report.Live, fmt.Sprintf("one of the newest %d; %s", s.KeepNewest, ago))
		case age >= ttl:
			it.Judged(report.Dead, ago+" (limit "+human.Duration(ttl)+")")
		case overCap && age >= capGrace:
			it.Judged(report.Dead, "with the newer ones it is over the cap of "+human.Size(s.MaxSize.Bytes)+"; "+ago)
		default:
			it.Judged(report.Live, ago)
			it.SetDue(m.since.Add(ttl))
		}
		// A preset is off only for want of a word from the user, and --force is one.
		auditOnly := s.AuditOnly && (s.Preset == nil || !env.Forces(it.Target))
		if auditOnly {
			it.Remover = nil
		}
		if auditOnly && it.Verdict == report.Dead {
			it.Severity, it.Fix = report.Low, kind.Advice("take audit_only off the shape in your config")
			if s.Preset != nil {
				it.Fix = kind.Advice(fmt.Sprintf("add %q to presets.reap in your config", s.Name))
			}
		}
	}
	return items
}

// collection holds each target once, however many shapes it fits.
type collection struct {
	items []kind.Item
	index map[string]int
}

// add takes the items of one shape. Among the user's shapes the one that keeps
// an item wins; a preset comes last and has no say in what the user has declared.
func (c *collection) add(s declaration, items []kind.Item) {
	if c.index == nil {
		c.index = map[string]int{}
	}
	for _, it := range items {
		switch at, again := c.index[it.Target]; {
		case !again:
			c.index[it.Target], c.items = len(c.items), append(c.items, it)
		case s.Preset == nil && c.items[at].Verdict == report.Dead && (it.Verdict != report.Dead || it.Remover == nil):
			c.items[at] = it
		}
	}
}

func (c *collection) dead() (items []*kind.Item) {
	for i := range c.items {
		if c.items[i].Verdict == report.Dead {
			items = append(items, &c.items[i])
		}
	}
	return items
}
