package rules

import (
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unreachedHandler() *Rule {
	return &Rule{
		Name: "unreached-handler", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "code for a failure, or for an empty result, that can never run",
		Notes: "Under `set -e` the script ends before it reads `$?`, and before it tests what a search such as `grep`, `pgrep` or `lsof` " +
			"found; with `pipefail` the search may be anywhere in a pipe. After `|| true`, after `local x=$(...)`, after an `if` that has not run and under `if !`, `$?` is always 0. " +
			"Without `pipefail`, a pipe into a filter such as `tee` or `tail` has the filter's status. `PIPESTATUS` is reset by `|| true`, and sees no pipe inside `$(...)`.",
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
			`set -e
said=$(gh pr create 2>&1)
if [ $? -ne 0 ]; then
  if ! grep -q exists <<<"$said"; then exit 1; fi
fi
merge`,
			`if git merge main 2>&1 | tail -5; then git push; fi`,
			`cat prompt | agent | tee log
[ $? = 0 ] && merge`,
			`build | tee log || exit`,
			`said=$(check 2>&1 | head)
if [ $? -ne 0 ]; then report; fi`,
			`set -o pipefail
agent | tee log || true
status=${PIPESTATUS[0]}`,
			`said=$(agent | tee log)
status=${PIPESTATUS[0]}`,
			`if grep -r "$secret" src | head -1; then refuse; fi`,
			`set -eo pipefail
running=$(pgrep worker | wc -l)
[ "$running" -eq 0 ] && start`,
			`attempt() {
  if run_agent; then return 0; fi
  return $?
}`,
		},
		Mild: []string{
			`set -e
said=$(gh pr view 2>&1)
if [ $? -ne 0 ]; then
  if grep -q login <<<"$said"; then echo "log in"; exit 11; else echo "$said"; exit 1; fi
fi
merge`,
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
			`set -e
left=$(grep -c open tasks)
[ "$left" -gt 0 ] || finish`,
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
			`set -e
snapshot() {
  said=$(ssh host state)
  if [ $? = 0 ]; then printf %s "$said"; else retry_later; echo unknown; fi
  return 0
}`,
			`set -o pipefail
if git merge main 2>&1 | tail -5; then git push; fi`,
			`. ./options.sh
build | tee log || exit`,
			`gate() { build | tee log || return; }`,
			`build | tee log || true`,
			`version=$(tool --version 2>&1 | head -1 || echo unknown)`,
			`echo "$line" | tee -a log || exit`,
			`agent | tee log
status=${PIPESTATUS[0]}`,
			`agent | tee log || true
status=${PIPESTATUS[0]}`,
			`set -o pipefail
said=$(agent | tee log)
status=${PIPESTATUS[0]}`,
			`strict() { set -o pipefail; }
strict
build | tee log || exit`,
			`set -e
running=$(pgrep worker | wc -l)
[ "$running" -eq 0 ] && start`,
			`if echo a | tr a b; then go; fi`,
			`if build | tee log; [ "${PIPESTATUS[0]}" = 0 ]; then merge; fi`,
			`if agent | tee log; then status=${PIPESTATUS[0]}; fi`,
			`if ready; then run_agent; fi
exit $?`,
			`set -e
errors=$(mktemp)
said=$(cat "$errors" 2>/dev/null)
[ -z "$said" ] || warn "$said"`,
		},
		script: checkUnreachedHandler,
	}
}

func checkUnreachedHandler(p *Pass, s *shell.Script) {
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
		if st.Options().Errexit && onlyAssigns(st) && st.Last > st.Index {
			checkSearch(p, st)
		}
	}
}
