package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func expiredLocal() *Rule {
	return &Rule{
		Name: "expired-local", Area: robustness, Severity: report.Medium, Effort: report.Trivial,
		Finds: "a trap that cleans up by a local variable of a function which has returned by then",
		Notes: "A variable in double quotes is filled in when the trap is set, and is safe. So is a function that exits, clears the trap " +
			"or runs only in a subshell. A RETURN trap stays set, and runs again when the calling function returns; that counts under `set -u`.",
		Lesser: "`set -eu` is off or the variable has a default, so that the trap fails in silence; or the function also cleans up by itself",
		Impact: "Every run leaks what the trap was to remove. Under `set -eu` it also ends with an error, though its work succeeded.",
		Fix:    "Keep the value in a variable that is not local, under a name of its own.",
		Fires: []string{
			`set -eu
install() {
  local work
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  unpack "$work"
}
install`,
			`set -eu
finish() { kill "${server}"; }
main() { serve & local server=$!; trap finish EXIT; drive; }
main`,
			`set -eu
f() { local t; t=$(mktemp); trap "rm -f \"\$t\"" 0; }
f`,
			`set -u
f() { local t; t=$(mktemp); trap 'rm -f "$t"' RETURN; }
main() { f; }
main`,
		},
		Mild: []string{
			`f() { local t; t=$(mktemp); trap 'rm -f "$t"' EXIT; }
f`,
			`set -eu
f() { local t; t=$(mktemp); trap 'rm -f "${t:-}"' EXIT; }
f`,
			`set -eu
f() { local t; t=$(mktemp); trap 'rm -f "$t"' EXIT; use "$t"; rm "$t"; }
f`,
			`set -eu
finish() { if [ -d "${t:-}" ]; then rm -r "$t"; fi; }
f() { local t; t=$(mktemp -d); trap finish EXIT; }
f`,
			`set -eu
f() { local t; t=$(mktemp -d); trap '[ -z "${t:-}" ] || rm -r "$t"' EXIT; }
f`,
		},
		Quiet: []string{
			`set -eu
install() {
  install_dir=$(mktemp -d)
  trap 'rm -rf "$install_dir"' EXIT
  unpack "$install_dir"
}
install`,
			`f() { local t; t=$(mktemp); trap "rm -f '$t'" EXIT; }
f`,
			`f() { local t; t=$(mktemp); trap 'rm -f "$t"' EXIT; use "$t"; exit; }
f`,
			`f() { local t; t=$(mktemp); trap 'rm -f "$t"' EXIT; mv "$t" a; trap - EXIT; }
f`,
			`f() ( local t; t=$(mktemp); trap 'rm -f "$t"' EXIT )
f`,
			`f() { local t; t=$(mktemp); trap 'rm -f "$t"' EXIT; }
f &`,
			`f() { local t; t=$(mktemp); trap 'rm -f "$t"' RETURN; }
f`,
			`set -u
f() { local t; t=$(mktemp); trap 'rm -f "$t"; trap - RETURN' RETURN; }
main() { f; }
main`,
			`set -u
f() { local t; t=$(mktemp); trap 'rm -f "$t"' RETURN; }
main() { answer=$(f); }
main`,
			`finish() { local t; t=$(saved); rm -f "$t"; }
f() { local t=1; trap finish EXIT; }
f`,
			`f() { local jobs=(); serve & jobs+=($!); trap 'kill "${jobs[@]}"' EXIT; wait; }
f`,
		},
		script: checkExpiredLocal,
	}
}

func checkExpiredLocal(p *Pass, s *shell.Script) {
	for _, trap := range firstFew(s.Calls("trap")) {
		if trap.Func != nil && catches(trap, "RETURN") {
			checkReturnTrap(p, trap)
		}
		if trap.Func == nil || !onExit(trap) || resets(trap) || !outlivesFunction(trap, onExit) {
			continue
		}
		h := readHandler(trap)
		use, name := h.localOf(trap.Func)
		if use == nil {
			continue
		}
		tidied := tidiedIn(trap.Func, name) || kills(use) && slices.ContainsFunc(following(trap), func(s *shell.Stmt) bool { return s.Name == "wait" })
		switch o := trap.Options(); {
		case o.Errexit && o.Nounset && needs(use, name):
			p.report(siteOf(trap), "$%s is local and is gone when the trap runs, so under set -u the trap fails, and the script with it", name).
				lowIf(tidied, Sometimes)
		case !tidied:
			p.report(siteOf(trap), "$%s is local and is gone when the trap runs, so the trap does not clean it up", name).low(Seldom)
		}
	}
}

// checkReturnTrap finds a RETURN trap that stays set, and so runs once more when the calling function returns.
func checkReturnTrap(p *Pass, trap *shell.Stmt) {
	clears := func(s *shell.Stmt) bool { return s.Name == "trap" && catches(s, "RETURN") }
	h := readHandler(trap)
	use, name := h.localOf(trap.Func)
	if use == nil || !trap.Options().Nounset || !needs(use, name) || slices.ContainsFunc(h.all, clears) || !outlivesFunction(trap, clears) {
		return
	}
	for _, call := range callers(trap.Func) {
		if call.Func != nil && outlivesFunction(call, clears) {
			p.report(siteOf(trap), "the RETURN trap runs again when %s returns, where $%s is gone, so set -u ends the script", call.Func.Declares(), name).
				Fix = "End the trap's code with `trap - RETURN`."
			return
		}
	}
}

// needs reports whether a statement uses a variable with no default and no test before it, and so fails on it under set -u.
func needs(use *shell.Stmt, name string) bool {
	bare := func(s *shell.Stmt) bool { return containsAny(s.Source(s.Stmt), "$"+name, "${"+name+"}") }
	return bare(use) && !slices.ContainsFunc(conditions(use, nil), func(c *shell.Stmt) bool { return slices.Contains(c.Reads, name) && !bare(c) })
}

// tidiedIn reports whether the function itself removes what the variable names, so that only a failure needs the trap.
func tidiedIn(fn *shell.Stmt, name string) bool {
	return slices.ContainsFunc(head(shell.Between(fn.Script.Readers(name), fn.Index, fn.Last)), func(s *shell.Stmt) bool {
		return tidies(s) && !onFailure(s)
	})
}

// outlivesFunction reports whether a trap is still set when its function has returned to the script.
func outlivesFunction(trap *shell.Stmt, replaces func(*shell.Stmt) bool) bool {
	fn := trap.Func
	if subshell(trap) != nil || slices.ContainsFunc(trapsAfter(trap), replaces) || endlessAfter(trap) != nil {
		return false
	}
	for s := trap; s != fn; s = s.Parent {
		if slices.ContainsFunc(following(s), exits) {
			return false
		}
	}
	return slices.ContainsFunc(callers(fn), func(call *shell.Stmt) bool { return subshell(call) == nil })
}

// localOf returns a statement of the handler that cleans up by a variable which only fn has.
func (h handler) localOf(fn *shell.Stmt) (*shell.Stmt, string) {
	for _, st := range h.all {
		if !tidies(st) && !slices.Contains(h.action, st) {
			continue
		}
		for _, name := range st.Reads {
			all := head(fn.Script.Assigns(name))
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
