package waits

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// spinningLoop finds a loop that never ends once its arguments or its input have run out.
//
// `shift 2` shifts nothing when one argument is left, and `read` returns at once at the end of its input. `set -e` ends both
// loops, and `set -u` ends one that uses a bare `$2`.
//
// It is milder if it is the input that runs out, or a sourced file may turn `set -e` on.
func spinningLoop() *rule.Rule {
	return &rule.Rule{
		Name: "spinning-loop", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "An agent or a scheduler that runs the script has no Ctrl-C, so the script keeps a processor busy until someone kills it.",
		Fix:    "Check that the value is there: `${2:?needs a value}`, or `shift 2 || exit`.",
		Script: checkSpinningLoop,
	}
}

func checkSpinningLoop(p *rule.Pass, s *shell.Script) {
	// dash ends the script when shift fails.
	for _, shift := range s.Calls("shift") {
		if loop := shift.Loop(); loop != nil && shift.Has("2") && facts.OneOf(s.Shell, "", "bash") && overArguments(loop) && facts.Unheeded(shift) && !demandsValue(shift, loop) {
			p.Report(rule.SiteOf(shift), "if this option comes last with no value, shift 2 shifts nothing and the loop never ends").MildIf(facts.MayBeHeeded(shift))
		}
	}
	for _, read := range s.Calls("read") {
		// A script that tests for a terminal asks only there.
		if loop := read.Loop(); loop != nil && read.Parent == loop && facts.Forever(loop) && !s.File.Mentions("-t 0") && asksAgain(read, loop) {
			p.Report(rule.SiteOf(read), "at the end of input, as under an agent or cron, read fails at once and the loop asks again for ever").
				Mild().Fix = "Leave the loop when read fails: `read ... || return`."
		}
	}
}

// overArguments reports whether a loop goes on while any argument is left.
func overArguments(loop *shell.Stmt) bool {
	test := loop.Inside()[0]
	return test.Role == shell.Cond && test.IsTest() && (slices.Contains(test.Reads, "#") || slices.Contains(test.Reads, "1")) &&
		!facts.ContainsAny(test.Source(test.Stmt), "2", "-gt 1", "> 1")
}

// demandsValue reports whether something in the same turn as a shift may look at whether the value is there, or fail without it.
func demandsValue(shift, loop *shell.Stmt) bool {
	demands := func(s *shell.Stmt) bool {
		if s.Name == "" && !facts.OnlyAssigns(s) {
			return false
		}
		text := s.Source(s.Cmd)
		return facts.Quits(s) || facts.Acts(s) || s.Name == "break" || slices.Contains(s.Reads, "#") || s.IsTest() && slices.Contains(s.Reads, "2") ||
			facts.ContainsAny(text, "${2:?", "${2?") || s.Options().Nounset && facts.ContainsAny(text, "$2", "${2}")
	}
	near := slices.DeleteFunc(facts.Conditions(shift, loop), func(s *shell.Stmt) bool { return facts.ConditionOf(s, loop) })
	for at := shift; at != loop; at = at.Parent {
		for before, n := at.Prev, 0; before != nil && n < facts.NextSteps; before, n = before.Prev, n+1 {
			near = append(near, facts.FirstFew(before.Tree())...)
		}
	}
	for _, after := range facts.FirstFew(facts.Following(shift)) {
		near = append(near, facts.FirstFew(after.Tree())...)
	}
	return slices.ContainsFunc(near, demands) || len(shift.Script.Calls("getopt")) > 0
}

// asksAgain reports whether a loop's only answer to a failed read is another turn: it takes no empty answer, and hands it to no one.
func asksAgain(read, loop *shell.Stmt) bool {
	if len(read.Sets) == 0 || len(read.Redirs)+len(loop.Redirs) > 0 || read.Flag("tu") || read.Checked() || facts.Fatal(read) || read.Script.File.Skill || facts.ReadLoop(loop).Bounded {
		return false
	}
	name, inside := read.Sets[len(read.Sets)-1].Name, facts.Head(loop.Inside())
	leaves := func(s *shell.Stmt) bool { return facts.Quits(s) || s.Name == "break" }
	return slices.ContainsFunc(inside, leaves) && !slices.ContainsFunc(inside, func(s *shell.Stmt) bool {
		return s.Name == "sleep" || leaves(s) && len(facts.Conditions(s, loop)) == 0 ||
			slices.Contains(s.Reads, name) && (facts.Acts(s) || facts.ContainsAny(s.Source(s.Stmt), "-z ", name+":-", `"")`, "*)", `""|`, `|""`, "'')", `= ""`))
	})
}
