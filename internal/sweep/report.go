package sweep

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// Audit reports the plan's items; with all, the live and foreign ones too.
func (p *Plan) Audit(all bool) *report.Report {
	return p.report(all, func(_ *scan, it *kind.Item) report.Finding { return it.Finding })
}

// DryRun reports what applying the plan would do.
func (p *Plan) DryRun() *report.Report { return p.report(false, (*scan).foreseen) }

// foreseen is an item's finding in a dry run.
func (s *scan) foreseen(it *kind.Item) report.Finding {
	f := it.Finding
	if f.Action = report.Kept; s.reapable(it) {
		f.Action = report.WouldReap
	}
	return f
}

// done is an item's finding after a sweep.
func (*scan) done(it *kind.Item) report.Finding {
	f := it.Finding
	f.Action, f.Verdict = actionOf(it), verdictOf(it)
	f.Reason = cmp.Or(it.Outcome().Reason, f.Reason)
	if f.Verdict != it.Verdict {
		f.Severity, f.Effort, f.Fix = report.Info, report.Trivial, "nothing to do"
	}
	return f
}

func actionOf(it *kind.Item) report.Action {
	switch it.State() {
	case kind.Removed, kind.AlreadyGone:
		return report.Reaped
	case kind.Failed:
		return report.Failed
	}
	return report.Kept
}

// verdictOf calls an item live that was found changed at the last moment.
func verdictOf(it *kind.Item) report.Verdict {
	if it.Is(kind.Spared) && it.Outcome().Reason != "" {
		return report.Live
	}
	return it.Verdict
}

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

func (p *Plan) report(all bool, finding func(*scan, *kind.Item) report.Finding) *report.Report {
	shown := func(s *scan, it *kind.Item) bool {
		return all || !it.Pending() || s.named[it.Target] || it.Severity != report.Info || it.Verdict != report.Live && it.Verdict != report.Foreign
	}
	count := 0
	for _, s := range p.scans {
		for i := range s.items {
			if shown(s, &s.items[i]) {
				count++
			}
		}
	}
	makeRoom(count)
	r := p.Outline()
	r.Findings = make([]report.Finding, 0, count)
	for _, s := range p.scans {
		for i := range s.items {
			if it := &s.items[i]; shown(s, it) {
				r.Findings = append(r.Findings, finding(s, it))
			}
		}
	}
	makeRoom(count) // An audit is done with the items.
	r.Prioritize()
	return r
}

// Outline is the plan's report without its findings.
func (p *Plan) Outline() *report.Report {
	r := &report.Report{
		Errors: []report.Error{}, Totals: []report.Total{},
		Kinds: p.kinds.Names(), About: p.about(), Coverage: p.coverage(), LastGoodSweep: p.lastGoodSweep(),
	}
	for _, err := range p.env.Broken {
		r.Errors = append(r.Errors, report.Error{Kind: "repository", Message: err.Error()})
	}
	for _, s := range p.scans {
		for i := range s.items {
			tally(r, &s.items[i])
		}
		r.Errors = append(r.Errors, s.errors()...)
	}
	r.Errors = distinct(r.Errors)
	slices.SortFunc(r.Totals, func(a, b report.Total) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Verdict, b.Verdict))
	})
	return r
}

func tally(r *report.Report, it *kind.Item) {
	verdict := verdictOf(it)
	if verdict == "" {
		return
	}
	i := slices.IndexFunc(r.Totals, func(t report.Total) bool { return t.Kind == it.Kind && t.Verdict == verdict })
	if i < 0 {
		i, r.Totals = len(r.Totals), append(r.Totals, report.Total{Kind: it.Kind, Verdict: verdict})
	}
	t := &r.Totals[i]
	t.Count++
	t.Bytes += it.Size
	if actionOf(it) == report.Reaped {
		t.Reaped++
		t.ReapedBytes += it.Size
	}
}

// maxErrors bounds the errors that one scan's items add; the findings have every one.
const maxErrors = 5

// errors says what the scan could not read or do, with like troubles said once.
func (s *scan) errors() []report.Error {
	var errs []report.Error
	add := func(message string) { errs = append(errs, report.Error{Kind: s.kind.Name, Message: message}) }
	if joined, ok := s.err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			add(err.Error())
		}
	} else if s.err != nil {
		add(s.err.Error())
	}
	var first []report.Finding
	counts := map[string]int{}
	for i := range s.items {
		if it := &s.items[i]; it.Is(kind.Failed) || verdictOf(it) == report.Unknown && s.err == nil {
			f := s.done(it)
			if counts[f.Reason]++; counts[f.Reason] == 1 {
				first = append(first, f)
			}
		}
	}
	for i, f := range first {
		switch n := counts[f.Reason]; {
		case i == maxErrors:
			add(fmt.Sprintf("and %d more; the findings name each", len(first)-i))
			return errs
		case f.Action != report.Failed:
			add(f.Reason)
		case n == 1:
			add("cannot reap " + f.Target + ": " + f.Reason)
		default:
			add("cannot reap " + human.Count(n, "item") + ": " + f.Reason)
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
func effectOf(env *kind.Env, parts []*part) *report.Effect {
	var (
		e                report.Effect
		removed, forever bool
	)
	for _, pt := range parts {
		for _, it := range pt.items {
			if !it.Is(kind.Removed) {
				continue
			}
			memory := env.Kinds.Named(it.Kind).About.Memory
			if removed, e.Trash = true, e.Trash+it.Outcome().Trashed; memory {
				e.Memory += it.Size
			} else {
				e.Disk += it.Outcome().Freed
			}
			if (memory || it.Remover.Final != "") && !slices.Contains(e.Final, it.Kind) {
				e.Final = append(e.Final, it.Kind)
			}
		}
		expires := time.Now().Add(pt.settings(env).TTL.Duration).Truncate(time.Second)
		if forever = forever || pt.forever; pt.restorable && (e.Expires.IsZero() || expires.Before(e.Expires)) {
			e.Expires = expires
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
