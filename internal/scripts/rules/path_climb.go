package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func pathClimb() *Rule {
	return &Rule{
		Name: "path-climb", Area: portability, Severity: report.Info, Effort: report.Trivial,
		Finds:  "three or more `../` to find a root",
		Notes:  "Messages, patterns, URLs and the targets of relative links are left alone.",
		Impact: "The path breaks, or leads somewhere else, when the script is moved, linked or installed.",
		Fix:    "Ask `git rev-parse --show-toplevel`, search upward for a marker file, or take the root as a setting.",
		Fires: []string{
			`root=$(cd "$(dirname "$0")/../../.." && pwd)`,
			`source "$here/../../../../lib.sh"`,
			`ROOT="${ROOT:-$here/../../..}"`,
			`../../../bin/tool run`,
			`for f in ../../../*.md; do :; done`,
		},
		Quiet: []string{
			`root=$(git rev-parse --show-toplevel)`,
			`cd ../..`,
			`echo "see ../../../README"`,
			`ln -s ../../../lib/x y`,
			`# cd ../../..`,
			`hint="run it from ../../.. instead"`,
			`wget "$base_url/../../../Release"`,
			`cd vendor/a/b
git apply ../../../fix.patch`,
		},
		script: checkPathClimb,
	}
}

func checkPathClimb(p *Pass, s *shell.Script) {
	const climb = "../../.."
	for _, st := range s.Stmts {
		if prints(st) || st.Is("ln", "sed", "grep", "awk") {
			continue
		}
		climbs := func(w shell.Word) bool {
			fallback, _ := w.Sole().Default()
			text := w.Text + fallback.Text
			if strings.HasPrefix(text, climb) && justDescended(st) {
				return false
			}
			return strings.Contains(text, climb) && !strings.ContainsAny(text, " \n") && !containsAny(strings.ToLower(text), "://", "url}")
		}
		found := false
		for w := range words(st) {
			found = found || climbs(w)
		}
		if call, ok := st.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			found = found || climbs(shell.NewWord(call.Args[0]))
		}
		if slices.ContainsFunc(st.Sets, func(a *shell.Assign) bool { return slices.ContainsFunc(a.List, climbs) }) || found {
			at := siteOf(st)
			if st.IsLoop() {
				at.End = at.Line
			}
			p.report(at, "the path depends on how deep in the tree the script lies")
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
