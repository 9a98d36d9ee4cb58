package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a search that ends the script when it finds nothing, though the script is written to expect that.

// checkSearch is part of unreached-handler, and judges an assignment.
func checkSearch(p *Pass, set *shell.Stmt) {
	inside := head(set.Inside())
	at := slices.IndexFunc(inside, func(s *shell.Stmt) bool { return failsOnNothing(s) && fatal(s) })
	if at < 0 {
		return
	}
	search, use := inside[at], firstUse(set, func(*shell.Stmt) bool { return true })
	counts := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Name == "wc" || s == search && s.Flag("c") })
	if use == nil || !expectsEmpty(use, set.Sets[0].Name) && (!counts || !expectsZero(use)) || foundBefore(set, search) {
		return
	}
	forProcess := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Is("pgrep", "pidof", "lsof", "ps") && !s.Flag("p") })
	p.report(siteOf(set), "if %s finds nothing, set -e ends the script before line %d can deal with that", search.Name, use.Line).
		lowIf(!forProcess, Mostly).lowIf(fateOf(search) != doomed, Sometimes).mildIf(looksUpField(search) || testedBefore(search.Pipeline())).
		noiseIf(use.IsTest() && onlyComplains(use)).Fix = "End the search with `|| true`."
}

// failsOnNothing knows the commands for which finding nothing is a failure. Some count only with their errors thrown away, a sign that they are expected.
func failsOnNothing(s *shell.Stmt) bool {
	sub, _ := git(s)
	return s.Is("grep", "egrep", "rg") && !s.Flag("v") || s.Is("pgrep", "pidof", "lsof", "which") || s.Name == "command" && s.Has("-v") || sub == "config" ||
		discards(s) && (s.Name == "cat" || s.Name == "ls" && strings.Contains(s.Source(s.Cmd), "*") || s.Name == "tmux" || oneOf(sub, "describe", "symbolic-ref", "remote"))
}

// looksUpField knows a grep for `name:` or `name=`, in a file or a message that nearly always has it.
func looksUpField(search *shell.Stmt) bool {
	operands := search.Operands()
	return search.Is("grep", "egrep") && len(operands) > 0 && strings.ContainsAny(operands[0].Text, `:="`)
}

func expectsEmpty(use *shell.Stmt, name string) bool {
	if use.IsTest() {
		return containsAny(strings.NewReplacer(`"`, "", "{", "").Replace(use.Source(use.Cmd)), "-z $"+name, "-n $"+name)
	}
	for w := range words(use) {
		for part := range w.Parts {
			if _, ok := part.Default(); ok && part.Var == name {
				return true
			}
		}
	}
	return false
}

func expectsZero(use *shell.Stmt) bool {
	return use.Name != "" && use.IsTest() && containsAny(strings.ReplaceAll(use.Source(use.Cmd), `"`, ""), "-eq 0 ", "-gt 0 ", "-ne 0 ", "= 0 ", "> 0")
}

// foundBefore reports whether the script has just made sure that there is something to find.
func foundBefore(set, search *shell.Stmt) bool {
	if search.Name == "cat" && trace(search, search.Args...).has(func(s *shell.Stmt) bool { return s.Name == "mktemp" && !s.Flag("d") }) {
		return true
	}
	return earlier(set, lookBack/8, func(s *shell.Stmt) bool {
		if search.Name == "cat" {
			return s.IsTest() && slices.ContainsFunc(search.Reads, func(name string) bool { return slices.Contains(s.Reads, name) })
		}
		return s.Name == search.Name && (s.Flag("q") || s.Pipeline().Checked() && subshell(s.Pipeline()) == subshell(set))
	})
}
