// Package rule says what a rule of the script audit is, how it reports, and how a list of rules is applied.
// It imports facts, secret, shell and report, and knows no rule.
package rule

import (
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// The areas of a report.
const (
	Inefficiency = "inefficiency"
	Duplication  = "duplication"
	Portability  = "portability"
	Robustness   = "robustness"
)

// Rule is one class of fault. No rule depends on another.
type Rule struct {
	Name string
	Area string
	// Milder is the severity of the rule's milder form. It is empty if there is none.
	Severity, Milder report.Severity
	Effort           report.Effort
	// Idiom is set if the fault is a way of writing, which one edit mends everywhere, so that no file needs a row of its own.
	Idiom       bool
	Impact, Fix string

	// A rule has at least one of these.
	Script func(*Pass, *shell.Script)
	Python func(*Pass, *shell.Python)
	Across func(files int) survey
}
