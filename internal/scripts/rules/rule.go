// Package rules holds the faults that the script audit looks for, one to a
// file, each with its documentation and examples. Of this module it imports
// the shell model, report and the text helpers.
package rules

import (
	"fmt"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// The areas of a report.
const (
	inefficiency = "inefficiency"
	duplication  = "duplication"
	portability  = "portability"
	robustness   = "robustness"
)

// Rule is one class of fault. No rule depends on another.
type Rule struct {
	Name     string
	Area     string
	Severity report.Severity
	// Odds is for a rule below medium, and orders its faults among those of other rules.
	Odds   Odds
	Effort report.Effort
	// Idiom is set if the fault is a way of writing, which one edit mends everywhere, so that no file needs a row of its own.
	Idiom bool
	// Finds completes "The rule finds", and Notes says where it draws the line.
	Finds, Notes string
	// Lesser completes "It ranks lower if", for a rule that has a milder form.
	Lesser      string
	Impact, Fix string
	// Fires lists examples that must raise the rule, Mild those that must raise it
	// with less severity, and Quiet those that must not. The first of Fires and of Quiet is
	// shown in the docs. An example is one script, or a txtar archive of several files.
	Fires, Mild, Quiet []string

	// A rule has at least one of these.
	script func(*Pass, *shell.Script)
	python func(*Pass, *shell.Python)
	across func(files int) survey
}

// All returns the rules, most severe first, and then those first whose faults are more often worth fixing.
func All() []*Rule {
	return []*Rule{
		forcedRemoval(), unguardedDelete(),
		unverifiedPid(), tmuxPrefixTarget(), resumingTrap(), expiredLocal(), unsafeLock(), leakedJob(), leakedResource(),
		assumedSuccess(), misreadGit(), brokenHook(), brokenFilter(), executedText(), accidentalExit(), pollutedValue(), unreachedHandler(), stolenInput(),
		lostInSubshell(), reversedStatus(), brokenPattern(), brokenList(), ignoredFalse(), misreadValue(), pastedText(), spinningLoop(), literalTemplate(),
		replacedTrap(), silencedErrors(), discardedChanges(), fixedTempName(), swallowedException(), uncheckedCd(), busyWait(), sleepAfterSpawn(), tmuxServerMismatch(),
		bashSource(), sourcedEnv(),
		unvalidatedInput(), fixedSleep(), coarsePoll(), maskedStatus(), silentFailure(), pathClimb(), duplicateBlock(), trappedHelper(),
	}
}

// Site is a range of lines in a file.
type Site struct {
	Path      string
	Line, End int
	// Func names the function around it, which tells like lines apart.
	Func string
	// Command, if set, is where the command starts whose text holds the line. Only there can a comment stand.
	Command int
}

// Fault is one finding of a rule.
type Fault struct {
	Rule *Rule
	// Severity is the rule's, or less for a milder form.
	Severity report.Severity
	Odds     Odds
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

// Result is what the rules have to say.
type Result struct {
	Faults []Fault
	// Fine lists the sleeps that need no change.
	Fine []Fault
}

// Pass is where one rule reports.
type Pass struct {
	*Result
	rule     *Rule
	sleeps   map[*shell.Script][]sleep
	cleanups map[*shell.Script]*cleanup
}

func (p *Pass) report(at Site, format string, args ...any) *Fault {
	p.Faults = append(p.Faults, Fault{
		Rule: p.rule, Severity: p.rule.Severity, Odds: p.rule.odds(), Sites: []Site{at}, Reason: fmt.Sprintf(format, args...), Habit: format,
	})
	return &p.Faults[len(p.Faults)-1]
}

func (p *Pass) repeated(key string, sites []Site, reason string) {
	p.Faults = append(p.Faults, Fault{Rule: p.rule, Severity: p.rule.Severity, Odds: p.rule.odds(), Sites: sites, Reason: reason, Key: key})
}

func (p *Pass) fine(at Site, reason string) {
	p.Fine = append(p.Fine, Fault{Rule: p.rule, Sites: []Site{at}, Reason: reason})
}

func siteOf(s *shell.Stmt) Site { return linesOf(s, s.Line, s.EndLine()) }

// inTextOf is the site of a line in a heredoc or a string.
func inTextOf(s *shell.Stmt, line int) Site {
	site := linesOf(s, line, line)
	site.Command = s.Line
	return site
}

func linesOf(s *shell.Stmt, line, end int) Site {
	return Site{Path: s.Script.File.Path, Line: line, End: max(line, end), Func: s.Func.Declares()}
}

// survey is a rule's work across files.
type survey struct {
	gather   func(file int, f *shell.File)
	conclude func(*Pass)
}

// across keeps a few facts about each file, so that its syntax tree can go,
// and concludes from all of them.
func across[Facts any](gather func(*shell.File) Facts, conclude func(*Pass, []Facts)) func(int) survey {
	return func(files int) survey {
		facts := make([]Facts, files)
		return survey{
			gather:   func(file int, f *shell.File) { facts[file] = gather(f) },
			conclude: func(p *Pass) { conclude(p, facts) },
		}
	}
}

// Run applies every rule to a fixed number of files.
type Run struct {
	Rules   []*Rule
	surveys []survey
}

// NewRun prepares to check files numbered from 0.
func NewRun(files int) *Run {
	r := &Run{Rules: All()}
	r.surveys = make([]survey, len(r.Rules))
	for i, rule := range r.Rules {
		if rule.across != nil {
			r.surveys[i] = rule.across(files)
		}
	}
	return r
}

// Check finds the faults within one file. Different files may be checked at once.
func (r *Run) Check(number int, f *shell.File) Result {
	p := Pass{Result: &Result{}, sleeps: map[*shell.Script][]sleep{}, cleanups: map[*shell.Script]*cleanup{}}
	for i, rule := range r.Rules {
		p.rule = rule
		if rule.script != nil {
			for _, s := range f.Scripts {
				rule.script(&p, s)
			}
		}
		if rule.python != nil {
			for _, py := range f.Python {
				rule.python(&p, py)
			}
		}
		if rule.across != nil {
			r.surveys[i].gather(number, f)
		}
	}
	return *p.Result
}

// Conclude finds the faults that span files, once all have been checked.
func (r *Run) Conclude() Result {
	p := Pass{Result: &Result{}}
	for i, rule := range r.Rules {
		if p.rule = rule; rule.across != nil {
			r.surveys[i].conclude(&p)
		}
	}
	return *p.Result
}
