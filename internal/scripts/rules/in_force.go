package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers which trap is in force at a statement.

// setting is a trap, at itself or at a call of the function that holds it.
type setting struct{ at, trap *shell.Stmt }

// settings lists, in source order, where the traps for one condition are set.
type settings []setting

// settingsFor takes the condition by all its names.
func settingsFor(s *shell.Script, condition ...string) (all settings) {
	for _, trap := range head(s.Calls("trap")) {
		if !catches(trap, condition...) {
			continue
		}
		all = append(all, setting{trap, trap})
		if subshell(trap) == nil {
			for _, call := range callers(trap.Func) {
				all = append(all, setting{call, trap})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b setting) int { return a.at.Index - b.at.Index })
	return all
}

// before returns the last setting that can have run before at, in the same function and the same shell.
func (all settings) before(at *shell.Stmt) (setting, bool) {
	end, _ := slices.BinarySearchFunc(all, at.Index, func(s setting, index int) int { return s.at.Index - index })
	for _, s := range slices.Backward(all[max(0, end-steps):end]) {
		if s.at.Func == at.Func && subshell(s.at) == subshell(at) && leadsTo(s.at, at) {
			return s, true
		}
	}
	return setting{}, false
}

// inForce is before, but also looks before the calls that lead to at. It finds nothing if the trap has been reset.
func (all settings) inForce(at *shell.Stmt) (setting, bool) {
	for queue, n := []*shell.Stmt{at}, 0; n < min(len(queue), steps); n++ {
		if s, ok := all.before(queue[n]); ok {
			return s, s.trap.TrapAction().Text != "-"
		}
		if subshell(queue[n]) == nil {
			queue = append(queue, callers(queue[n].Func)...)
		}
	}
	return setting{}, false
}

// survives reports whether the script goes on when a signal comes during a statement.
func survives(st *shell.Stmt, signal ...string) bool {
	for subshell(st) != nil && st.Parent != st.Func {
		// The signal is the script's, not a subshell's.
		st = st.Parent
	}
	s, ok := settingsFor(st.Script, signal...).inForce(st)
	return ok && !readHandler(s.trap).endsScript(st.Script)
}
