package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func reversedStatus() *Rule {
	return &Rule{
		Name: "reversed-status", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a status that says the opposite of what happened",
		Notes: "A complaint about the command line ends in the function that prints the help, and that exits 0. Or, with `pipefail`, " +
			"`grep -q` finds a match and leaves, and `git log`, which writes each commit on its own, dies of SIGPIPE.",
		Impact: "An agent takes a run that did nothing for a good one, or a check for unpushed commits finds none.",
		Fix:    "Exit with 2 after a wrong command line.",
		Fires: []string{
			`usage() { echo "usage: stop NAME"; exit 0; }
case $1 in
  --help) usage ;;
  -*) echo "unknown option $1" >&2; usage ;;
esac`,
			`set -o pipefail
if git log --oneline origin/main..HEAD | grep -q .; then git push; fi`,
		},
		Quiet: []string{
			`usage() { echo "usage: stop NAME"; exit "$1"; }
case $1 in
  --help) usage 0 ;;
  -*) echo "unknown option $1" >&2; usage 2 ;;
esac`,
			`usage() { echo "usage: stop NAME"; exit 0; }
echo "Stops a run."
usage`,
			`usage() { [ "$bad" ] && exit 2; exit 0; }
echo "unknown option"
usage`,
			`if git log --oneline origin/main..HEAD | grep -q .; then git push; fi`,
			`set -o pipefail
git log -1 | grep -q wip && exit
git log -n 1 | grep -q wip && exit
git log --max-count=1 | grep -q wip && exit
git log | grep wip >/dev/null && exit`,
			`usage() { [ $# -eq 0 ] || die "$1"; exit 0; }
echo "unknown option"
usage "$1"`,
		},
		script: checkReversedStatus,
	}
}

func checkReversedStatus(p *Pass, s *shell.Script) {
	for _, call := range s.Stmts {
		if help := s.Funcs[call.Name]; help != nil && call.Prev != nil && nameHas(call.Name, "usage", "help") && complains(call.Prev) && quits(call) && onlySucceeds(help) {
			p.report(siteOf(call), "this complaint ends in %s, which exits 0, so the caller takes a wrong command line for success", call.Name)
		}
	}
	for _, log := range s.Calls("git") {
		if rest := downstream(log); gitRuns(log, "log") && log.Options().Pipefail && log.Pipeline().Checked() && !oneCommit(log) &&
			len(rest) == 1 && rest[0].Name == "grep" && rest[0].Flag("q") {
			p.report(siteOf(log), "grep -q leaves at its first match, git log can then die of SIGPIPE, and pipefail turns the match into none").
				Fix = "Let grep read to the end: write `>/dev/null` in place of `-q`."
		}
	}
}

// onlySucceeds reports whether a function's only way out is its last command, an `exit 0`.
func onlySucceeds(fn *shell.Stmt) bool {
	last := fn.Script.Stmts[fn.Last]
	return last.Has("0") && !slices.ContainsFunc(head(fn.Inside()), func(s *shell.Stmt) bool { return s != last && quits(s) })
}

func complains(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return nameHas(w.Text, "unknown", "invalid", "required", "error", "missing", "unexpected")
	})
}

func oneCommit(log *shell.Stmt) bool {
	return log.Has("-1", "1", "-n1", "--max-count=1", "--no-walk") || argHolds(log, "^!")
}
