package rules

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/internal/testenv"
)

// This file holds what the rules believe about bash, git and the GNU tools against the real ones.

func TestMain(m *testing.M) { testenv.Library(m) }

// sandboxWithBash passes over bash 3, which macOS has and whose set -e spares ((...)) and subshells.
func sandboxWithBash(t *testing.T) *testenv.Sandbox {
	t.Helper()
	box := testenv.New(t)
	if strings.TrimSpace(box.Run("bash", "-c", "echo $((BASH_VERSINFO[0] > 3))").Stdout) != "1" {
		t.Skip("needs bash 4 or later")
	}
	return box
}

func reachesEnd(box *testenv.Sandbox, script string) bool {
	box.T.Helper()
	return strings.HasSuffix(box.Run("bash", "-c", script+"\necho the end").Stdout, "the end\n")
}

func TestSetEEndsWhatBashEnds(t *testing.T) {
	box := sandboxWithBash(t)
	places := []string{
		"{ %s; }", "{ %s; :; }", "( %s )", "( %s; : )", "if %s; then :; fi", "if :; then %s; fi", "if [ ]; then :; else %s; fi",
		"for i in 1; do %s; done", "case a in a) %s ;; esac", "{ ! %s; :; }", "%s || :", "{ %s && :; :; }", ": && %s", "[ ] || %s", "%s | cat", ": | %s",
		"v=$( %s )", "v=$( %s; : )", "v=$( %s )$(:)", "v=$(:)$( %s )", "declare v=$( %s )", "echo $( %s )", "cat <( %s )", "{ %s & wait; }", "call",
	}
	random := rand.New(rand.NewPCG(17, 17))
	ended := 0
	const rounds = 300
	for range rounds {
		script, code := []string{"set -e", "set -eo pipefail"}[random.IntN(2)], "false"
		for depth := range 1 + random.IntN(4) {
			if place := places[random.IntN(len(places))]; place == "call" || random.IntN(5) == 0 {
				script, code = fmt.Sprintf("%s\nf%d() { %s; }", script, depth, code), fmt.Sprintf("f%d", depth)
			} else {
				code = fmt.Sprintf(place, "{ "+code+"; }")
			}
		}
		script += "\n" + code
		f, errs := shell.Parse("a.sh", []byte(script))
		if len(errs) > 0 {
			t.Fatalf("%v in:\n%s", errs, script)
		}
		ends := !reachesEnd(box, script)
		if ends {
			ended++
		}
		if got := fateOf(f.Scripts[0].Calls("false")[0]) == doomed; got != ends {
			t.Errorf("bash ends: %t, the audit says %t, in:\n%s", ends, got, script)
		}
	}
	if ended < rounds/5 || ended > rounds*4/5 {
		t.Errorf("%d of %d scripts ended early, so one outcome is hardly tested", ended, rounds)
	}
}

func TestAccidentalExitsHappen(t *testing.T) {
	box, rule := sandboxWithBash(t), accidentalExit()
	for want, examples := range map[bool][]string{false: rule.Fires, true: rule.Quiet} {
		for _, example := range examples {
			if got := reachesEnd(box, example); got != want {
				t.Errorf("reaches its end: %t, in:\n%s", got, example)
			}
		}
	}
}

// Each script says "harmed" if the fault has bitten. It must, and once it is mended it must not.
func TestFaultsBiteAndFixesCure(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs GNU stat, flock and /proc")
	}
	const (
		lockIsFree = `; flock -n a.lock true || echo harmed; kill "$(cat pid)"`
		repository = "sh -c 'git init -q && echo 1 >a && git add a && git commit -qm a && echo 2 >a'\n"
	)
	for name, c := range map[string]struct{ rule, script, from, to string }{
		"count": {"polluted-value", `n=$(grep -c a /dev/null || echo 0); (: $((n + 1))) || echo harmed`, "echo 0", "true"},
		"stat": {"polluted-value", `n=$(stat -f %m . || stat -c %Y .); (: $((n + 1))) || echo harmed`,
			"stat -f %m . || stat -c %Y .", "stat -c %Y . || stat -f %m ."},
		"braces":  {"polluted-value", `j={}; [ "${j:-{}}" = {} ] || echo harmed`, `-{}}`, `-"{}"}`},
		"pipe":    {"lost-in-subshell", `n=0; echo a | while read -r a; do n=1; done; [ $n = 1 ] || echo harmed`, "echo a | while read -r a; do n=1; done", "while read -r a; do n=1; done < <(echo a)"},
		"heredoc": {"stolen-input", "echo a | sh <<'EOF'\nread -r a || echo harmed\nEOF", "sh <<", "sh /dev/fd/3 3<<"},
		"log":     {"polluted-value", `log() { echo "$1"; }; f() { log hi; echo "$1"; }; d=$(f .); [ -d "$d" ] || echo harmed`, `"$1"; }; f`, `"$1" >&2; }; f`},
		"status":  {"unreached-handler", `trap '[ "$ran" ] || echo harmed' EXIT; set -e; rc=0; sh -c 'exit 3'; rc=$?; [ $rc = 0 ] || ran=$(uname)`, "; rc=$?", " || rc=$?"},
		"search":  {"unreached-handler", `trap '[ "$ran" ] || echo harmed' EXIT; set -e; a=$(grep a /dev/null); [ -z "$a" ] && ran=$(uname)`, "null)", "null || true)"},
		"return": {"expired-local", `trap '[ "$ran" ] || echo harmed' EXIT; set -u; ran=; f() { local t=a; trap 'rm -f "$t"' RETURN; }; g() { f; }; g; ran=1`,
			`"$t"'`, `"$t"; trap - RETURN'`},
		"input": {"stolen-input", `printf 'a\nb\n' >list; while read -r a; do read -rp ok? _; last=$a; done <list; [ $last = b ] || echo harmed`,
			"ok? _", "ok? _ </dev/null"},
		"signal":       {"resuming-trap", `mkdir a.lock; trap 'rmdir a.lock' TERM; sh -c "kill $$"; sh -c "[ -d a.lock ] || echo harmed"; exit`, `"; sh -c "`, "; "},
		"lock":         {"unsafe-lock", `(flock 9; nohup sleep 9 >/dev/null 2>&1 & echo $! >pid) 9>a.lock` + lockIsFree, "2>&1 &", "2>&1 & flock -u 9;"},
		"unheeded":     {"unsafe-lock", `exec 8>a.lock; flock 8; (flock -n 9; echo harmed) 9>a.lock`, "-n 9;", "-n 9 || exit;"},
		"trapped":      {"unchecked-cd", `trap : ERR; cd missing; rm -rf build; echo harmed`, "trap :", "trap exit"},
		"ticks":        {"executed-text", "n=$(:); cat <<EOF\nNever run `touch a`.\nEOF\n[ -e a ] && echo harmed", "`touch a`", "\\`touch a\\`"},
		"fence":        {"executed-text", "d='touch a'; cat <<EOF\n```\n$d\n```\nEOF\n[ -e a ] && echo harmed", "<<EOF", "<<'EOF'"},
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
		"reset": {"discarded-changes", repository + `git reset -q --hard; grep -q 2 a || echo harmed`, "git reset", `[ -z "$(git status --porcelain)" ] && git reset`},
		"stash": {"discarded-changes", repository + `git stash -q; if true; then git stash -q; git stash pop -q; fi; grep -q 1 a || echo harmed`,
			"if true", "if ! git diff --quiet"},
	} {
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
