package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unreachedHandler() *Rule {
	return &Rule{
		Name: "unreached-handler", Area: robustness, Severity: report.Medium, Effort: report.Trivial,
		Finds: "code for a failure, or for an empty result, that can never run",
		Notes: "Under `set -e` the script ends before it reads `$?`, and before it tests what a search such as `grep`, `pgrep` or `lsof` " +
			"found; with `pipefail` the search may be anywhere in a pipe. After `|| true`, after `local x=$(...)` and under `if !`, `$?` is always 0.",
		Lesser: "the handler would only say why and fail; the search is for text or files and not for a process; or the file never calls the function that holds it",
		Impact: "The retry, the roll-back or the clean-up never happens: the script stops without a word, or takes a failed run for a good one.",
		Fix:    "Write `status=0; command || status=$?`.",
		Fires: []string{
			`set -e
run_agent
status=$?
release_lock
exit "$status"`,
			`set -e
wait "$job"
if [ $? -ne 0 ]; then restart; fi`,
			`set -eo pipefail
attempt() {
  if [ -n "$limit" ]; then answer=$(timeout 60 agent | tee log); else :; fi
  local rc=$?
  [ "$rc" = 124 ] && requeue
}
attempt`,
			`run_agent || true
[ $? -eq 0 ] && merge`,
			`if ! run_agent; then
  status=$?
  exit "$status"
fi`,
			`ask() { local answer=$(agent); return $?; }`,
			`set -e
holder=$(lsof -ti :3000)
[ -z "$holder" ] || stop "$holder"`,
			`set -eo pipefail
pid=$(ps ax | grep '[s]erver' | cut -c1-7)
if [[ -n $pid ]]; then stop "$pid"; fi`,
		},
		Mild: []string{
			`set -e
run_agent
if [ $? -ne 0 ]; then echo failed; exit 1; fi`,
			`set -e
run_agent
status=$?
echo "ended with $status"
exit "$status"`,
			`set -e
attempt() { run_agent; [ $? = 0 ] || requeue; }`,
			`set -eo pipefail
newest=$(ls -t logs/*.log 2>/dev/null | head -1)
[ -n "$newest" ] || exit 0`,
			`set -e
model=$(grep '^model=' settings)
echo "${model:-default}"`,
			`set -e
holder=$(pgrep server)
[ -n "$holder" ] || { echo "no server"; exit 1; }`,
		},
		Quiet: []string{
			`set -e
status=0
run_agent || status=$?
release_lock
exit "$status"`,
			`run_agent
[ $? = 0 ] || requeue`,
			`set -e
set +e
run_agent
status=$?
set -e
[ "$status" = 0 ] || requeue`,
			`set -e
attempt() { run_agent; [ $? = 0 ] || requeue; }
attempt || exit`,
			`set -e
run_agent
exit $?`,
			`run_agent || true
status=$?`,
			`set -e
pid=$(pgrep server | head -1)
[ -z "$pid" ] || stop "$pid"`,
			`set -e
pid=$(pgrep server || true)
[ -z "$pid" ] || stop "$pid"`,
			`set -e
pid=$(pgrep server)
stop "$pid"`,
			`set -e
grep -q '^model=' settings || exit 0
model=$(grep '^model=' settings)
[ -n "$model" ] && use "$model"`,
		},
		script: checkUnreachedHandler,
	}
}

func checkUnreachedHandler(p *Pass, s *shell.Script) {
	for _, reader := range s.Readers("?") {
		checkStatus(p, reader)
	}
	for _, st := range s.Stmts {
		if st.Options().Errexit && onlyAssigns(st) && st.Last > st.Index {
			checkSearch(p, st)
		}
	}
}

// checkStatus judges one reading of $?.
func checkStatus(p *Pass, reader *shell.Stmt) {
	opener := reader
	for opener.Prev == nil && (opener.Role == shell.Left || opener.Role == shell.Cond && !opener.Parent.IsLoop()) {
		opener = opener.Parent
	}
	test := testOf(reader)
	if why := alwaysZero(opener); why != "" {
		if test != nil || passedOn(reader) {
			p.report(siteOf(reader), "$? is always 0 %s, so a failure counts as success", why)
		}
		return
	}
	if opener.Prev == nil || quits(reader) {
		return
	}
	ends := closers(opener.Prev)
	at := slices.IndexFunc(ends, func(s *shell.Stmt) bool { return mayFail(s) && fatal(s) })
	if at < 0 {
		return
	}
	until := reader.Index + lookBack/8
	if test != nil {
		until = test.Index
	}
	_, last := scopeOf(reader)
	skipsCleanup := slices.ContainsFunc(reader.Script.Stmts[reader.Index:min(until, last)+1], func(s *shell.Stmt) bool { return kills(s) || unlocks(s) })
	p.report(siteOf(ends[at]), "if this fails, set -e ends the script before line %d can read $?", reader.Line).
		lowIf(fateOf(ends[at]) != doomed, Sometimes).noiseIf(!skipsCleanup && (test == nil || onlyComplains(test)))
}

// alwaysZero says why the status is 0 when a statement starts, or is "".
func alwaysZero(s *shell.Stmt) string {
	switch before := s.Prev; {
	case before == nil:
		if s.Role != shell.Body || s.Parent == nil {
			return ""
		}
		if clause, ok := s.Parent.Cmd.(*syntax.IfClause); ok && len(clause.Then) > 0 && clause.Then[0] == s.Stmt && clause.Cond[len(clause.Cond)-1].Negated {
			return "under `if !`"
		}
	case before.Op() == syntax.OrStmt && !before.Background:
		if _, fallback := sides(before); fallback.Is("true", ":") {
			return "after `|| true`"
		}
	case before.Is("local", "export", "declare") && before.Last > before.Index:
		return "after `" + before.Name + "`"
	}
	return ""
}

// firstUse returns the next statement of its function that reads what a statement assigns, or nil.
func firstUse(s *shell.Stmt, matters func(*shell.Stmt) bool) *shell.Stmt {
	if len(s.Sets) == 0 {
		return nil
	}
	_, last := scopeOf(s)
	for _, use := range firstFew(shell.Between(s.Script.Readers(s.Sets[0].Name), s.Last+1, min(last, s.Last+lookBack))) {
		if matters(use) && slices.Contains(use.Reaching(s.Sets[0].Name), s.Sets[0]) {
			return use
		}
	}
	return nil
}

// testOf returns the test of the status that a statement reads, or nil.
func testOf(reader *shell.Stmt) *shell.Stmt {
	if reader.IsTest() {
		return reader
	}
	return firstUse(reader, (*shell.Stmt).IsTest)
}

func passedOn(reader *shell.Stmt) bool {
	leaves := func(s *shell.Stmt) bool { return s.Is("exit", "return") }
	return leaves(reader) || firstUse(reader, leaves) != nil
}

// mayFail reports whether a command, a pipe or a substitution does something that can fail in ordinary use.
func mayFail(s *shell.Stmt) bool {
	switch {
	case s.Op() != 0:
		left, right := sides(s)
		return slices.ContainsFunc(closers(right), mayFail) || s.IsPipe() && s.Options().Pipefail && mayFail(left)
	case onlyAssigns(s):
		return slices.ContainsFunc(head(s.Inside()), func(in *shell.Stmt) bool {
			return in.Parent == s && in.Last == s.Last && slices.ContainsFunc(closers(in), mayFail)
		})
	}
	return acts(s) && !quits(s) && (!quick(s) || s.Is("grep", "diff", "cmp")) && s.Name != "which" && canFail(s)
}

// onlyComplains reports whether a test leads to no more than a message and the end, which set -e brings about anyway.
func onlyComplains(test *shell.Stmt) bool {
	for test.Role == shell.Left || test.Role == shell.Cond || test.Role == shell.Right && test.Checked() {
		test = test.Parent
	}
	matters := func(s *shell.Stmt) bool {
		return slices.ContainsFunc(head(s.Tree()), func(in *shell.Stmt) bool {
			saves := len(in.Redirs) > 0 && in.Redirs[0].Op == syntax.RdrOut && !discards(in)
			return saves || acts(in) && !quits(in) && (!quick(in) || in.Name == "kill" || unlocks(in))
		})
	}
	if !matters(test) && !goesOn(test) {
		return true
	}
	return slices.ContainsFunc(head(test.Inside()), func(quit *shell.Stmt) bool {
		if !quits(quit) || quit.Has("0") || quit.Parent != test && (quit.Parent.Parent != test || quit.Parent.Role != shell.Right) {
			return false
		}
		for before := quit.Prev; before != nil; before = before.Prev {
			if matters(before) {
				return false
			}
		}
		return true
	})
}
