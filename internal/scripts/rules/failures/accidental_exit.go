package failures

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// accidentalExit finds a command that ends the script under `set -e` or `set -u` though nothing has gone wrong.
//
// `((n++))` fails when n was 0, in bash 4.1 and later. `wait` fails for a job that was just killed, unless the job traps the
// signal, and `local` outside a function. A function that ends in `test && action` fails whenever there is nothing to do. None
// ends the script in a condition, in a `$(...)`, or in a function that is only called there. Under `set -u`, an array that is
// declared without `=()` cannot be counted until it has an element.
//
// It is milder if the file never calls the function that holds it; or the function that ends in a test is not one that logs.
func accidentalExit() *rule.Rule {
	return &rule.Rule{
		Name: "accidental-exit", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The script stops without a word, halfway through a sweep or a shutdown, and all that it was still to clean up stays.",
		Fix:    "Write `n=$((n + 1))`.",
		Script: checkAccidentalExit,
	}
}

func checkAccidentalExit(p *rule.Pass, s *shell.Script) {
	say := func(st *shell.Stmt, f facts.Fate, format string, args ...any) *rule.Fault {
		return p.Report(rule.SiteOf(st), format, args...).MildIf(f != facts.Doomed)
	}
	for _, st := range s.Calls("((") {
		if name := incremented(st); name != "" && facts.Fatal(st) && startsAtZero(st, name) && (st.Next == nil || !facts.Quits(st.Next)) {
			say(st, facts.FateOf(st), "the increment fails while $%s is 0, so set -e ends the script the first time that it counts", name)
		}
	}
	for _, st := range s.Calls("wait") {
		if facts.Fatal(st) && justKilled(st) {
			say(st, facts.FateOf(st), "wait has the status of the job that was just killed, so set -e ends the script here").
				Fix = "Write `wait \"$pid\" || true`."
		}
	}
	for _, st := range s.Calls("local") {
		if st.Func == nil && s.Shell != "zsh" && facts.Fatal(st) {
			say(st, facts.Doomed, "local fails outside a function, so set -e ends the script here").Fix = "Leave out the word `local`."
		}
	}
	checkBareArrays(p, s)
	for _, fn := range s.Stmts {
		if fn.Declares() == "" || !fn.Options().Errexit && !s.Stmts[fn.Last].Options().Errexit {
			continue
		}
		ends := facts.Closers(fn)
		idle := slices.IndexFunc(ends, failsWhenIdle)
		call := slices.IndexFunc(facts.Callers(fn), func(call *shell.Stmt) bool { return facts.GoesOn(call) && facts.Fatal(call) })
		if idle >= 0 && call >= 0 {
			call := facts.Callers(fn)[call]
			logs := facts.Prints(call) || facts.NameHas(call.Name, "verbose", "trace", "vlog", "dbg")
			say(ends[idle], facts.FateOf(call), "%s fails when this last test is false, so set -e ends the script at a call such as that of line %d", fn.Declares(), call.Line).
				MildIf(!logs).
				Fix = "Write it as an `if`, or end the function with `return 0`."
		}
	}
}

// incremented returns the n of a statement that is only ((n++)), whose status comes from the value before.
func incremented(st *shell.Stmt) string {
	var x syntax.ArithmExpr
	switch cmd := st.Cmd.(type) {
	case *syntax.ArithmCmd:
		x = cmd.X
	case *syntax.LetClause:
		x = cmd.Exprs[len(cmd.Exprs)-1]
	}
	if step, ok := x.(*syntax.UnaryArithm); ok && step.Post && step.Op == syntax.Inc && len(st.Sets) == 1 {
		return st.Sets[0].Name
	}
	return ""
}

// startsAtZero reports whether a counter can be 0 at a statement. A function gets a global as its callers leave it.
func startsAtZero(st *shell.Stmt, name string) bool {
	zeroes := func(at *shell.Stmt) []*shell.Assign {
		return slices.DeleteFunc(at.Reaching(name), func(a *shell.Assign) bool { return a.Value.Text != "0" || a.Append || provenPositive(at, name) })
	}
	from, calls := zeroes(st), facts.Callers(st.Func)
	if len(from) == 0 || len(calls) == 0 || slices.ContainsFunc(from, func(a *shell.Assign) bool { return a.Stmt.Func != nil }) {
		return len(from) > 0
	}
	return slices.ContainsFunc(calls, func(call *shell.Stmt) bool { return len(zeroes(call)) > 0 })
}

// provenPositive reports whether a statement runs only once a test such as [ "$n" -gt 0 ] has held.
func provenPositive(st *shell.Stmt, name string) bool {
	var test *shell.Stmt
	switch {
	case st.Parent == nil:
		return false
	case st.Role == shell.Right && st.Parent.Op() == syntax.AndStmt:
		test, _ = facts.Sides(st.Parent)
	default:
		if clause, ok := st.Parent.Cmd.(*syntax.IfClause); !ok || !slices.Contains(clause.Then, st.Stmt) {
			return false
		}
		test = st.Parent.Inside()[0]
	}
	bare := strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[](){}$";`, r) {
			return -1
		}
		return r
	}, test.Source(test.Stmt))), "")
	comparison, ok := strings.CutPrefix(bare, name)
	return ok && test.IsTest() && facts.OneOf(comparison, "-gt0", "-ne0", "-ge1", ">0", "!=0", ">=1")
}

// justKilled reports whether a wait is for one job, which the statement before it has killed.
func justKilled(wait *shell.Stmt) bool {
	return len(wait.Args) == 1 && wait.Prev != nil && slices.ContainsFunc(facts.Head(wait.Prev.Tree()), func(s *shell.Stmt) bool {
		return facts.Kills(s) && s.Has(wait.Args[0].Text) && (facts.Whole(s) == wait.Prev || s.Parent == wait.Prev && s.Role == shell.Right) &&
			(facts.Outright(s) || !choosesItsStatus(wait))
	})
}

// choosesItsStatus reports whether the job that is waited for has a trap for a signal, which may end it with 0.
func choosesItsStatus(wait *shell.Stmt) bool {
	traps := func(s *shell.Stmt) bool {
		return s.Name == "trap" && facts.Catches(s, "TERM", "15", "INT", "2", "HUP", "1")
	}
	return slices.ContainsFunc(wait.Reaching(wait.Args[0].Sole().Var), func(a *shell.Assign) bool {
		job := a.Stmt.Prev
		return job != nil && job.Background && slices.ContainsFunc(facts.Head(job.Tree()), func(s *shell.Stmt) bool { return facts.Runs(s, 1, traps) })
	})
}

// failsWhenIdle knows `test && action`, as against a row of tests that is a function's answer.
func failsWhenIdle(s *shell.Stmt) bool {
	if s.Op() != syntax.AndStmt {
		return false
	}
	if loop := s.Loop(); loop != nil && loop.Inside()[0].Name == "read" && asksPresence(s) {
		// The last line of a list is not empty.
		return false
	}
	test, action := facts.Sides(s)
	return !action.IsTest() && action.Name != "grep" && !slices.ContainsFunc(facts.Closers(action), facts.Quits) &&
		!slices.ContainsFunc(facts.Head(test.Tree()), func(in *shell.Stmt) bool { return in.Role != shell.Subst && facts.Acts(in) })
}

// asksPresence reports whether the test before && asks only if something is there, which it mostly is.
func asksPresence(and *shell.Stmt) bool {
	test, _ := facts.Sides(and)
	return facts.ContainsAny(test.Source(test.Stmt), "-n ", "-f ", "-d ", "-e ", "-s ", "!= ")
}

// checkBareArrays finds an array that is declared with no value, and so is unbound until it gets an element.
// It reports one count in a function, since the script gets no further.
func checkBareArrays(p *rule.Pass, s *shell.Script) {
	reported := map[*shell.Stmt]bool{}
	for _, decl := range s.Calls("local", "declare") {
		if s.Shell == "zsh" || !facts.ContainsAny(decl.Source(decl.Cmd), " -a ", " -A ") {
			continue
		}
		for _, a := range facts.FirstFew(decl.Sets) {
			if count := countWhileUnbound(a); count != nil && !reported[count.Func] {
				reported[count.Func] = true
				p.Report(rule.SiteOf(count), "$%s is declared with no value, so while it is empty this count of it fails under set -u", a.Name).
					Fix = "Declare it with `=()`."
			}
		}
	}
}

// countWhileUnbound returns the first test of whether a bare array is empty, or nil.
func countWhileUnbound(array *shell.Assign) *shell.Stmt {
	if array.Origin != shell.Declared || slices.ContainsFunc(facts.Head(array.Stmt.Script.Assigns(array.Name)), func(a *shell.Assign) bool { return binds(a, array.Stmt) }) {
		return nil
	}
	for _, test := range facts.FirstFew(facts.ReadersAfter(array)) {
		if test.Options().Nounset && facts.ExpectsZero(test) && strings.Contains(test.Source(test.Cmd), "${#"+array.Name+"[@]}") {
			if mayBeFilled(array, test) {
				return nil
			}
			return test
		}
	}
	return nil
}

// mayBeFilled reports whether code that the file does not show may fill an array before its count, or the script asks if it is set.
func mayBeFilled(array *shell.Assign, count *shell.Stmt) bool {
	return array.Stmt.Script.File.Mentions(array.Name+"[*]+", array.Name+"[@]+", "-v "+array.Name) ||
		slices.ContainsFunc(facts.Head(count.Script.Stmts[min(array.Stmt.Index, count.Index):count.Index]), func(s *shell.Stmt) bool {
			return s.Is("source", ".", "eval") || s.Has(array.Name)
		})
}

// binds reports whether an assignment may give an array a value though there is nothing to put in it.
func binds(a *shell.Assign, decl *shell.Stmt) bool {
	anew := !a.Append && !strings.Contains(a.Stmt.Source(a.Stmt.Stmt), a.Name+"[")
	return a.Origin != shell.Declared && (anew || a.Stmt.Parent == decl.Parent || a.Stmt.Loop() == nil && len(facts.Conditions(a.Stmt, nil)) == 0 && len(a.Stmt.Reads) == 0)
}
