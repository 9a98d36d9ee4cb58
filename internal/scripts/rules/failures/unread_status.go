package failures

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a reading of $? that can never see a failure.

// checkStatus is part of unreached-handler, and judges one reading of $?.
func checkStatus(p *rule.Pass, reader *shell.Stmt) {
	opener, test := opening(reader), testOf(reader)
	if why := alwaysZero(opener); why != "" {
		if test != nil || passedOn(reader) {
			p.Report(rule.SiteOf(reader), "$? is always 0 %s, so a failure counts as success", why)
		}
		return
	}
	if opener.Prev == nil || facts.Quits(reader) {
		return
	}
	ends := facts.Closers(opener.Prev)
	at := slices.IndexFunc(ends, func(s *shell.Stmt) bool { return mayFail(s) && facts.Fatal(s) })
	if at < 0 {
		return
	}
	_, last := facts.ScopeOf(reader)
	until := min(last, reader.Index+facts.LookBack/8)
	if test != nil {
		until = test.Index
	}
	skipsCleanup := slices.ContainsFunc(reader.Script.Stmts[reader.Index:until+1], func(s *shell.Stmt) bool { return facts.Kills(s) || facts.Unlocks(s) })
	onlyTells := !skipsCleanup && (test == nil || onlyComplains(test))
	if !onlyTells || says(reader, test) {
		p.Report(rule.SiteOf(ends[at]), "if this fails, set -e ends the script before line %d can read $?", reader.Line).
			MildIf(onlyTells || facts.FateOf(ends[at]) != facts.Doomed)
	}
}

// opening returns the largest statement that starts with s, and so sees the same status.
func opening(s *shell.Stmt) *shell.Stmt {
	for s.Prev == nil && (s.Role == shell.Left || s.Role == shell.Cond && !s.Parent.IsLoop()) {
		s = s.Parent
	}
	return s
}

// says reports whether the script would have told of the failure.
func says(reader, test *shell.Stmt) bool {
	if test == nil {
		return facts.Prints(reader) || facts.FirstUse(reader, facts.Prints) != nil
	}
	return slices.ContainsFunc(facts.Head(decided(test).Tree()), facts.Prints)
}

// decided returns the if, or the list of && and ||, that a test is the condition of.
func decided(test *shell.Stmt) *shell.Stmt {
	for test.Role == shell.Left || test.Role == shell.Cond || test.Role == shell.Right && test.Checked() {
		test = test.Parent
	}
	return test
}

// alwaysZero says why the status is 0 when a statement starts, or is "".
func alwaysZero(s *shell.Stmt) string {
	switch before := s.Prev; {
	case before == nil:
		if s.Role != shell.Body || s.Parent == nil {
			return ""
		}
		clause, ok := s.Parent.Cmd.(*syntax.IfClause)
		if ok && len(clause.Cond) == 1 && clause.Cond[0].Negated && slices.Contains(clause.Then, s.Stmt) {
			return "under `if !`"
		}
	case onlyLeaves(before):
		return "after an `if` with no `else`"
	case facts.Excuses(before) && !before.Background:
		return "after `|| true`"
	case before.Is("local", "export", "declare") && before.Last > before.Index:
		return "after `" + before.Name + "`"
	}
	return ""
}

// onlyLeaves knows an if with no else whose body jumps away, so that what follows runs only when the condition has failed.
func onlyLeaves(s *shell.Stmt) bool {
	clause, ok := s.Cmd.(*syntax.IfClause)
	return ok && clause.Else == nil && !slices.ContainsFunc(facts.Closers(s), func(end *shell.Stmt) bool { return !facts.Quits(end) && !end.Is("break", "continue") })
}

// testOf returns the test of the status that a statement reads, or nil.
func testOf(reader *shell.Stmt) *shell.Stmt {
	if reader.IsTest() {
		return reader
	}
	return facts.FirstUse(reader, (*shell.Stmt).IsTest)
}

func passedOn(reader *shell.Stmt) bool {
	leaves := func(s *shell.Stmt) bool { return s.Is("exit", "return") }
	return leaves(reader) || facts.FirstUse(reader, leaves) != nil
}

// mayFail reports whether a command, a pipe or a substitution does something that can fail in ordinary use.
func mayFail(s *shell.Stmt) bool {
	switch {
	case s.Op() != 0:
		left, right := facts.Sides(s)
		return slices.ContainsFunc(facts.Closers(right), mayFail) || s.IsPipe() && s.Options().Pipefail && mayFail(left)
	case facts.OnlyAssigns(s):
		return slices.ContainsFunc(facts.Head(s.Inside()), func(in *shell.Stmt) bool {
			return in.Parent == s && in.Last == s.Last && slices.ContainsFunc(facts.Closers(in), mayFail)
		})
	}
	return facts.Acts(s) && !facts.Quits(s) && (!facts.Quick(s) || s.Is("grep", "diff", "cmp")) && s.Name != "which" && facts.CanFail(s)
}

// onlyComplains reports whether a test leads to no more than a message and the end, which set -e brings about anyway.
func onlyComplains(test *shell.Stmt) bool {
	test = decided(test)
	matters := func(s *shell.Stmt) bool {
		return slices.ContainsFunc(facts.Head(s.Tree()), func(in *shell.Stmt) bool {
			saves := len(in.Redirs) > 0 && in.Redirs[0].Op == syntax.RdrOut && !facts.Discards(in)
			return saves || facts.Acts(in) && !facts.Quits(in) && (!facts.Quick(in) || in.Name == "kill" || facts.Unlocks(in))
		})
	}
	if !matters(test) && !facts.GoesOn(test) {
		return true
	}
	return slices.ContainsFunc(facts.Head(test.Inside()), func(last *shell.Stmt) bool {
		endsBranch := last.Next == nil && last.Role != shell.Cond && last.Role != shell.Left && (last.Parent == test || last.Parent.Parent == test && last.Parent.Role == shell.Right)
		if !endsBranch || !alwaysFails(last) {
			return false
		}
		for s := last; s != nil; s = s.Prev {
			if matters(s) {
				return false
			}
		}
		return true
	})
}

// alwaysFails reports whether a statement ends the script or the function with a failure, on each of its branches.
func alwaysFails(s *shell.Stmt) bool {
	if clause, ok := s.Cmd.(*syntax.IfClause); ok {
		for clause.Else != nil {
			clause = clause.Else
		}
		if len(clause.Cond) > 0 {
			return false
		}
	}
	ends := facts.Closers(s)
	return len(ends) > 0 && !slices.ContainsFunc(ends, func(end *shell.Stmt) bool { return !facts.Quits(end) || end.Has("0") })
}
