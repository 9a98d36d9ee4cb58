package failures

import (
	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unreachedHandler finds code for a failure, or for an empty result, that can never run.
//
// Under `set -e` the script ends before it reads `$?`, and before it tests what a search such as `grep`, `pgrep` or `lsof`
// found; with `pipefail` the search may be anywhere in a pipe. After `|| true`, after `local x=$(...)`, after an `if` that has
// not run and under `if !`, `$?` is always 0. Without `pipefail`, a pipe into a filter such as `tee` or `tail` has the filter's
// status. `PIPESTATUS` is reset by `|| true`, and sees no pipe inside `$(...)`. A handler that would do nothing but fail is
// left alone.
//
// It is milder if the handler would only say why and fail; the search is for text or files and not for a process; or the file
// never calls the function that holds it.
func unreachedHandler() *rule.Rule {
	return &rule.Rule{
		Name: "unreached-handler", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The retry, the roll-back or the clean-up never happens: the script stops without a word, or takes a failed run for a good one.",
		Fix:    "Write `status=0; command || status=$?`.",
		Script: checkUnreachedHandler,
	}
}

func checkUnreachedHandler(p *rule.Pass, s *shell.Script) {
	for _, reader := range s.Readers("?") {
		checkStatus(p, reader)
	}
	for _, reader := range s.Readers("PIPESTATUS") {
		checkPipeStatus(p, reader)
	}
	for _, filter := range s.Calls("tee", "tail", "head", "sed", "cut", "tr", "wc") {
		checkFiltered(p, filter)
	}
	for _, st := range s.Stmts {
		if st.Options().Errexit && facts.OnlyAssigns(st) && st.Last > st.Index {
			checkSearch(p, st)
		}
	}
}
