package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what bash does under set -e when a statement fails.

type fate int

const (
	spared fate = iota
	// callersUnknown is for a function that the file never calls: the script ends unless its caller tests it.
	callersUnknown
	doomed
)

// fatal reports whether set -e may end the script when the statement fails.
func fatal(s *shell.Stmt) bool { return fateOf(s) != spared }

// stopsScript is fatal, but also knows a trap on ERR that exits, which hooks use in place of set -e. Functions do not inherit one.
func stopsScript(s *shell.Stmt) bool {
	if fatal(s) {
		return true
	}
	set, ok := settingsFor(s.Script, "ERR").before(s)
	return ok && slices.ContainsFunc(readHandler(set.trap).all, exits)
}

// excused reports whether `|| true` takes a command's failure.
func excused(s *shell.Stmt) bool {
	for s.Role == shell.Right || s.Role == shell.Left && s.Parent.IsPipe() {
		s = s.Parent
	}
	return s.Role == shell.Left && excuses(s.Parent)
}

// unheeded reports whether a script goes on as usual when a command fails. An agent that runs a skill's fence sees the error.
func unheeded(s *shell.Stmt) bool {
	return excused(s) || !s.Script.File.Skill && !s.Options().Errexit && !s.Checked() && !stopsScript(s) && !mayInherit(s)
}

// mayBeHeeded reports whether a file that the script sources may have turned set -e on: the script says nothing of its options.
func mayBeHeeded(s *shell.Stmt) bool {
	return !excused(s) && len(s.Script.Calls("set")) == 0 && sourcesAny(s.Script)
}

func fateOf(s *shell.Stmt) fate {
	left := steps
	return failure(s, true, &left)
}

// failure follows a failure outward. bash turns set -e off in a $(...), which only the status of
// its last command leaves, so last says whether the failure is still that status.
func failure(s *shell.Stmt, last bool, left *int) fate {
	if !s.Options().Errexit {
		return spared
	}
	for at := s; at != nil && at != s.Func; at = at.Parent {
		last = last && at.Next == nil
		switch {
		case at.Role == shell.Cond, at.Negated, at.Background, at.Role == shell.Left && (!at.Parent.IsPipe() || !s.Options().Pipefail):
			return spared
		case at.Role == shell.Subst:
			if !last || !onlyAssigns(at.Parent) || at.Last != at.Parent.Last {
				return spared
			}
		}
	}
	if s.Func == nil {
		return doomed
	}
	calls := callers(s.Func)
	if len(calls) == 0 {
		// Whoever wants a function's answer calls it in a $(...).
		if exported(s.Func) || !last && len(answers(s.Func)) > 0 {
			return spared
		}
		return callersUnknown
	}
	worst := spared
	for _, call := range calls {
		if *left--; *left < 0 || worst == doomed {
			break
		}
		worst = max(worst, failure(call, last, left))
	}
	return worst
}

// mayInherit reports whether a statement may run with the options of a script that sources this one: no call leads to it from the top.
func mayInherit(s *shell.Stmt) bool {
	for queue, n := []*shell.Stmt{s}, 0; n < min(len(queue), steps); n++ {
		if queue[n].Func == nil {
			return false
		}
		queue = append(queue, callers(queue[n].Func)...)
	}
	return true
}

// exported reports whether a function is handed to another bash, which starts without set -e.
func exported(fn *shell.Stmt) bool {
	return slices.ContainsFunc(firstFew(fn.Script.Calls("export")), func(export *shell.Stmt) bool {
		decl, ok := export.Cmd.(*syntax.DeclClause)
		has := func(word string) bool {
			return slices.ContainsFunc(decl.Args, func(a *syntax.Assign) bool { return export.Source(a) == word })
		}
		return ok && has("-f") && has(fn.Declares())
	})
}

// onlyAssigns is true for x=$(...), which has the status of its last substitution, and not for `local x=$(...)`.
func onlyAssigns(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0 && len(call.Assigns) > 0
}
