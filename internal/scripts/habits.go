package scripts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/report"
)

// habitFiles is how many files may each show a serious fault of one form, before it is shown once for all of them.
const habitFiles = 5

// idsDetail names the detail that lists the ID of each place of a habit, for baselines.
const idsDetail = "ids"

// habit is what like findings share.
type habit struct {
	rule, form string
	severity   report.Severity
}

// habits holds the findings of each habit, in source order.
type habits map[habit][]report.Finding

// add takes a finding, and the form of its fault, which is "" for one that is like no other.
func (h habits) add(f report.Finding, form string) {
	if form == "" {
		form = f.ID
	}
	key := habit{f.Rule, form, f.Severity}
	h[key] = append(h[key], f)
}

// fold returns one finding for each habit, or for each file of a serious one, in no order.
func (h habits) fold() (findings []report.Finding) {
	for key, like := range h {
		groups := byFile(like)
		if len(groups) > habitFiles || !key.severity.AtLeast(report.Medium) {
			groups = [][]report.Finding{like}
		}
		for _, group := range groups {
			findings = append(findings, merge(group))
		}
	}
	return findings
}

func byFile(like []report.Finding) (groups [][]report.Finding) {
	for len(like) > 0 {
		end := slices.IndexFunc(like, func(f report.Finding) bool { return f.Target != like[0].Target })
		if end < 0 {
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
