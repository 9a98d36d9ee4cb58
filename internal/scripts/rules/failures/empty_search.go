package failures

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a search that ends the script when it finds nothing, though the script is written to expect that.

// checkSearch is part of unreached-handler, and judges an assignment.
func checkSearch(p *rule.Pass, set *shell.Stmt) {
	inside := facts.Head(set.Inside())
	at := slices.IndexFunc(inside, func(s *shell.Stmt) bool { return facts.FailsOnNothing(s) && facts.Fatal(s) })
	if at < 0 {
		return
	}
	search, use := inside[at], facts.FirstUse(set, func(*shell.Stmt) bool { return true })
	counts := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Name == "wc" || s == search && s.Flag("c") })
	if use == nil || !facts.ExpectsEmpty(use, set.Sets[0].Name) && (!counts || !facts.ExpectsZero(use)) || foundBefore(set, search) {
		return
	}
	if use.IsTest() && onlyComplains(use) {
		return
	}
	forProcess := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Is("pgrep", "pidof", "lsof", "ps") && !s.Flag("p") })
	p.Report(rule.SiteOf(set), "if %s finds nothing, set -e ends the script before line %d can deal with that", search.Name, use.Line).
		MildIf(!forProcess || facts.FateOf(search) != facts.Doomed || looksUpField(search) || facts.TestedBefore(search.Pipeline())).Fix = "End the search with `|| true`."
}

// looksUpField knows a grep for `name:` or `name=`, in a file or a message that nearly always has it.
func looksUpField(search *shell.Stmt) bool {
	operands := search.Operands()
	return search.Is("grep", "egrep") && len(operands) > 0 && strings.ContainsAny(operands[0].Text, `:="`)
}

// foundBefore reports whether the script has just made sure that there is something to find.
func foundBefore(set, search *shell.Stmt) bool {
	if search.Name == "cat" && facts.Trace(search, search.Args...).Has(func(s *shell.Stmt) bool { return s.Name == "mktemp" && !s.Flag("d") }) {
		return true
	}
	return facts.Earlier(set, facts.LookBack/8, func(s *shell.Stmt) bool {
		if search.Name == "cat" {
			return s.IsTest() && slices.ContainsFunc(search.Reads, func(name string) bool { return slices.Contains(s.Reads, name) })
		}
		return s.Name == search.Name && (s.Flag("q") || s.Pipeline().Checked() && facts.Subshell(s.Pipeline()) == facts.Subshell(set))
	})
}
