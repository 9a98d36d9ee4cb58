package leaks

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// resumingTrap finds a trap on a signal that cleans up but does not exit.
//
// A handler ends the script if it exits, raises the signal again, sets what a loop tests, or kills the job that the script
// waits for. One that ends in a function of another file is left alone. So is one before a last command, since a trap waits for
// the command at hand.
//
// It is milder if the handler removes no lock or pid file, or the script has no `while` loop and so ends soon anyway. With
// both, it is left alone.
func resumingTrap() *rule.Rule {
	return &rule.Rule{
		Name: "resuming-trap", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial,
		Impact: "The script survives the signal and goes on without its lock or pid file. Nothing finds it to stop it, and a second copy starts.",
		Fix:    "Clean up on EXIT alone, and have the signals exit: `trap 'exit 130' INT; trap 'exit 143' TERM`.",
		Script: checkResumingTrap,
	}
}

func checkResumingTrap(p *rule.Pass, s *shell.Script) {
	for _, trap := range facts.FirstFew(s.Calls("trap")) {
		// Ctrl-C also ends the command at hand, which under set -e ends the script.
		stops := func(t *shell.Stmt) bool {
			return facts.Catches(t, facts.Terminate...) || facts.Catches(t, facts.Interrupt...) && !t.Options().Errexit
		}
		if !stops(trap) || facts.Resets(trap) || slices.ContainsFunc(facts.TrapsAfter(trap), func(t *shell.Stmt) bool { return stops(t) && !facts.Resets(t) }) {
			continue
		}
		h := facts.ReadHandler(trap)
		if !slices.ContainsFunc(h.All, facts.Tidies) || facts.EndsScript(h, s) || !worksOn(trap) {
			continue
		}
		unlocked := slices.ContainsFunc(h.All, facts.Unlocks)
		switch loop := facts.EndlessAfter(trap); {
		case loop != nil:
			p.Report(rule.SiteOf(trap), "cleans up on a signal but does not exit, so the loop of line %d runs on", loop.Line).MildIf(!unlocked)
		case unlocked:
			p.Report(rule.SiteOf(trap), "removes its lock or pid file on a signal but does not exit, so the script goes on without it").
				MildIf(!loopsOn(trap))
		case trap.Func == nil && slices.ContainsFunc(facts.Head(s.Stmts[trap.Last+1:]), facts.Forever) && !slices.ContainsFunc(s.Calls("trap"), facts.OnExit):
			p.Report(rule.SiteOf(trap), "cleans up on a signal but does not exit, so the script's loop runs on").Mild()
		}
	}
}

// worksOn reports whether a script may have work left when a trap has run, which it does only between two commands or in a wait.
func worksOn(trap *shell.Stmt) bool {
	rest := trap.Script.Stmts[trap.Last+1:]
	if trap.Func != nil || len(rest) >= facts.Window {
		return true
	}
	work := facts.FirstFew(slices.DeleteFunc(slices.Clone(rest), func(s *shell.Stmt) bool {
		return s.Func != nil || s.Name != "sleep" && (!facts.Acts(s) || s.Name == "command")
	}))
	for i, first := range work {
		follows := func(second *shell.Stmt) bool {
			return second.Pipeline() != first.Pipeline() && facts.LeadsTo(first, second)
		}
		if first.Loop() != nil || first.Name == "wait" || first.Script.Funcs[first.Name] != nil || slices.ContainsFunc(work[i+1:], follows) {
			return true
		}
	}
	return false
}

// loopsOn reports whether a loop follows a trap, so that a script may go on for long, or whether it outlasts a function whose callers may have one.
func loopsOn(trap *shell.Stmt) bool {
	waits := func(s *shell.Stmt) bool {
		_, isWhile := s.Cmd.(*syntax.WhileClause)
		return isWhile && !facts.ReadLoop(s).OverItems
	}
	return trap.Func != nil && !slices.ContainsFunc(facts.TrapsAfter(trap), facts.Resets) || slices.ContainsFunc(facts.RestOfScope(trap), waits)
}
