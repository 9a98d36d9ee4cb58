package failures

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// reversedStatus finds a status that says the opposite of what happened.
//
// A complaint about the command line ends in the function that prints the help, and that exits 0. Or, with `pipefail`, `grep
// -q` finds a match and leaves, and `git log`, which writes each commit on its own, dies of SIGPIPE.
func reversedStatus() *rule.Rule {
	return &rule.Rule{
		Name: "reversed-status", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "An agent takes a run that did nothing for a good one, or a check for unpushed commits finds none.",
		Fix:    "Exit with 2 after a wrong command line.",
		Script: checkReversedStatus,
	}
}

func checkReversedStatus(p *rule.Pass, s *shell.Script) {
	for _, call := range s.Stmts {
		if help := s.Funcs[call.Name]; help != nil && call.Prev != nil && facts.NameHas(call.Name, "usage", "help") && complains(call.Prev) && facts.Quits(call) && onlySucceeds(help) {
			p.Report(rule.SiteOf(call), "this complaint ends in %s, which exits 0, so the caller takes a wrong command line for success", call.Name)
		}
	}
	for _, log := range s.Calls("git") {
		if rest := facts.Downstream(log); facts.GitRuns(log, "log") && log.Options().Pipefail && log.Pipeline().Checked() && !oneCommit(log) &&
			len(rest) == 1 && rest[0].Name == "grep" && rest[0].Flag("q") {
			p.Report(rule.SiteOf(log), "grep -q leaves at its first match, git log can then die of SIGPIPE, and pipefail turns the match into none").
				Fix = "Let grep read to the end: write `>/dev/null` in place of `-q`."
		}
	}
}

// onlySucceeds reports whether a function's only way out is its last command, an `exit 0`.
func onlySucceeds(fn *shell.Stmt) bool {
	last := fn.Script.Stmts[fn.Last]
	return last.Has("0") && !slices.ContainsFunc(facts.Head(fn.Inside()), func(s *shell.Stmt) bool { return s != last && facts.Quits(s) })
}

func complains(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return facts.NameHas(w.Text, "unknown", "invalid", "required", "error", "missing", "unexpected")
	})
}

func oneCommit(log *shell.Stmt) bool {
	return log.Has("-1", "1", "-n1", "--max-count=1", "--no-walk") || facts.ArgHolds(log, "^!")
}
