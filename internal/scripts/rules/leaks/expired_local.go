package leaks

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// expiredLocal finds a trap that cleans up by a local variable of a function which has returned by then.
//
// A variable in double quotes is filled in when the trap is set, and is safe. So is a function that exits, clears the trap or
// runs only in a subshell. A RETURN trap stays set, and runs again when the calling function returns; that counts under `set
// -u`.
//
// It is milder if `set -eu` is off or the variable has a default, so that the trap fails in silence; or the function also
// cleans up by itself.
func expiredLocal() *rule.Rule {
	return &rule.Rule{
		Name: "expired-local", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial,
		Impact: "Every run leaks what the trap was to remove. Under `set -eu` it also ends with an error, though its work succeeded.",
		Fix:    "Keep the value in a variable that is not local, under a name of its own.",
		Script: checkExpiredLocal,
	}
}

func checkExpiredLocal(p *rule.Pass, s *shell.Script) {
	for _, trap := range facts.FirstFew(s.Calls("trap")) {
		if trap.Func != nil && facts.Catches(trap, "RETURN") {
			checkReturnTrap(p, trap)
		}
		if trap.Func == nil || !facts.OnExit(trap) || facts.Resets(trap) || !outlivesFunction(trap, facts.OnExit) {
			continue
		}
		h := facts.ReadHandler(trap)
		use, name := localOf(h, trap.Func)
		if use == nil {
			continue
		}
		tidied := tidiedIn(trap.Func, name) || facts.Kills(use) && slices.ContainsFunc(facts.Following(trap), func(s *shell.Stmt) bool { return s.Name == "wait" })
		switch o := trap.Options(); {
		case o.Errexit && o.Nounset && needs(use, name):
			p.Report(rule.SiteOf(trap), "$%s is local and is gone when the trap runs, so under set -u the trap fails, and the script with it", name).
				MildIf(tidied)
		case !tidied:
			p.Report(rule.SiteOf(trap), "$%s is local and is gone when the trap runs, so the trap does not clean it up", name).Mild()
		}
	}
}

// checkReturnTrap finds a RETURN trap that stays set, and so runs once more when the calling function returns.
func checkReturnTrap(p *rule.Pass, trap *shell.Stmt) {
	clears := func(s *shell.Stmt) bool { return s.Name == "trap" && facts.Catches(s, "RETURN") }
	h := facts.ReadHandler(trap)
	use, name := localOf(h, trap.Func)
	if use == nil || !trap.Options().Nounset || !needs(use, name) || slices.ContainsFunc(h.All, clears) || !outlivesFunction(trap, clears) {
		return
	}
	for _, call := range facts.Callers(trap.Func) {
		if call.Func != nil && outlivesFunction(call, clears) {
			p.Report(rule.SiteOf(trap), "the RETURN trap runs again when %s returns, where $%s is gone, so set -u ends the script", call.Func.Declares(), name).
				Fix = "End the trap's code with `trap - RETURN`."
			return
		}
	}
}

// needs reports whether a statement uses a variable with no default and no test before it, and so fails on it under set -u.
func needs(use *shell.Stmt, name string) bool {
	bare := func(s *shell.Stmt) bool { return facts.ContainsAny(s.Source(s.Stmt), "$"+name, "${"+name+"}") }
	return bare(use) && !slices.ContainsFunc(facts.Conditions(use, nil), func(c *shell.Stmt) bool { return slices.Contains(c.Reads, name) && !bare(c) })
}

// tidiedIn reports whether the function itself removes what the variable names, so that only a failure needs the trap.
func tidiedIn(fn *shell.Stmt, name string) bool {
	return slices.ContainsFunc(facts.Head(shell.Between(fn.Script.Readers(name), fn.Index, fn.Last)), func(s *shell.Stmt) bool {
		return facts.Tidies(s) && !onFailure(s)
	})
}

// outlivesFunction reports whether a trap is still set when its function has returned to the script.
func outlivesFunction(trap *shell.Stmt, replaces func(*shell.Stmt) bool) bool {
	fn := trap.Func
	if facts.Subshell(trap) != nil || slices.ContainsFunc(facts.TrapsAfter(trap), replaces) || facts.EndlessAfter(trap) != nil {
		return false
	}
	for s := trap; s != fn; s = s.Parent {
		if slices.ContainsFunc(facts.Following(s), facts.Exits) {
			return false
		}
	}
	return slices.ContainsFunc(facts.Callers(fn), func(call *shell.Stmt) bool { return facts.Subshell(call) == nil })
}

// localOf returns a statement of the handler that cleans up by a variable which only fn has.
func localOf(h facts.Handler, fn *shell.Stmt) (*shell.Stmt, string) {
	for _, st := range h.All {
		if !facts.Tidies(st) && !slices.Contains(h.Action, st) {
			continue
		}
		for _, name := range st.Reads {
			all := facts.Head(fn.Script.Assigns(name))
			declaredIn := func(f *shell.Stmt) bool {
				return slices.ContainsFunc(all, func(a *shell.Assign) bool { return a.Stmt.Func == f && a.Stmt.Name == "local" })
			}
			if declaredIn(fn) && (st.Func == nil || !declaredIn(st.Func)) && !slices.ContainsFunc(all, func(a *shell.Assign) bool { return !declaredIn(a.Stmt.Func) }) {
				return st, name
			}
		}
	}
	return nil, ""
}
