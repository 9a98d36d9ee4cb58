package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a function that logs to standard output on the way to an answer which its caller captures.

// checkChatter is part of polluted-value.
func checkChatter(p *Pass, fn *shell.Stmt) {
	call := capturing(fn, func(call *shell.Stmt) bool {
		return (len(call.Redirs) == 0 || discards(call)) && call.Prev == nil && call.Next == nil
	})
	if call == nil {
		return
	}
	for _, answer := range answers(fn) {
		for _, log := range head(fn.Inside()) {
			if log.Index < answer.Index && logsToStdout(log) && reachesStdout(log) && leadsTo(log, answer) {
				p.report(siteOf(log), "%s prints to standard output, so line %d captures this message along with the answer of %s", log.Name, call.Line, call.Name).
					lowIf(len(conditions(log, fn)) > 0, Sometimes).Fix = "Send messages to standard error, with `>&2`."
				return
			}
		}
	}
}

// answers returns the last commands of a function that print nothing but a variable, for its caller to capture.
func answers(fn *shell.Stmt) (found []*shell.Stmt) {
	for _, end := range firstFew(closers(fn)) {
		if end.Name == "return" && end.Prev != nil {
			found = append(found, closers(end.Prev)...)
		} else {
			found = append(found, end)
		}
	}
	return slices.DeleteFunc(firstFew(found), func(s *shell.Stmt) bool {
		return !s.Is("echo", "printf") || len(s.Redirs) > 0 || len(s.Args) == 0 || s.Args[len(s.Args)-1].Sole().Var == ""
	})
}

// logsToStdout reports whether a statement calls a function of the script that always writes its message to standard output.
func logsToStdout(call *shell.Stmt) bool {
	fn := call.Script.Funcs[call.Name]
	if fn == nil || !prints(call) && !nameHas(call.Name, "success", "ok", "step", "error") || len(call.Script.Definitions(call.Name)) > 1 {
		return false
	}
	if fn.Parent != nil && sourcesAny(call.Script) {
		return false // It only stands in for that of a library.
	}
	inside := head(fn.Inside())
	return !slices.ContainsFunc(inside, quits) && slices.ContainsFunc(inside, func(s *shell.Stmt) bool {
		writes := s.Is("echo", "printf") && !s.Has("-v") || s.Name == "tee"
		return writes && reachesStdout(s) && len(conditions(s, fn)) == 0
	})
}

// reachesStdout reports whether what a statement prints is output of its function.
func reachesStdout(s *shell.Stmt) bool {
	for at := s; at != nil && at != s.Func; at = at.Parent {
		if at.Role == shell.Subst || at.Role == shell.Left && at.Parent.IsPipe() || toStderr(at) || at.Name != "tee" && at.Output() != "" ||
			at.Name == "tee" && len(at.Redirs) > 0 {
			return false
		}
	}
	return true
}
