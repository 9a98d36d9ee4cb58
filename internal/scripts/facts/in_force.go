package facts

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers which trap is in force at a statement.

// Setting is a trap, at itself or at a call of the function that holds it.
type Setting struct{ At, Trap *shell.Stmt }

// Settings lists, in source order, where the traps for one condition are set.
type Settings []Setting

// SettingsFor takes the condition by all its names.
func SettingsFor(s *shell.Script, condition ...string) (all Settings) {
	for _, trap := range Head(s.Calls("trap")) {
		if !Catches(trap, condition...) {
			continue
		}
		all = append(all, Setting{trap, trap})
		if Subshell(trap) == nil {
			for _, call := range Callers(trap.Func) {
				all = append(all, Setting{call, trap})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Setting) int { return a.At.Index - b.At.Index })
	return all
}

// Before returns the last setting that can have run before at, in the same function and the same shell.
func (all Settings) Before(at *shell.Stmt) (Setting, bool) {
	end, _ := slices.BinarySearchFunc(all, at.Index, func(s Setting, index int) int { return s.At.Index - index })
	for _, s := range slices.Backward(all[max(0, end-Steps):end]) {
		if s.At.Func == at.Func && Subshell(s.At) == Subshell(at) && LeadsTo(s.At, at) {
			return s, true
		}
	}
	return Setting{}, false
}

// InForce is Before, but also looks before the calls that lead to at. It finds nothing if the trap has been reset.
func (all Settings) InForce(at *shell.Stmt) (Setting, bool) {
	for queue, n := []*shell.Stmt{at}, 0; n < min(len(queue), Steps); n++ {
		if s, ok := all.Before(queue[n]); ok {
			return s, s.Trap.TrapAction().Text != "-"
		}
		if Subshell(queue[n]) == nil {
			queue = append(queue, Callers(queue[n].Func)...)
		}
	}
	return Setting{}, false
}

// Survives reports whether the script goes on when a signal comes during a statement.
func Survives(st *shell.Stmt, signal ...string) bool {
	for Subshell(st) != nil && st.Parent != st.Func {
		// The signal is the script's, not a subshell's.
		st = st.Parent
	}
	s, ok := SettingsFor(st.Script, signal...).InForce(st)
	return ok && !EndsScript(ReadHandler(s.Trap), st.Script)
}

// EndsScript reports whether a handler may leave, tell a loop to, or end the job that the script waits for.
func EndsScript(h Handler, s *shell.Script) bool {
	if h.opaque || slices.ContainsFunc(h.Action, func(st *shell.Stmt) bool { return st.Is("return", "break") }) {
		return true
	}
	waits := slices.ContainsFunc(Head(s.Calls("wait")), func(wait *shell.Stmt) bool { return !h.Runs(wait) })
	return slices.ContainsFunc(h.All, func(st *shell.Stmt) bool {
		selfOrJob := waits || slices.Contains(st.Reads, "$") || slices.Contains(st.Reads, "BASHPID") || st.Has("0")
		return Exits(st) || (Kills(st) || st.Name == "pkill") && selfOrJob ||
			slices.ContainsFunc(st.Sets, func(a *shell.Assign) bool {
				return a.Origin == shell.Assigned && st.Name == "" && steersLoop(s, a.Name, h.All)
			})
	})
}

// steersLoop reports whether a loop outside the handler looks at a variable.
func steersLoop(s *shell.Script, name string, handler []*shell.Stmt) bool {
	return slices.ContainsFunc(Head(s.Readers(name)), func(r *shell.Stmt) bool {
		return r.Loop() != nil && (r.IsTest() || r.Role == shell.Cond) && !slices.Contains(handler, r)
	})
}

// EndlessAfter returns a "while true" with no way out that the script enters with the trap in force, or nil.
func EndlessAfter(trap *shell.Stmt) (loop *shell.Stmt) {
	endless := func(s *shell.Stmt) bool {
		if !Forever(s) || Subshell(s) != nil ||
			slices.ContainsFunc(Head(s.Inside()), func(in *shell.Stmt) bool { return Quits(in) || in.Name == "break" && in.Loop() == s }) {
			return false
		}
		loop = s
		return true
	}
	if slices.ContainsFunc(Following(trap), func(next *shell.Stmt) bool { return !next.Background && Runs(next, 2, endless) }) {
		return loop
	}
	return nil
}
