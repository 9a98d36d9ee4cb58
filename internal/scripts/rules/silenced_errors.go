package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func silencedErrors() *Rule {
	return &Rule{
		Name: "silenced-errors", Area: robustness, Severity: report.Low, Odds: Sometimes, Effort: report.Trivial, Idiom: true,
		Finds: "a `2>/dev/null` on the `exec` that opens or closes a lock's descriptor",
		Notes: "An `exec` with no command keeps all its redirections, for the rest of the shell and for every program that it starts. " +
			"It is fine if standard output goes too, as for a daemon, or if nothing follows in that function or subshell.",
		Impact: "No later error or warning is ever seen, neither the script's nor its agent's.",
		Fix:    "Put the redirection on a group: `{ exec 9>\"$lock\"; } 2>/dev/null`.",
		Fires: []string{
			`exec 9>"$lock" 2>/dev/null || exit
flock 9
agent`,
			`exec {held}>&- 2>/dev/null
agent`,
		},
		Quiet: []string{
			`{ exec 9>"$lock"; } 2>/dev/null || exit
flock 9
agent`,
			`exec >/dev/null 2>/dev/null
serve`,
			`exec 3>&2 2>/dev/null
probe
exec 2>&3`,
			`(exec 3<>/dev/tcp/localhost/80 2>/dev/null) && echo up`,
			`exec serve 9>&- 2>/dev/null`,
			`release() { exec 9>&- 2>/dev/null || true; }`,
			`(exec 9>&- >/dev/null 2>/dev/null; heartbeat) &`,
			`(exec 9>"$lock" 2>/dev/null; flock 9; agent) 2>/dev/null`,
			`exec 4>&2
exec 9>"$lock" 2>/dev/null
exec 2>&4
agent`,
		},
		script: checkSilencedErrors,
	}
}

func checkSilencedErrors(p *Pass, s *shell.Script) {
	silences := func(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == "2" && r.Word.Lit() == "/dev/null" }
	otherFile := func(r *syntax.Redirect) bool {
		return r.N != nil && !oneOf(r.N.Value, "0", "1", "2") && !oneOf(r.Word.Lit(), "1", "2")
	}
	for _, exec := range s.Calls("exec") {
		within := subshell(exec)
		if execs(exec) || !slices.ContainsFunc(exec.Redirs, silences) || !slices.ContainsFunc(exec.Redirs, otherFile) || exec.Output() != "" ||
			within != nil && discards(within) || strings.Contains(exec.Source(exec.Stmt), "/dev/tcp/") {
			continue
		}
		next := later(whole(exec), lookBack, func(st *shell.Stmt) bool { return acts(st) && !quick(st) || toStderr(st) })
		if next != nil && (next.Name != "exec" || slices.ContainsFunc(next.Redirs, otherFile)) && (within == nil || within.Contains(next)) {
			p.report(siteOf(exec), "this exec has no command, so standard error stays on /dev/null from here on")
		}
	}
}
