package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a reading of $? that can never see a failure.

// checkStatus is part of unreached-handler, and judges one reading of $?.
func checkStatus(p *Pass, reader *shell.Stmt) {
	opener, test := opening(reader), testOf(reader)
	if why := alwaysZero(opener); why != "" {
		if test != nil || passedOn(reader) {
			p.report(siteOf(reader), "$? is always 0 %s, so a failure counts as success", why)
		}
		return
	}
	if opener.Prev == nil || quits(reader) {
		return
	}
	ends := closers(opener.Prev)
	at := slices.IndexFunc(ends, func(s *shell.Stmt) bool { return mayFail(s) && fatal(s) })
	if at < 0 {
		return
	}
	_, last := scopeOf(reader)
	until := min(last, reader.Index+lookBack/8)
	if test != nil {
		until = test.Index
	}
	skipsCleanup := slices.ContainsFunc(reader.Script.Stmts[reader.Index:until+1], func(s *shell.Stmt) bool { return kills(s) || unlocks(s) })
	fault := p.report(siteOf(ends[at]), "if this fails, set -e ends the script before line %d can read $?", reader.Line).
		lowIf(fateOf(ends[at]) != doomed, Sometimes)
	if !skipsCleanup && (test == nil || onlyComplains(test)) {
		fault.low(Mostly).noiseIf(!says(reader, test))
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
		return prints(reader) || firstUse(reader, prints) != nil
	}
	return slices.ContainsFunc(head(decided(test).Tree()), prints)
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
	case excuses(before) && !before.Background:
		return "after `|| true`"
	case before.Is("local", "export", "declare") && before.Last > before.Index:
		return "after `" + before.Name + "`"
	}
	return ""
}

// onlyLeaves knows an if with no else whose body jumps away, so that what follows runs only when the condition has failed.
func onlyLeaves(s *shell.Stmt) bool {
	clause, ok := s.Cmd.(*syntax.IfClause)
	return ok && clause.Else == nil && !slices.ContainsFunc(closers(s), func(end *shell.Stmt) bool { return !quits(end) && !end.Is("break", "continue") })
}

// firstUse returns the next statement of its function that reads what a statement assigns, or nil.
func firstUse(s *shell.Stmt, matters func(*shell.Stmt) bool) *shell.Stmt {
	if len(s.Sets) == 0 {
		return nil
	}
	_, last := scopeOf(s)
	for _, use := range firstFew(shell.Between(s.Script.Readers(s.Sets[0].Name), s.Last+1, min(last, s.Last+lookBack))) {
		if matters(use) && slices.Contains(use.Reaching(s.Sets[0].Name), s.Sets[0]) {
			return use
		}
	}
	return nil
}

// testOf returns the test of the status that a statement reads, or nil.
func testOf(reader *shell.Stmt) *shell.Stmt {
	if reader.IsTest() {
		return reader
	}
	return firstUse(reader, (*shell.Stmt).IsTest)
}

func passedOn(reader *shell.Stmt) bool {
	leaves := func(s *shell.Stmt) bool { return s.Is("exit", "return") }
	return leaves(reader) || firstUse(reader, leaves) != nil
}

// mayFail reports whether a command, a pipe or a substitution does something that can fail in ordinary use.
func mayFail(s *shell.Stmt) bool {
	switch {
	case s.Op() != 0:
		left, right := sides(s)
		return slices.ContainsFunc(closers(right), mayFail) || s.IsPipe() && s.Options().Pipefail && mayFail(left)
	case onlyAssigns(s):
		return slices.ContainsFunc(head(s.Inside()), func(in *shell.Stmt) bool {
			return in.Parent == s && in.Last == s.Last && slices.ContainsFunc(closers(in), mayFail)
		})
	}
	return acts(s) && !quits(s) && (!quick(s) || s.Is("grep", "diff", "cmp")) && s.Name != "which" && canFail(s)
}

// onlyComplains reports whether a test leads to no more than a message and the end, which set -e brings about anyway.
func onlyComplains(test *shell.Stmt) bool {
	test = decided(test)
	matters := func(s *shell.Stmt) bool {
		return slices.ContainsFunc(head(s.Tree()), func(in *shell.Stmt) bool {
			saves := len(in.Redirs) > 0 && in.Redirs[0].Op == syntax.RdrOut && !discards(in)
			return saves || acts(in) && !quits(in) && (!quick(in) || in.Name == "kill" || unlocks(in))
		})
	}
	if !matters(test) && !goesOn(test) {
		return true
	}
	return slices.ContainsFunc(head(test.Inside()), func(last *shell.Stmt) bool {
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
	ends := closers(s)
	return len(ends) > 0 && !slices.ContainsFunc(ends, func(end *shell.Stmt) bool { return !quits(end) || end.Has("0") })
}
