package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// Audit reports the plan's items; with all, the live and foreign ones too.
func (p *Plan) Audit(all bool) *report.Report {
	return p.report(all, func(*scan, *kind.Item) report.Action { return "" })
}

// DryRun reports what applying the plan would do.
func (p *Plan) DryRun() *report.Report {
	return p.report(false, func(s *scan, it *kind.Item) report.Action {
		if s.reapable(it) {
			return report.WouldReap
		}
		return report.Kept
	})
}

func (p *Plan) report(all bool, action func(*scan, *kind.Item) report.Action) *report.Report {
	shown := func(it *kind.Item) bool {
		return all || it.Action != "" || it.Severity != report.Info || it.Verdict != report.Live && it.Verdict != report.Foreign
	}
	type source struct {
		scan *scan
		item *kind.Item
	}
	var listed []source
	r := &report.Report{
		Errors: []report.Error{}, Totals: []report.Total{},
		Kinds: leftovers.Names(p.kinds), LastGoodSweep: p.lastGoodSweep(),
	}
	for _, err := range p.env.Broken {
		r.Errors = append(r.Errors, report.Error{Kind: "repository", Message: err.Error()})
	}
	for _, s := range p.scans {
		for i := range s.items {
			it := &s.items[i]
			tally(r, it)
			if shown(it) {
				listed = append(listed, source{s, it})
			}
		}
		r.Errors = append(r.Errors, s.errors()...)
	}
	r.Findings = make([]report.Finding, len(listed))
	parallel.Batches(len(listed), func(i int) {
		r.Findings[i] = listed[i].item.Finding
		r.Findings[i].Action = action(listed[i].scan, listed[i].item)
	})
	r.Errors = distinct(r.Errors)
	slices.SortFunc(r.Totals, func(a, b report.Total) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Verdict, b.Verdict))
	})
	r.Prioritize()
	return r
}

func tally(r *report.Report, it *kind.Item) {
	if it.Verdict == "" {
		return
	}
	i := slices.IndexFunc(r.Totals, func(t report.Total) bool { return t.Kind == it.Kind && t.Verdict == it.Verdict })
	if i < 0 {
		i, r.Totals = len(r.Totals), append(r.Totals, report.Total{Kind: it.Kind, Verdict: it.Verdict})
	}
	t := &r.Totals[i]
	t.Count++
	t.Bytes += it.Size
	if it.Action == report.Reaped {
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
	var first []*kind.Item
	counts := map[string]int{}
	for i := range s.items {
		if it := &s.items[i]; it.Action == report.Failed || it.Verdict == report.Unknown && s.err == nil {
			if counts[it.Reason]++; counts[it.Reason] == 1 {
				first = append(first, it)
			}
		}
	}
	for i, it := range first {
		switch n := counts[it.Reason]; {
		case i == maxErrors:
			add(fmt.Sprintf("and %d more; the findings name each", len(first)-i))
			return errs
		case it.Action != report.Failed:
			add(it.Reason)
		case n == 1:
			add("cannot reap " + it.Target + ": " + it.Reason)
		default:
			add("cannot reap " + human.Count(n, "item") + ": " + it.Reason)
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
