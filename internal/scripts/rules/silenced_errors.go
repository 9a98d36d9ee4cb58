package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func silencedErrors() *Rule {
	return &Rule{
		Name: "silenced-errors", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds:  "a `2>/dev/null` on the `exec` that opens or closes a lock's descriptor",
		Notes:  "An `exec` with no command keeps all its redirections, for the rest of the shell and for every program that it starts.",
		Lesser: "the script has no more to do in that function or subshell",
		Impact: "No later error or warning is ever seen, neither the script's nor its agent's.",
		Fix:    "Put the redirection on a group: `{ exec 9>\"$lock\"; } 2>/dev/null`.",
		Fires: []string{
			`exec 9>"$lock" 2>/dev/null || exit
flock 9
agent`,
			`exec {held}>&- 2>/dev/null
agent`,
		},
		Mild: []string{
			`release() { exec 9>&- 2>/dev/null || true; }`,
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
		if execs(exec) || !slices.ContainsFunc(exec.Redirs, silences) || !slices.ContainsFunc(exec.Redirs, otherFile) {
			continue
		}
		next, within := later(whole(exec), lookBack, func(st *shell.Stmt) bool { return acts(st) && !quick(st) || toStderr(st) }), subshell(exec)
		followed := next != nil && (within == nil || within.Contains(next))
		if followed || within == nil && exec.Func != nil {
			p.report(siteOf(exec), "this exec has no command, so standard error stays on /dev/null from here on").lowIf(!followed, Sometimes)
		}
	}
}
