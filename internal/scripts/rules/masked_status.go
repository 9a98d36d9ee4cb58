package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func maskedStatus() *Rule {
	return &Rule{
		Name: "masked-status", Area: robustness, Severity: report.Info, Effort: report.Trivial,
		Finds: "`local x=$(...)`, which hides the command's exit status",
		Notes: "`export`, `declare`, `typeset` and `readonly` do the same. A substitution that ends in `|| ...` has dealt " +
			"with the failure.",
		Impact: "The status is that of `local`, so neither `set -e` nor `||` sees the command fail.",
		Fix:    "Declare the variable on one line and assign it on the next.",
		Fires: []string{
			`f() {
  local sha=$(git rev-parse HEAD)
}`,
			`export A="x$(date)"`,
			`readonly top="$(pwd)"`,
		},
		Quiet: []string{
			`f() {
  local sha
  sha=$(git rev-parse HEAD)
}`,
			`f() { local a=$1 n=$((1+2)); }`,
			`f() { local a=$(cat x || true); }`,
			`f() { local a='$(x)'; }`,
		},
		script: checkMaskedStatus,
	}
}

func checkMaskedStatus(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("local", "export", "declare", "typeset", "readonly") {
		if i := slices.IndexFunc(st.Sets, substitutes); i >= 0 {
			p.report(siteOf(st), "%s hides the status of the command that sets $%s", st.Name, st.Sets[i].Name)
		}
	}
}

func substitutes(a *shell.Assign) bool {
	for part := range a.Value.Parts {
		if inner := a.Stmt.Script.Commands(part.Subst); len(inner) > 0 && inner[0].Op() != syntax.OrStmt {
			return true
		}
	}
	return false
}
