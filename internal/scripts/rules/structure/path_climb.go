package structure

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// pathClimb finds three or more `../` to find a root.
//
// Messages, patterns, URLs and the targets of relative links are left alone.
func pathClimb() *rule.Rule {
	return &rule.Rule{
		Name: "path-climb", Area: rule.Portability, Severity: report.Info, Effort: report.Trivial,
		Impact: "The path breaks, or leads somewhere else, when the script is moved, linked or installed.",
		Fix:    "Ask `git rev-parse --show-toplevel`, search upward for a marker file, or take the root as a setting.",
		Script: checkPathClimb,
	}
}

func checkPathClimb(p *rule.Pass, s *shell.Script) {
	const climb = "../../.."
	for _, st := range s.Stmts {
		if facts.Prints(st) || st.Is("ln", "sed", "grep", "awk") {
			continue
		}
		climbs := func(w shell.Word) bool {
			fallback, _ := w.Sole().Default()
			text := w.Text + fallback.Text
			if strings.HasPrefix(text, climb) && justDescended(st) {
				return false
			}
			return strings.Contains(text, climb) && !strings.ContainsAny(text, " \n") && !facts.ContainsAny(strings.ToLower(text), "://", "url}")
		}
		found := false
		for w := range facts.Words(st) {
			found = found || climbs(w)
		}
		if call, ok := st.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			found = found || climbs(shell.NewWord(call.Args[0]))
		}
		if slices.ContainsFunc(st.Sets, func(a *shell.Assign) bool { return slices.ContainsFunc(a.List, climbs) }) || found {
			at := rule.SiteOf(st)
			if st.IsLoop() {
				at.End = at.Line
			}
			p.Report(at, "the path depends on how deep in the tree the script lies")
		}
	}
}

// justDescended reports whether the script has just gone down by a fixed path, so that a climb only comes back.
func justDescended(st *shell.Stmt) bool {
	cds := shell.Between(st.Script.Calls("cd"), st.Index-8, st.Index-1)
	if len(cds) == 0 {
		return false
	}
	to := cds[len(cds)-1].Operands()
	return len(to) == 1 && to[0].Literal() && strings.Contains(to[0].Text, "/") && !strings.ContainsAny(to[0].Text[:1], "./~")
}
