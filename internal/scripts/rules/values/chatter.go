package values

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a function that logs to standard output on the way to an answer which its caller captures.

// checkChatter is part of polluted-value.
func checkChatter(p *rule.Pass, fn *shell.Stmt) {
	call := facts.Capturing(fn, func(call *shell.Stmt) bool {
		return (len(call.Redirs) == 0 || facts.Discards(call)) && call.Prev == nil && call.Next == nil
	})
	if call == nil {
		return
	}
	for _, answer := range facts.Answers(fn) {
		for _, log := range facts.Head(fn.Inside()) {
			if log.Index < answer.Index && logsToStdout(log) && facts.ReachesStdout(log) && facts.LeadsTo(log, answer) {
				p.Report(rule.SiteOf(log), "%s prints to standard output, so line %d captures this message along with the answer of %s", log.Name, call.Line, call.Name).
					MildIf(len(facts.Conditions(log, fn)) > 0).Fix = "Send messages to standard error, with `>&2`."
				return
			}
		}
	}
}

// logsToStdout reports whether a statement calls a function of the script that always writes its message to standard output.
func logsToStdout(call *shell.Stmt) bool {
	fn := call.Script.Funcs[call.Name]
	if fn == nil || !facts.Prints(call) && !facts.NameHas(call.Name, "success", "ok", "step", "error") || len(call.Script.Definitions(call.Name)) > 1 {
		return false
	}
	if fn.Parent != nil && facts.SourcesAny(call.Script) {
		return false // It only stands in for that of a library.
	}
	inside := facts.Head(fn.Inside())
	return !slices.ContainsFunc(inside, facts.Quits) && slices.ContainsFunc(inside, func(s *shell.Stmt) bool {
		writes := s.Is("echo", "printf") && !s.Has("-v") || s.Name == "tee"
		return writes && facts.ReachesStdout(s) && len(facts.Conditions(s, fn)) == 0
	})
}
