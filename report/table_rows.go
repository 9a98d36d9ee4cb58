package report

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

// rowsPerSeries is how many like findings a table shows before it counts the rest.
const rowsPerSeries = 5

func stateOf(f *Finding) string {
	if f.Action == Kept && f.Verdict != "" {
		return string(f.Verdict)
	}
	return cmp.Or(string(f.Action), string(f.Verdict))
}

// rows returns the cells of the findings to show, and the notes to go below them.
func (r *Report) rows(all bool) (rows []row, notes []string) {
	type series struct{ kind, rule, state string }
	seen := map[series]int{}
	var (
		long  []series
		shown []Finding
		minor int
	)
	for f := range r.grouped(all) {
		if f.Source != nil && f.Severity == Info && !all {
			minor++
			continue
		}
		s := series{f.Kind, f.Rule, stateOf(&f)}
		seen[s]++
		// What cannot be undone is named, however much of it there is.
		if seen[s] <= rowsPerSeries || all || (f.Final || f.PartlyFinal) && f.Action != "" {
			shown = append(shown, f)
		} else if seen[s] == rowsPerSeries+1 {
			long = append(long, s)
		}
	}
	for _, s := range long {
		what := strings.TrimSpace(s.state + " " + s.kind)
		notes = append(notes, fmt.Sprintf("... and %d more: %s (%s). --format json lists them all.", seen[s]-rowsPerSeries, what, s.rule))
	}
	sharing, marks := map[string]int{}, map[string]string{}
	for i := range shown {
		sharing[adviceOf(&shown[i])]++
	}
	for i := range shown {
		cells, advice := newRow(&shown[i]), adviceOf(&shown[i])
		// A ref's name, or a run's, says nothing of which repository has it.
		if f := &shown[i]; r.Coverage != nil && len(r.Coverage.Repos) > 1 && f.Repo != "" && !path.IsAbs(f.Target) {
			cells[colReason] = "in " + strings.TrimSuffix(f.Repo, "/.git") + ": " + cells[colReason]
		}
		if advice != "" && sharing[advice] > 1 && marks[advice] == "" {
			marks[advice] = "[" + strconv.Itoa(len(marks)+1) + "]"
			notes = append(notes, marks[advice]+" Fix: "+advice)
		}
		if mark := marks[advice]; mark != "" {
			cells[colReason] += " " + mark
		} else if advice != "" {
			cells[colReason] = strings.TrimSuffix(cells[colReason], ".") + ". Fix: " + advice
		}
		rows = append(rows, cells)
	}
	if minor > 0 {
		notes = append(notes, human.Count(minor, "info finding")+" not shown. --all lists them.")
	}
	return rows, notes
}

// grouped yields the findings, and unless all are wanted, one for those of a run that share a state.
func (r *Report) grouped(all bool) func(func(Finding) bool) {
	type group struct{ repo, run, state string }
	type sum struct {
		count     int
		size, age int64
		shown     bool
	}
	groupOf := func(f *Finding) (group, bool) {
		return group{f.Repo, f.Run, stateOf(f)}, !all && f.Run != "" && r.About[f.Kind].Group != ""
	}
	sums := map[group]sum{}
	for i := range r.Findings {
		if g, ok := groupOf(&r.Findings[i]); ok {
			s := sums[g]
			sums[g] = sum{count: s.count + 1, size: s.size + r.Findings[i].Size, age: max(s.age, r.Findings[i].Age)}
		}
	}
	return func(yield func(Finding) bool) {
		for _, f := range r.Findings {
			if g, ok := groupOf(&f); ok && sums[g].count > 1 {
				s := sums[g]
				if s.shown {
					continue
				}
				s.shown, f.Kind = true, r.About[f.Kind].Group
				sums[g], f.Rule, f.Target, f.Size, f.Age = s, f.Kind, f.Run, s.size, s.age
				f.Reason += " (" + human.Count(s.count, "item") + ")"
			}
			if !yield(f) {
				return
			}
		}
	}
}

// adviceOf is a finding's own fix. The summary gives the command for what is dead.
func adviceOf(f *Finding) string {
	if f.Verdict == Dead || f.Severity == Info && (f.Verdict == Live || f.Verdict == Foreign) {
		return ""
	}
	return f.Fix
}

func newRow(f *Finding) row {
	r := row{colSeverity: string(f.Severity), colKind: f.Kind, colState: stateOf(f), colTarget: f.Target, colReason: f.Reason}
	if f.Line > 0 {
		r[colTarget] += ":" + strconv.Itoa(f.Line)
	}
	if f.Source != nil {
		r[colKind] = f.Rule
	}
	if f.Age > 0 {
		r[colAge] = human.Duration(time.Duration(f.Age) * time.Second)
	}
	if f.Size > 0 {
		r[colSize] = human.Size(f.Size)
	}
	return r
}
