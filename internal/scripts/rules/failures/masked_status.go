package failures

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// maskedStatus finds `local x=$(...)`, which hides the command's exit status.
//
// `export`, `declare`, `typeset` and `readonly` do the same. A substitution that ends in `|| ...` has dealt with the failure.
func maskedStatus() *rule.Rule {
	return &rule.Rule{
		Name: "masked-status", Area: rule.Robustness, Severity: report.Info, Effort: report.Trivial,
		Impact: "The status is that of `local`, so neither `set -e` nor `||` sees the command fail.",
		Fix:    "Declare the variable on one line and assign it on the next.",
		Script: checkMaskedStatus,
	}
}

func checkMaskedStatus(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Calls("local", "export", "declare", "typeset", "readonly") {
		if i := slices.IndexFunc(st.Sets, substitutes); i >= 0 {
			p.Report(rule.SiteOf(st), "%s hides the status of the command that sets $%s", st.Name, st.Sets[i].Name)
		}
	}
}

func substitutes(a *shell.Assign) bool {
	for part := range a.Value.Parts {
		if inner := a.Stmt.Script.Substituted(part.Subst); len(inner) > 0 && inner[0].Op() != syntax.OrStmt {
			return true
		}
	}
	return false
}
