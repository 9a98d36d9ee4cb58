package scripts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/report"
)

// idsDetail names the detail that lists the ID of each place of a habit, for baselines.
const idsDetail = "ids"

// habit is what like findings share.
type habit struct {
	rule *rule.Rule
	// form and fix are the same at each place, so that a row's advice holds for all of them.
	form, fix string
	severity  report.Severity
	aside     bool
}

// habits holds the findings of each habit, in source order.
type habits map[habit][]report.Finding

// add takes a finding of a fault. One in a test, an example or an archive becomes info.
func (h habits) add(f report.Finding, fault rule.Fault, aside bool) {
	if aside {
		f.Severity, f.Reason = report.Info, asideLead+f.Reason
	}
	key := habit{fault.Rule, cmp.Or(fault.Habit, f.ID), f.Fix, f.Severity, aside}
	h[key] = append(h[key], f)
}

// row is a finding of the report. It is number turn among the rows of its habit.
type row struct {
	habit
	turn    int
	finding *report.Finding
}

// fold returns a finding for each habit, or for each of the first few files of one that is high or medium and no idiom.
// The most severe come first. Habits that rank alike take turns, so that one in many files hides no other.
// The files that are in use lead, within a habit and among rows that rank alike.
func (h habits) fold(order []*rule.Rule, inUse func(file string) bool) (findings []report.Finding) {
	var rows []row
	for key, like := range h {
		slices.SortStableFunc(like, func(a, b report.Finding) int { return trueFirst(inUse(a.Target), inUse(b.Target)) })
		groups := [][]report.Finding{like}
		if key.severity.AtLeast(report.Medium) && !key.rule.Idiom {
			groups = byFile(like)
		}
		for turn, group := range groups {
			rows = append(rows, row{key, turn, new(merge(group))})
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(
			trueFirst(!a.aside, !b.aside), trueFirst(a.severity.AtLeast(b.severity), b.severity.AtLeast(a.severity)),
			a.turn-b.turn, trueFirst(inUse(a.finding.Target), inUse(b.finding.Target)),
			slices.Index(order, a.rule)-slices.Index(order, b.rule),
			strings.Compare(a.finding.Target, b.finding.Target), a.finding.Line-b.finding.Line, strings.Compare(a.finding.ID, b.finding.ID))
	})
	for _, r := range rows {
		findings = append(findings, *r.finding)
	}
	return findings
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// mostRows keeps a habit from filling the top of a report, where nothing less severe takes turns with it.
const mostRows = 3

// byFile leaves in its last group the findings of all the remaining files.
func byFile(like []report.Finding) (groups [][]report.Finding) {
	for len(like) > 0 {
		end := slices.IndexFunc(like, func(f report.Finding) bool { return f.Target != like[0].Target })
		if end < 0 || len(groups) == mostRows-1 {
			end = len(like)
		}
		groups, like = append(groups, like[:end]), like[end:]
	}
	return groups
}

// merge shows like findings at the first place. The details keep each reason that differs from its own.
func merge(like []report.Finding) report.Finding {
	first := like[0]
	if len(like) == 1 {
		return first
	}
	first.Details = map[string]string{}
	ids := make([]string, len(like))
	for i, f := range like {
		ids[i] = f.ID
		first.Source.Places = append(first.Source.Places, report.Place{Target: f.Target, Line: f.Line})
		if f.Reason != first.Reason {
			first.Details[fmt.Sprintf("%s:%d", f.Target, f.Line)] = f.Reason
		}
	}
	first.Details[idsDetail] = strings.Join(ids, " ")
	first.Reason += fmt.Sprintf(" (%d places)", len(like)) + elsewhere(first.Source.Places[1:])
	return first
}
