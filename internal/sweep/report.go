package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// Audit reports the plan's items; with all, the live and foreign ones too.
func (p *Plan) Audit(all bool) *report.Report { return p.report(all, reporter.found) }

// DryRun reports what applying the plan would do.
func (p *Plan) DryRun() *report.Report { return p.report(false, reporter.foreseen) }

const method = "An item is dead only if it has an exact known shape, and its owner is gone or its lease has run out. " +
	"A held item has unsaved work, a lock or a hold. An unknown one could not be judged. Only dead items are reaped."

func (p *Plan) about() map[string]report.About {
	all := make(map[string]report.About, len(p.kinds))
	for _, k := range p.kinds {
		about := k.About
		if k.Reapable() {
			about.Method = cmp.Or(about.Method, method)
		}
		all[k.Name] = about
	}
	return all
}

// makeRoom collects garbage around a huge report, whose findings beside the items are the peak of a command's memory.
func makeRoom(findings int) {
	if findings >= 50_000 {
		debug.FreeOSMemory()
	}
}

func (p *Plan) report(all bool, finding func(reporter, *plan.Node) report.Finding) *report.Report {
	shown := func(n *plan.Node) bool {
		quiet := (n.Verdict == report.Live || n.Verdict == report.Foreign) && cmp.Or(n.Severity, report.Info) == report.Info
		return all || !quiet || !n.Pending() || p.policy.Named[n.Key()]
	}
	count := 0
	for n := range p.Wanted {
		if shown(n) {
			count++
		}
	}
	makeRoom(count)
	r, by := p.Outline(), p.reporter()
	r.Findings = make([]report.Finding, 0, count)
	for n := range p.Wanted {
		if shown(n) {
			r.Findings = append(r.Findings, finding(by, n))
		}
	}
	makeRoom(count) // An audit is done with the items.
	r.Prioritize()
	return r
}

// Outline is the plan's report without its findings.
func (p *Plan) Outline() *report.Report {
	r := &report.Report{
		Errors: []report.Error{}, Totals: p.Totals(),
		Kinds: p.kinds.Names(), About: p.about(), Coverage: p.coverage(), LastGoodSweep: p.lastGoodSweep(),
	}
	for _, err := range p.env.Broken {
		r.Errors = append(r.Errors, report.Error{Kind: "repository", Message: err.Error()})
	}
	for s, nodes := range p.scanned {
		r.Errors = append(r.Errors, s.errors(nodes)...)
	}
	r.Errors = distinct(r.Errors)
	return r
}

// maxErrors bounds the errors that one scan's items add; the findings have every one.
const maxErrors = 5

// errors says what the scan could not read or do, with like troubles said once.
func (s *scan) errors(nodes []plan.Node) []report.Error {
	var errs []report.Error
	add := func(message string) { errs = append(errs, report.Error{Kind: s.kind.Name, Message: message}) }
	failure := s.err
	if s.only != nil {
		failure = nil // The named items have what bears on them.
	}
	if joined, ok := failure.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			add(err.Error())
		}
	} else if failure != nil {
		add(failure.Error())
	}
	var first []*plan.Node
	counts := map[string]int{}
	reasonOf := func(n *plan.Node) string { return cmp.Or(n.Outcome().Reason, n.Reason) }
	for i := range nodes {
		if n := &nodes[i]; n.Wanted && (n.Is(kind.Failed) || n.Settled() == report.Unknown && failure == nil) {
			counts[reasonOf(n)]++
			if counts[reasonOf(n)] == 1 {
				first = append(first, n)
			}
		}
	}
	for i, n := range first {
		switch reason := reasonOf(n); {
		case i == maxErrors:
			add(fmt.Sprintf("and %d more; the findings name each", len(first)-i))
			return errs
		case !n.Is(kind.Failed):
			add(reason)
		case counts[reason] == 1:
			add("cannot reap " + n.Target + ": " + reason)
		default:
			add("cannot reap " + human.Count(counts[reason], "item") + ": " + reason)
		}
	}
	return errs
}

func distinct(errs []report.Error) []report.Error {
	seen := map[report.Error]bool{}
	return slices.DeleteFunc(errs, func(e report.Error) bool {
		again := seen[e]
		seen[e] = true
		return again
	})
}

// lastGoodSweep is that of the selected repository that has waited longest.
func (p *Plan) lastGoodSweep() time.Time {
	if len(p.env.Repos) == 0 {
		return p.env.User.Stamped(store.LastGoodSweep)
	}
	times := make([]time.Time, len(p.env.Repos))
	for i, repo := range p.env.Repos {
		times[i] = repo.Store().Stamped(store.LastGoodSweep)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// effectOf sums up the outcomes. It is nil if nothing was removed.
func effectOf(ctx context.Context, env *kind.Env, parts []*part) *report.Effect {
	var (
		e                report.Effect
		removed, forever bool
	)
	expiry := sync.OnceValue(func() expiry { return expiryIn(ctx, env) })
	for _, pt := range parts {
		for _, n := range pt.nodes {
			if !n.Is(kind.Removed) {
				continue
			}
			removed = true
			e.Disk += n.Outcome().Freed
			e.Trash += n.Outcome().Trashed
			e.Memory += n.Share.Memory
			if n.Final() && !slices.Contains(e.Final, n.Kind.Name) {
				e.Final = append(e.Final, n.Kind.Name)
			}
			if n.PartlyFinal() && !slices.Contains(e.Final, n.Loses) {
				e.Final = append(e.Final, n.Loses)
			}
		}
		if !pt.restorable {
			continue
		}
		forever = forever || pt.header.Forever
		if at := expiry().of(pt, pt.header).Truncate(time.Second); e.Expires.IsZero() || at.Before(e.Expires) {
			e.Expires = at
		}
	}
	if forever {
		e.Expires = time.Time{}
	}
	if !removed {
		return nil
	}
	return &e
}
