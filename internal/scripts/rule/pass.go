package rule

import (
	"cmp"
	"fmt"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// Site is a range of lines in a file.
type Site struct {
	Path      string
	Line, End int
	// Func names the function around it, which tells like lines apart.
	Func string
}

// Fault is one finding of a rule.
type Fault struct {
	Rule *Rule
	// Severity is one of the rule's two.
	Severity report.Severity
	// Sites has one element, or all the places of something repeated.
	Sites  []Site
	Reason string
	// Fix, if set, is more exact than the rule's.
	Fix string
	// Key identifies something repeated, wherever its copies are.
	Key string
	// Habit is the same for the faults of a rule that differ only in their particulars.
	Habit string
}

// Mild marks the fault as its rule's milder form, if that has one.
func (f *Fault) Mild() *Fault {
	f.Severity = cmp.Or(f.Rule.Milder, f.Rule.Severity)
	return f
}

// MildIf is Mild, on a condition.
func (f *Fault) MildIf(mild bool) *Fault {
	if mild {
		f.Mild()
	}
	return f
}

// Result is what the rules have to say.
type Result struct {
	Faults []Fault
	// Fine lists the sleeps that need no change.
	Fine []Fault
}

// Pass is where one rule reports.
type Pass struct {
	*Result
	Rule *Rule
	// Cache is set while a file is checked.
	*facts.Cache
	// Aside is set once all have been. It reports whether a place is in a test, an example or an archive.
	Aside func(Site) bool
}

// Report adds a fault. Those with the same format are one habit.
func (p *Pass) Report(at Site, format string, args ...any) *Fault {
	p.Faults = append(p.Faults, Fault{
		Rule: p.Rule, Severity: p.Rule.Severity, Sites: []Site{at}, Reason: fmt.Sprintf(format, args...), Habit: format,
	})
	return &p.Faults[len(p.Faults)-1]
}

// Repeated adds one fault for all the copies of something.
func (p *Pass) Repeated(key string, sites []Site, reason string) {
	p.Faults = append(p.Faults, Fault{Rule: p.Rule, Severity: p.Rule.Severity, Sites: sites, Reason: reason, Key: key})
}

// Approve notes a sleep that needs no change.
func (p *Pass) Approve(at Site, reason string) {
	p.Fine = append(p.Fine, Fault{Rule: p.Rule, Sites: []Site{at}, Reason: reason})
}

// SiteOf returns the lines of a statement.
func SiteOf(s *shell.Stmt) Site { return LinesOf(s, s.Line, s.EndLine()) }

// LinesOf returns other lines of the file and the function that hold a statement.
func LinesOf(s *shell.Stmt, line, end int) Site {
	return Site{Path: s.Script.File.Path, Line: line, End: max(line, end), Func: s.Func.Declares()}
}
