package waits

import (
	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// fixedSleep finds any other fixed sleep after an action.
//
// A sleep in a poll, in the background, at the start of a block or of a length that is not known is left alone, and so is one
// between two samples of the same thing.
func fixedSleep() *rule.Rule {
	return &rule.Rule{
		Name: "fixed-sleep", Area: rule.Inefficiency, Severity: report.Info, Effort: report.Small,
		Impact: "The script always pays the whole wait, and still fails when the action takes longer.",
		Fix:    "Poll for the effect of the action, with a deadline.",
		Script: func(p *rule.Pass, s *shell.Script) {
			for _, z := range p.SleepsOf(s, facts.AfterAction) {
				p.Report(rule.SiteOf(z.Stmt), "sleeps %s after line %d, whether or not that is done", span(z.Seconds), z.Cause.Line)
			}
		},
	}
}
