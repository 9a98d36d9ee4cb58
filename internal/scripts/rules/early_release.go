package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a trap that frees a lock for a run which never had it.

// checkEarlyRelease is part of unsafe-lock.
func checkEarlyRelease(p *Pass, s *shell.Script, locks []*lock) {
	if len(locks) == 0 {
		return
	}
	for _, trap := range firstFew(s.Calls("trap")) {
		if !onExit(trap) {
			continue
		}
		h := readHandler(trap)
		for _, l := range firstFew(locks) {
			if exit := l.lostAfter(trap, h); exit != nil {
				p.report(siteOf(trap), "a run that finds %s taken exits at line %d, and this trap then removes the other run's lock", brief(l.written), exit.Line).
					Fix = "Set the trap only once the lock is taken, or have it check that this run holds it."
				// That is the graver fault of these removals.
				l.removals = slices.DeleteFunc(l.removals, func(rm *shell.Stmt) bool { return rm == trap || h.runs(rm) })
				break
			}
		}
	}
}

// lostAfter returns where a run exits for want of the lock, with a trap in force that removes it.
func (l *lock) lostAfter(trap *shell.Stmt, h handler) *shell.Stmt {
	if !l.removedBy(h) {
		return nil
	}
	for _, try := range slices.Concat(l.flocks, l.takes, l.tests) {
		if exit := givesUp(try); exit != nil && !h.runs(try) && setBefore(trap, try, 2) {
			return exit
		}
	}
	return nil
}

// removedBy reports whether a handler removes the lock with no look at whose it is.
func (l *lock) removedBy(h handler) bool {
	at := slices.IndexFunc(h.all, func(s *shell.Stmt) bool { return deletesPath(s) && s.Has(l.written) })
	return at >= 0 && !slices.ContainsFunc(h.all[:at], func(s *shell.Stmt) bool {
		return s.Is("cat", "read", "grep", "jq") || strings.HasPrefix(s.Name, "$") || s.IsTest() && slices.ContainsFunc(s.Reads, func(name string) bool {
			return name == "$" || !lockName(name) && !strings.Contains(l.written, name) || nameHas(name,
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
	for _, s := range head(try.Parent.Inside()) {
		if exits(s) && subshell(s) == nil && (try.IsTest() || !holds(try, s)) {
			return s
		}
	}
	return nil
}

// setBefore reports whether a trap has always been set by the time that a statement runs.
func setBefore(trap, st *shell.Stmt, depth int) bool {
	if st.Func == trap.Func {
		return slices.ContainsFunc(following(trap), func(next *shell.Stmt) bool { return next.Contains(st) })
	}
	return depth > 0 && slices.ContainsFunc(callers(st.Func), func(call *shell.Stmt) bool { return setBefore(trap, call, depth-1) })
}
