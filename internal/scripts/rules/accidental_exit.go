package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func accidentalExit() *Rule {
	return &Rule{
		Name: "accidental-exit", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a command that ends the script under `set -e` or `set -u` though nothing has gone wrong",
		Notes: "`((n++))` fails when n was 0, in bash 4.1 and later. `wait` fails for a job that was just killed, unless the job traps the signal, and `local` outside a function. A function that ends in " +
			"`test && action` fails whenever there is nothing to do. None ends the script in a condition, in a `$(...)`, or in a function that is only called there. " +
			"Under `set -u`, an array that is declared without `=()` cannot be counted until it has an element.",
		Lesser: "the file never calls the function that holds it; or the function that ends in a test is not one that logs",
		Impact: "The script stops without a word, halfway through a sweep or a shutdown, and all that it was still to clean up stays.",
		Fix:    "Write `n=$((n + 1))`.",
		Fires: []string{
			`set -e
removed=0
for dir in a b; do
  rm -rf "$dir"
  ((removed++))
done`,
			`set -euo pipefail
passed=0
pass() { let passed++; }
pass`,
			`set -e
main() { local n=0; [ -d . ] && (( n++ )); echo "$n"; }
main`,
			`set -e
sleep 9 &
job=$!
kill "$job" 2>/dev/null || true
wait "$job" 2>/dev/null`,
			`set -e
trace() { [ -n "$VERBOSE" ] && echo "$*"; }
trace starting
echo started`,
			`set -e
case stop in stop) local pid=1 ;; esac`,
			`set -e
n=0
if [ "$n" -gt 0 ]; then :; else ((n++)); fi`,
			`set -e
n=0
if ! [ "$n" -gt 0 ]; then ((n++)); fi`,
			`set -e
beat() { trap 'exit 0' TERM; while :; do sleep 0.1; done; }
beat >/dev/null 2>&1 &
job=$!
kill -9 "$job"
wait "$job"`,
			`set -eu
declare -a stale
for run in a b; do if [ -e "$run" ]; then stale+=("$run"); fi; done
if [ "${#stale[@]}" -eq 0 ]; then echo clean; fi`,
			`set -eu
declare -A owner since
if [ -e a ]; then owner[a]=1 since[a]=1; fi
[[ ${#owner[@]} -gt 0 ]] || echo none
[[ ${#since[@]} -gt 0 ]] || echo none`,
		},
		Mild: []string{
			`set -e
tidy() { for f in a b; do [[ -f $f ]] && rm "$f"; done; }
tidy
echo tidied`,
			`set -e
settle() { [ -z "$until" ] && until=today; }
settle
echo "$until"`,
			`set -e
count() { local n=0; ((n++)); }`,
			`set -e
pages() { for n in 1 2; do [ $n = 3 ] && break; done; }
pages
echo listed`,
		},
		Quiet: []string{
			`set -e
removed=0
for dir in a b; do
  rm -rf "$dir"
  removed=$((removed + 1))
done`,
			`n=0
((n++))`,
			`set -e
n=1
((n++))`,
			`set -e
n=0
((++n))
((n++))`,
			`set -e
n=0
if [ "$n" -gt 0 ]; then ((n++)); fi
((n > 0)) && ((n++))`,
			`set -e
attempt=0
again() { ((attempt++)); }
attempt=1
again`,
			`set -e
beat() { trap 'exit 0' TERM; touch ready; while :; do sleep 0.1; done; }
beat &
job=$!
until [ -e ready ]; do sleep 0.1; done
kill "$job"
wait "$job"`,
			`set -e
n=0
((n++)) || true`,
			`set -e
count() { local n=0; ((n++)); echo "$n"; }
total=$(count)
count || echo failed
set +e
count`,
			`set -e
sleep 9 &
job=$!
kill "$job"
wait "$job" || true`,
			`set -e
ready() { [ -d . ] && [ -w . ]; }
ready
echo ready`,
			`set -e
trace() { [ -n "$VERBOSE" ] && echo "$*" || true; }
trace starting
echo started`,
			`set -e
collect() { while read -r line; do [ -n "$line" ] && all+=("$line"); done <<<a; }
collect
echo collected`,
			`set -e
pages() { n=0; while :; do n=$((n + 1)); [ $n = 2 ] && break; done; }
pages
echo listed`,
			`set -e
pages() { for ((n = 0; ; n++)); do [ $n = 2 ] && break; done; }
pages
echo listed`,
			`set -e
pages() { n=0; until false; do n=$((n + 1)); [ $n = 2 ] && break; done; }
pages
echo listed`,
			`set -e
count() { local n=0; ((n++)); echo counted; }
export -f count
bash -c count`,
			`set -eu
declare -a stale=() live
mapfile -t live </dev/null
if [ "${#stale[@]}" -eq 0 ] && [ "${#live[@]}" -eq 0 ]; then echo clean; fi`,
			`set -eu
declare -A owner
owner[a]=1
[[ ${#owner[@]} -gt 0 ]] || echo none`,
			`set -eu
declare -a hosts
fill() { local -n into=$1; into=(a); }
fill hosts
[ ${#hosts[@]} -gt 0 ]`,
			`set -eu
declare -A seen
load() { seen[a]=1; }
load
[ ${#seen[@]} -gt 0 ]`,
			`set -eu
declare -a stale
[[ -z ${stale[*]+set} || ${#stale[@]} -eq 0 ]]`,
		},
		script: checkAccidentalExit,
	}
}

func checkAccidentalExit(p *Pass, s *shell.Script) {
	say := func(st *shell.Stmt, f fate, format string, args ...any) *Fault {
		return p.report(siteOf(st), format, args...).lowIf(f != doomed, Sometimes)
	}
	for _, st := range s.Calls("((") {
		if name := incremented(st); name != "" && fatal(st) && startsAtZero(st, name) && (st.Next == nil || !quits(st.Next)) {
			say(st, fateOf(st), "the increment fails while $%s is 0, so set -e ends the script the first time that it counts", name)
		}
	}
	for _, st := range s.Calls("wait") {
		if fatal(st) && justKilled(st) {
			say(st, fateOf(st), "wait has the status of the job that was just killed, so set -e ends the script here").
				Fix = "Write `wait \"$pid\" || true`."
		}
	}
	for _, st := range s.Calls("local") {
		if st.Func == nil && s.Shell != "zsh" && fatal(st) {
			say(st, doomed, "local fails outside a function, so set -e ends the script here").Fix = "Leave out the word `local`."
		}
	}
	checkBareArrays(p, s)
	for _, fn := range s.Stmts {
		if fn.Declares() == "" || !fn.Options().Errexit && !s.Stmts[fn.Last].Options().Errexit {
			continue
		}
		ends := closers(fn)
		idle := slices.IndexFunc(ends, failsWhenIdle)
		call := slices.IndexFunc(callers(fn), func(call *shell.Stmt) bool { return goesOn(call) && fatal(call) })
		if idle >= 0 && call >= 0 {
			call := callers(fn)[call]
			logs := prints(call) || nameHas(call.Name, "verbose", "trace", "vlog", "dbg")
			say(ends[idle], fateOf(call), "%s fails when this last test is false, so set -e ends the script at a call such as that of line %d", fn.Declares(), call.Line).
				lowIf(!logs, Mostly).mildIf(!logs && asksPresence(ends[idle])).
				Fix = "Write it as an `if`, or end the function with `return 0`."
		}
	}
}

// incremented returns the n of a statement that is only ((n++)), whose status comes from the value before.
func incremented(st *shell.Stmt) string {
	var x syntax.ArithmExpr
	switch cmd := st.Cmd.(type) {
	case *syntax.ArithmCmd:
		x = cmd.X
	case *syntax.LetClause:
		x = cmd.Exprs[len(cmd.Exprs)-1]
	}
	if step, ok := x.(*syntax.UnaryArithm); ok && step.Post && step.Op == syntax.Inc && len(st.Sets) == 1 {
		return st.Sets[0].Name
	}
	return ""
}

// startsAtZero reports whether a counter can be 0 at a statement. A function gets a global as its callers leave it.
func startsAtZero(st *shell.Stmt, name string) bool {
	zeroes := func(at *shell.Stmt) []*shell.Assign {
		return slices.DeleteFunc(at.Reaching(name), func(a *shell.Assign) bool { return a.Value.Text != "0" || a.Append || provenPositive(at, name) })
	}
	from, calls := zeroes(st), callers(st.Func)
	if len(from) == 0 || len(calls) == 0 || slices.ContainsFunc(from, func(a *shell.Assign) bool { return a.Stmt.Func != nil }) {
		return len(from) > 0
	}
	return slices.ContainsFunc(calls, func(call *shell.Stmt) bool { return len(zeroes(call)) > 0 })
}

// provenPositive reports whether a statement runs only once a test such as [ "$n" -gt 0 ] has held.
func provenPositive(st *shell.Stmt, name string) bool {
	var test *shell.Stmt
	switch {
	case st.Parent == nil:
		return false
	case st.Role == shell.Right && st.Parent.Op() == syntax.AndStmt:
		test, _ = sides(st.Parent)
	default:
		if clause, ok := st.Parent.Cmd.(*syntax.IfClause); !ok || !slices.Contains(clause.Then, st.Stmt) {
			return false
		}
		test = st.Parent.Inside()[0]
	}
	bare := strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[](){}$";`, r) {
			return -1
		}
		return r
	}, test.Source(test.Stmt))), "")
	comparison, ok := strings.CutPrefix(bare, name)
	return ok && test.IsTest() && oneOf(comparison, "-gt0", "-ne0", "-ge1", ">0", "!=0", ">=1")
}

// justKilled reports whether a wait is for one job, which the statement before it has killed.
func justKilled(wait *shell.Stmt) bool {
	return len(wait.Args) == 1 && wait.Prev != nil && slices.ContainsFunc(head(wait.Prev.Tree()), func(s *shell.Stmt) bool {
		return kills(s) && s.Has(wait.Args[0].Text) && (whole(s) == wait.Prev || s.Parent == wait.Prev && s.Role == shell.Right) &&
			(outright(s) || !choosesItsStatus(wait))
	})
}

// choosesItsStatus reports whether the job that is waited for has a trap for a signal, which may end it with 0.
func choosesItsStatus(wait *shell.Stmt) bool {
	traps := func(s *shell.Stmt) bool { return s.Name == "trap" && catches(s, "TERM", "15", "INT", "2", "HUP", "1") }
	return slices.ContainsFunc(wait.Reaching(wait.Args[0].Sole().Var), func(a *shell.Assign) bool {
		job := a.Stmt.Prev
		return job != nil && job.Background && slices.ContainsFunc(head(job.Tree()), func(s *shell.Stmt) bool { return runs(s, 1, traps) })
	})
}

// failsWhenIdle knows `test && action`, as against a row of tests that is a function's answer.
func failsWhenIdle(s *shell.Stmt) bool {
	if s.Op() != syntax.AndStmt {
		return false
	}
	if loop := s.Loop(); loop != nil && loop.Inside()[0].Name == "read" && asksPresence(s) {
		// The last line of a list is not empty.
		return false
	}
	test, action := sides(s)
	return !action.IsTest() && action.Name != "grep" && !slices.ContainsFunc(closers(action), quits) &&
		!slices.ContainsFunc(head(test.Tree()), func(in *shell.Stmt) bool { return in.Role != shell.Subst && acts(in) })
}

// asksPresence reports whether the test before && asks only if something is there, which it mostly is.
func asksPresence(and *shell.Stmt) bool {
	test, _ := sides(and)
	return containsAny(test.Source(test.Stmt), "-n ", "-f ", "-d ", "-e ", "-s ", "!= ")
}
