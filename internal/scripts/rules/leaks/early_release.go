package leaks

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a trap that frees a lock for a run which never had it.

// checkEarlyRelease is part of unsafe-lock.
func checkEarlyRelease(p *rule.Pass, s *shell.Script, locks []*lock) {
	if len(locks) == 0 {
		return
	}
	for _, trap := range facts.FirstFew(s.Calls("trap")) {
		if !facts.OnExit(trap) {
			continue
		}
		h := facts.ReadHandler(trap)
		for _, l := range facts.FirstFew(locks) {
			if exit := l.lostAfter(trap, h); exit != nil {
				p.Report(rule.SiteOf(trap), "a run that finds %s taken exits at line %d, and this trap then removes the other run's lock", rule.Brief(l.written), exit.Line).
					Fix = "Set the trap only once the lock is taken, or have it check that this run holds it."
				// That is the graver fault of these removals.
				l.removals = slices.DeleteFunc(l.removals, func(rm *shell.Stmt) bool { return rm == trap || h.Runs(rm) })
				break
			}
		}
	}
}

// lostAfter returns where a run exits for want of the lock, with a trap in force that removes it.
func (l *lock) lostAfter(trap *shell.Stmt, h facts.Handler) *shell.Stmt {
	if !l.removedBy(h) {
		return nil
	}
	for _, try := range slices.Concat(l.flocks, l.takes, l.tests) {
		if exit := givesUp(try); exit != nil && !h.Runs(try) && setBefore(trap, try, 2) {
			return exit
		}
	}
	return nil
}

// removedBy reports whether a handler removes the lock with no look at whose it is.
func (l *lock) removedBy(h facts.Handler) bool {
	at := slices.IndexFunc(h.All, func(s *shell.Stmt) bool { return facts.DeletesPath(s) && s.Has(l.written) })
	return at >= 0 && !slices.ContainsFunc(h.All[:at], func(s *shell.Stmt) bool {
		return s.Is("cat", "read", "grep", "jq") || strings.HasPrefix(s.Name, "$") || s.IsTest() && slices.ContainsFunc(s.Reads, func(name string) bool {
			return name == "$" || !facts.LockName(name) && !strings.Contains(l.written, name) || facts.NameHas(name,
				"held", "hold", "holds", "holding", "have", "has", "got", "own", "owns", "owned", "owner", "acquired", "taken", "token")
		})
	})
}

// givesUp returns the exit that follows when a try for a lock fails, or a test finds it there.
func givesUp(try *shell.Stmt) *shell.Stmt {
	for try.Role == shell.Left && try.Parent.Role != shell.Body {
		try = try.Parent
	}
	if try.Role != shell.Cond && try.Role != shell.Left {
		return nil
	}
	for _, s := range facts.Head(try.Parent.Inside()) {
		if facts.Exits(s) && facts.Subshell(s) == nil && (try.IsTest() || !facts.Holds(try, s)) {
			return s
		}
	}
	return nil
}

// setBefore reports whether a trap has always been set by the time that a statement runs.
func setBefore(trap, st *shell.Stmt, depth int) bool {
	if st.Func == trap.Func {
		return slices.ContainsFunc(facts.Following(trap), func(next *shell.Stmt) bool { return next.Contains(st) })
	}
	return depth > 0 && slices.ContainsFunc(facts.Callers(st.Func), func(call *shell.Stmt) bool { return setBefore(trap, call, depth-1) })
}
