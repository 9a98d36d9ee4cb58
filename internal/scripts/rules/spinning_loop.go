package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func spinningLoop() *Rule {
	return &Rule{
		Name: "spinning-loop", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a loop that never ends once its arguments or its input have run out",
		Notes: "`shift 2` shifts nothing when one argument is left, and `read` returns at once at the end of its input. " +
			"`set -e` ends both loops, and `set -u` ends one that uses a bare `$2`.",
		Lesser: "it is the input that runs out, or a sourced file may turn `set -e` on",
		Impact: "An agent or a scheduler that runs the script has no Ctrl-C, so the script keeps a processor busy until someone kills it.",
		Fix:    "Check that the value is there: `${2:?needs a value}`, or `shift 2 || exit`.",
		Fires: []string{
			`while [ $# -gt 0 ]; do
  case $1 in
    --task) task=${2:-}; shift 2 ;;
    *) shift ;;
  esac
done`,
			`while [ -n "$1" ]; do task=$2; shift 2; done`,
		},
		Mild: []string{
			`set -e
pick() { while :; do read -r n; [ "$n" ] && break; done; echo "$n"; }
choice=$(pick)`,
			`. ./common.sh
while (($#)); do task=$2; shift 2; done`,
		},
		Quiet: []string{
			`while [ $# -gt 0 ]; do
  case $1 in
    --task) task=${2:?needs a value}; shift 2 ;;
    *) shift ;;
  esac
done`,
			`set -e
while (($#)); do task=$2; shift 2; done`,
			`set -u
while (($#)); do task=$2; shift 2; done`,
			`while (($#)); do task=$2; shift 2 || break; done`,
			`while (($#)); do [ -n "$2" ] || exit; task=$2; shift 2; done`,
			`while (($#)); do if [ -n "$2" ]; then task=$2; shift 2; else shift; fi; done`,
			`while [ $# -ge 2 ]; do task=$2; shift 2; done`,
			`while :; do read -r n || break; [ "$n" ] && break; done`,
			`while :; do read -r n; n=${n:-1}; [ "$n" ] && break; done`,
			`while :; do read -r n; [ -z "$n" ] && break; done`,
			`set -u
while (($#)); do tasks+=("$2"); shift 2; done`,
			`eval set -- "$(getopt t: "$@")"
while (($#)); do task=$2; shift 2; done`,
			`while (($#)); do task=$2; shift 2; [ "$task" ] || exit; done`,
			`while (($#)); do task=$2; require "$task"; shift 2; done`,
			`while :; do read -r n; case $n in n) exit ;; *) break ;; esac; done`,
			`while :; do read -r n; [ "$n" ] && break; ((++tries > 2)) && exit; done`,
		},
		script: checkSpinningLoop,
	}
}

func checkSpinningLoop(p *Pass, s *shell.Script) {
	// dash ends the script when shift fails.
	for _, shift := range s.Calls("shift") {
		if loop := shift.Loop(); loop != nil && shift.Has("2") && oneOf(s.Shell, "", "bash") && overArguments(loop) && unheeded(shift) && !demandsValue(shift, loop) {
			p.report(siteOf(shift), "if this option comes last with no value, shift 2 shifts nothing and the loop never ends").lowIf(mayBeHeeded(shift), Often)
		}
	}
	for _, read := range s.Calls("read") {
		// A script that tests for a terminal asks only there.
		if loop := read.Loop(); loop != nil && read.Parent == loop && forever(loop) && !s.File.Mentions("-t 0") && asksAgain(read, loop) {
			p.report(siteOf(read), "at the end of input, as under an agent or cron, read fails at once and the loop asks again for ever").
				low(Often).Fix = "Leave the loop when read fails: `read ... || return`."
		}
	}
}

// overArguments reports whether a loop goes on while any argument is left.
func overArguments(loop *shell.Stmt) bool {
	test := loop.Inside()[0]
	return test.Role == shell.Cond && test.IsTest() && (slices.Contains(test.Reads, "#") || slices.Contains(test.Reads, "1")) &&
		!containsAny(test.Source(test.Stmt), "2", "-gt 1", "> 1")
}

// demandsValue reports whether something in the same turn as a shift may look at whether the value is there, or fail without it.
func demandsValue(shift, loop *shell.Stmt) bool {
	demands := func(s *shell.Stmt) bool {
		if s.Name == "" && !onlyAssigns(s) {
			return false
		}
		text := s.Source(s.Cmd)
		return quits(s) || acts(s) || s.Name == "break" || slices.Contains(s.Reads, "#") || s.IsTest() && slices.Contains(s.Reads, "2") ||
			containsAny(text, "${2:?", "${2?") || s.Options().Nounset && containsAny(text, "$2", "${2}")
	}
	near := slices.DeleteFunc(conditions(shift, loop), func(s *shell.Stmt) bool { return conditionOf(s, loop) })
	for at := shift; at != loop; at = at.Parent {
		for before, n := at.Prev, 0; before != nil && n < nextSteps; before, n = before.Prev, n+1 {
			near = append(near, firstFew(before.Tree())...)
		}
	}
	for _, after := range firstFew(following(shift)) {
		near = append(near, firstFew(after.Tree())...)
	}
	return slices.ContainsFunc(near, demands) || len(shift.Script.Calls("getopt")) > 0
}

// asksAgain reports whether a loop's only answer to a failed read is another turn: it takes no empty answer, and hands it to no one.
func asksAgain(read, loop *shell.Stmt) bool {
	if len(read.Sets) == 0 || len(read.Redirs)+len(loop.Redirs) > 0 || read.Flag("tu") || read.Checked() || fatal(read) || read.Script.File.Skill || readLoop(loop).bounded {
		return false
	}
	name, inside := read.Sets[len(read.Sets)-1].Name, head(loop.Inside())
	leaves := func(s *shell.Stmt) bool { return quits(s) || s.Name == "break" }
	return slices.ContainsFunc(inside, leaves) && !slices.ContainsFunc(inside, func(s *shell.Stmt) bool {
		return s.Name == "sleep" || leaves(s) && len(conditions(s, loop)) == 0 ||
			slices.Contains(s.Reads, name) && (acts(s) || containsAny(s.Source(s.Stmt), "-z ", name+":-", `"")`, "*)", `""|`, `|""`, "'')", `= ""`))
	})
}
