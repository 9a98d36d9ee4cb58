package rules

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// This file runs faults, and their fixes, with the real programs.

// bite is a script that says "harmed" if its fault has bitten. It must, and with from replaced by to it must not.
type bite struct{ rule, script, from, to string }

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("needs %s", program)
	}
}

func checkBites(t *testing.T, bites map[string]bite) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs GNU stat, flock and /proc")
	}
	for name, c := range bites {
		t.Run(name, func(t *testing.T) {
			for script, faulty := range map[string]bool{c.script: true, strings.Replace(c.script, c.from, c.to, 1): false} {
				harmed := strings.Contains(sandboxWithBash(t).Run("bash", "-c", script).Stdout, "harmed")
				if found := len(places(t, c.rule, script)) > 0; harmed != faulty || found != faulty {
					t.Errorf("harmed: %t, found: %t, want %t for both, in:\n%s", harmed, found, faulty, script)
				}
			}
		})
	}
}

func TestShellFaultsBiteAndFixesCure(t *testing.T) {
	const (
		lockIsFree = `; flock -n a.lock true || echo harmed; kill "$(cat pid)"`
		// A script that has run a hundred commands is taken to spin.
		counted = `trap '[ $((++ran)) -lt 100 ] || { echo harmed; exec true; }' DEBUG; `
	)
	checkBites(t, map[string]bite{
		"count": {"polluted-value", `n=$(grep -c a /dev/null || echo 0); (: $((n + 1))) || echo harmed`, "echo 0", "true"},
		"stat": {"polluted-value", `n=$(stat -f %m . || stat -c %Y .); (: $((n + 1))) || echo harmed`,
			"stat -f %m . || stat -c %Y .", "stat -c %Y . || stat -f %m ."},
		"braces": {"polluted-value", `j={}; [ "${j:-{}}" = {} ] || echo harmed`, `-{}}`, `-"{}"}`},
		"log":    {"polluted-value", `log() { echo "$1"; }; f() { log hi; echo "$1"; }; d=$(f .); [ -d "$d" ] || echo harmed`, `"$1"; }; f`, `"$1" >&2; }; f`},
		"status": {"unreached-handler", `trap '[ "$ran" ] || echo harmed' EXIT; set -e; rc=0; sh -c 'exit 3'; rc=$?; [ $rc = 0 ] || ran=$(uname)`, "; rc=$?", " || rc=$?"},
		"search": {"unreached-handler", `trap '[ "$ran" ] || echo harmed' EXIT; set -e; a=$(grep a /dev/null); [ -z "$a" ] && ran=$(uname)`, "null)", "null || true)"},
		"return": {"expired-local", `trap '[ "$ran" ] || echo harmed' EXIT; set -u; ran=; f() { local t=a; trap 'rm -f "$t"' RETURN; }; g() { f; }; g; ran=1`,
			`"$t"'`, `"$t"; trap - RETURN'`},
		"signal":       {"resuming-trap", `mkdir a.lock; trap 'rmdir a.lock' TERM; sh -c "kill $$"; sh -c "[ -d a.lock ] || echo harmed"; exit`, `"; sh -c "`, "; "},
		"lock":         {"unsafe-lock", `(flock 9; nohup sleep 9 >/dev/null 2>&1 & echo $! >pid) 9>a.lock` + lockIsFree, "2>&1 &", "2>&1 & flock -u 9;"},
		"unheeded":     {"unsafe-lock", `exec 8>a.lock; flock 8; (flock -n 9; echo harmed) 9>a.lock`, "-n 9;", "-n 9 || exit;"},
		"trapped":      {"unchecked-cd", `trap : ERR; cd missing; rm -rf build; echo harmed`, "trap :", "trap exit"},
		"exec":         {"replaced-trap", `touch a; (trap 'rm a' EXIT; exec true); [ -e a ] && echo harmed`, "exec ", ""},
		"tail":         {"unreached-handler", `if sh -c 'exit 3' 2>&1 | tail -1; then echo harmed; fi`, "if sh", "set -o pipefail; if sh"},
		"reset status": {"unreached-handler", `set -o pipefail; false | cat || true; s=${PIPESTATUS[0]}; [ $s = 1 ] || echo harmed`, "true; s=", "s="},
		"inner pipe": {"unreached-handler", `a=$(false | cat); s=${PIPESTATUS[0]}; [ $s = 1 ] || echo harmed`,
			"); s=${PIPESTATUS[0]}", `; exit "${PIPESTATUS[0]}"); s=$?`},
		// A reader of a pipe waits until every writer has closed it, so this asks who still has it open.
		// The id is sent from a subshell, since a redirection would move the output that is looked at.
		"timer": {"leaked-job", `mkfifo up; export most=9
sleep() { sh -c '(echo $$ >up); exec sleep "$most"'; }
limit() { (sleep "$most"; kill $$) & timer=$!; read -r left <up; kill $timer; wait $timer; [ -p /proc/$left/fd/1 ] && echo harmed; kill $left; }
said=$(limit); echo "$said"`, "& timer", ">/dev/null 2>&1 & timer"},
		"gave up": {"unsafe-lock", `exec 8>a.lock; flock 8; (flock -w 0.01 9; echo harmed) 9>a.lock`, "01 9;", "01 9 || exit;"},
		// The job ends by itself once it has looked at where its output goes.
		"job's id": {"leaked-job", `serve() { sh -c '[ -p /dev/stdout ] && touch held; touch looked'; }
start() { serve & echo $!; }
pid=$(start); until [ -e looked ]; do sleep 0.01; done; [ -e held ] && echo harmed`, "serve &", "serve >/dev/null &"},
		"halves":     {"polluted-value", `key=secret; said="${key:+set}${key:-unset}"; [ $said = set ] || echo harmed`, "${key:-unset}", ""},
		"head":       {"unreached-handler", `if grep a /dev/null | head -1; then echo harmed; fi`, " | head -1", ""},
		"zero":       {"unreached-handler", `trap '[ "$ran" ] || echo harmed' EXIT; set -e; n=$(grep -c a /dev/null); [ $n -eq 0 ] && ran=$(uname)`, "null)", "null || true)"},
		"last value": {"spinning-loop", counted + `set -- --task; while [ $# -gt 0 ]; do shift 2; done`, "shift 2", "shift 2 || break"},
		"no input":   {"spinning-loop", counted + `exec </dev/null; while :; do read -r n; [ "$n" ] && break; done`, "-r n;", "-r n || break;"},
		"dash":       {"broken-pattern", `echo -----BEGIN | grep -q '-----BEGIN' || echo harmed`, "-q", "-qe"},
		"class":      {"broken-pattern", `echo 'a b' | grep -qE 'a[\s-]b' || echo harmed`, `\s`, "[:space:]"},
		"look-ahead": {"broken-pattern", `echo ab | grep -qE 'a(?!c)' || echo harmed`, "qE", "qP"},
		"range":      {"broken-pattern", `printf '## Open\ntask\n' | awk '/^## Open/,/^##/' | grep -q task || echo harmed`, "^##/", "^## Done/"},
		"suffix":     {"broken-pattern", `[ "$(echo o/r.git | sed -E 's#.*/([^/]+)(\.git)?$#\1#')" = r ] || echo harmed`, "[^/]", "[^/.]"},
		"listing":    {"broken-list", `: >a; [ "$(find . -name '*.run' | xargs ls -t | head -1)" ] && echo harmed`, "xargs", "xargs -r"},
		"last item":  {"broken-list", `while read -r i; do last=$i; done < <(printf %s "${list-a,b}" | tr , '\n'); [ $last = b ] || echo harmed`, "printf %s", "echo"},
		"array":      {"accidental-exit", `trap '[ "$ran" ] || echo harmed' EXIT; ran=; set -eu; declare -a old; [ ${#old[@]} -eq 0 ]; ran=1`, "old;", "old=();"},
		"if":         {"unreached-handler", `try() { if false; then return 0; fi; return $?; }; try && echo harmed`, "if false; then return 0; fi", "false"},
		"help":       {"reversed-status", `usage() { exit 0; }; (echo unknown option; usage) && echo harmed`, "exit 0", "exit 2"},
	})
}

func TestGitFaultsBiteAndFixesCure(t *testing.T) {
	const repository = "sh -c 'git init -q && echo 1 >a && git add a && git commit -qm a && echo 2 >a'\n"
	checkBites(t, map[string]bite{
		"reset": {"discarded-changes", repository + `git reset -q --hard; grep -q 2 a || echo harmed`, "git reset", `[ -z "$(git status --porcelain)" ] && git reset`},
		"stash": {"discarded-changes", repository + `git stash -q; if true; then git stash -q; git stash pop -q; fi; grep -q 1 a || echo harmed`,
			"if true", "if ! git diff --quiet"},
		// The message is longer than a pipe holds, so git is still writing when grep leaves.
		"sigpipe": {"reversed-status", repository + `seq 99999 | git commit -qaF -; set -o pipefail; git log | grep -q . || echo harmed`, "-q .", ". >/dev/null"},
	})
}

func TestFaultsWithOtherProgramsBiteAndFixesCure(t *testing.T) {
	for name, c := range map[string]bite{
		"jq lines": {"broken-list", `jq -n '{a: 1}' >>a.jsonl; tail -1 a.jsonl | jq . || echo harmed`, "-n", "-nc"},
		"curl":     {"polluted-value", `code=$(curl -so /dev/null -w %{http_code} "file://$PWD/none" || echo 000); [ "$code" = 000 ] || echo harmed`, "echo 000", "true"},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, strings.Fields(name)[0])
			checkBites(t, map[string]bite{c.rule: c})
		})
	}
}
