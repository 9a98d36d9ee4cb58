package facts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what bash does under set -e when a statement fails.

// Fate is what becomes of a script when a statement fails.
type Fate int

const (
	Spared Fate = iota
	// CallersUnknown is for a function that the file never calls: the script ends unless its caller tests it.
	CallersUnknown
	Doomed
)

// Fatal reports whether set -e may end the script when the statement fails.
func Fatal(s *shell.Stmt) bool { return FateOf(s) != Spared }

// StopsScript is Fatal, but also knows a trap on ERR that exits, which hooks use in place of set -e. Functions do not inherit one.
func StopsScript(s *shell.Stmt) bool {
	if Fatal(s) {
		return true
	}
	set, ok := SettingsFor(s.Script, "ERR").Before(s)
	return ok && slices.ContainsFunc(ReadHandler(set.Trap).All, Exits)
}

// Excused reports whether `|| true` takes a command's failure.
func Excused(s *shell.Stmt) bool {
	for s.Role == shell.Right || s.Role == shell.Left && s.Parent.IsPipe() {
		s = s.Parent
	}
	return s.Role == shell.Left && Excuses(s.Parent)
}

// Unheeded reports whether a script goes on as usual when a command fails. An agent that runs a skill's fence sees the error.
func Unheeded(s *shell.Stmt) bool {
	return Excused(s) || !s.Script.File.Skill && !s.Options().Errexit && !s.Checked() && !StopsScript(s) && !MayInherit(s)
}

// MayBeHeeded reports whether a file that the script sources may have turned set -e on: the script says nothing of its options.
func MayBeHeeded(s *shell.Stmt) bool {
	return !Excused(s) && len(s.Script.Calls("set")) == 0 && SourcesAny(s.Script)
}

// FateOf follows a failure out through the calls that lead to it.
func FateOf(s *shell.Stmt) Fate {
	left := Steps
	return failure(s, true, &left)
}

// failure follows a failure outward. bash turns set -e off in a $(...), which only the status of
// its last command leaves, so last says whether the failure is still that status.
func failure(s *shell.Stmt, last bool, left *int) Fate {
	if !s.Options().Errexit {
		return Spared
	}
	for at := s; at != nil && at != s.Func; at = at.Parent {
		last = last && at.Next == nil
		switch {
		case at.Role == shell.Cond, at.Negated, at.Background, at.Role == shell.Left && (!at.Parent.IsPipe() || !s.Options().Pipefail):
			return Spared
		case at.Role == shell.Subst:
			if !last || !OnlyAssigns(at.Parent) || at.Last != at.Parent.Last {
				return Spared
			}
		}
	}
	if s.Func == nil {
		return Doomed
	}
	calls := Callers(s.Func)
	if len(calls) == 0 {
		// Whoever wants a function's answer calls it in a $(...).
		if exported(s.Func) || !last && len(Answers(s.Func)) > 0 {
			return Spared
		}
		return CallersUnknown
	}
	worst := Spared
	for _, call := range calls {
		if *left--; *left < 0 || worst == Doomed {
			break
		}
		worst = max(worst, failure(call, last, left))
	}
	return worst
}

// MayInherit reports whether a statement may run with the options of a script that sources this one: no call leads to it from the top.
func MayInherit(s *shell.Stmt) bool {
	for queue, n := []*shell.Stmt{s}, 0; n < min(len(queue), Steps); n++ {
		if queue[n].Func == nil {
			return false
		}
		queue = append(queue, Callers(queue[n].Func)...)
	}
	return true
}

// exported reports whether a function is handed to another bash, which starts without set -e.
func exported(fn *shell.Stmt) bool {
	return slices.ContainsFunc(FirstFew(fn.Script.Calls("export")), func(export *shell.Stmt) bool {
		decl, ok := export.Cmd.(*syntax.DeclClause)
		has := func(word string) bool {
			return slices.ContainsFunc(decl.Args, func(a *syntax.Assign) bool { return export.Source(a) == word })
		}
		return ok && has("-f") && has(fn.Declares())
	})
}

// OnlyAssigns is true for x=$(...), which has the status of its last substitution, and not for `local x=$(...)`.
func OnlyAssigns(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 0 && len(call.Assigns) > 0
}

// Excuses reports whether the statement is "... || true".
func Excuses(s *shell.Stmt) bool {
	if s.Op() != syntax.OrStmt {
		return false
	}
	_, right := Sides(s)
	return right.Is("true", ":")
}
