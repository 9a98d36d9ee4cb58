package failures

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds an array that is declared with no value, and so is unbound until it gets an element.

// checkBareArrays is part of accidental-exit. It reports one count in a function, since the script gets no further.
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
