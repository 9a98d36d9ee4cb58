package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func pollutedValue() *Rule {
	return &Rule{
		Name: "polluted-value", Area: robustness, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds: "a count, an age, a path or a piece of JSON that comes with other text stuck to it",
		Notes: "`grep -c` and `pgrep -c` print 0 and also fail, so `|| echo 0` adds a second line; " +
			"`curl -w` prints 000 and fails, and `gh api` prints the server's error. GNU's `stat -f %m` prints a report on " +
			"the file system before it fails, so `|| stat -c %Y` comes too late. A function that logs to standard output answers with its " +
			"messages too. `${json:-{}}` adds a `}` to every value that is given, and `${key:+set}${key:-unset}` prints the key. " +
			"A value that is trimmed or matched before its use is fine.",
		Lesser: "no arithmetic and no `jq --argjson` gets the count; it counts all lines, and so is seldom 0; it is the answer to a request; the script is for macOS; " +
			"or the message is printed only on some condition",
		Impact: "Arithmetic on the value aborts the script, and a test of it is always false, so a stale lock is never broken or a limit never reached.",
		Fix:    "Write `|| true`, since the count is already printed, and `${count:-0}` if the file may be missing.",
		Fires: []string{
			`busy=$(grep -c running jobs || echo 0)
free=$((slots - busy))`,
			`jq -n --argjson busy "$(pgrep -c worker || echo 0)" '{$busy}'`,
			`set -o pipefail
echo $(( 8 - $(grep running jobs | wc -l || echo 0) ))`,
			`born=$(stat -f %m "$lock" 2>/dev/null || stat -c %Y "$lock")
[ "$born" -lt "$limit" ] && rmdir "$lock"`,
			`mtime() { stat -f '%m' "$1" 2>/dev/null || stat -c '%Y' "$1" || echo 0; }`,
			`log() { echo "[$(date)] $*" | tee -a run.log; }
make_tree() {
  log "adding $1"
  git worktree add -q "$1"
  echo "$1"
}
tree=$(make_tree a)`,
			`emit() { local details="${2:-{}}"; }`,
			`if grep -q "$word" log; then :; else n=$(grep -c "$word" log || echo 0); total=$((total + n)); fi`,
			`if grep -q "$word" log; then n=$(grep -c "$other" log || echo 0); total=$((total + n)); fi`,
			`echo "token: ${token:+set}${token:-missing}"`,
			`grants="${GRANTS:-{\"issues\": \"write\"}}"`,
		},
		Mild: []string{
			`left=$(grep -c running jobs || echo 0)
[ "$left" -eq 0 ] && clean_up`,
			`busy=$(grep -c running jobs || echo 0)
if [ "$busy" -gt 0 ]; then total=$((total + busy)); fi`,
			`lines=$(grep -c . jobs || echo 0)
echo $((lines + 1))`,
			`born=$(stat -f %m a || stat -c %Y a)
osascript -e "display notification \"$born\""`,
			`warn() { echo "$*"; }
token() { ask || warn "trying again"; echo "$reply"; }
key=$(token)`,
			`code=$(curl -so /dev/null -w '%{http_code}' "$url" || echo 000)
[ "$code" = 000 ] && restart`,
			`pull=$(gh api "repos/$repo/pulls/$n" --jq .number 2>/dev/null || true)
[ -n "$pull" ] && merge "$pull"`,
			`admin=$(gh api "repos/$repo" --jq .permissions.admin || echo false)
if [[ $admin == false ]]; then exit 1; fi`,
		},
		Quiet: []string{
			`busy=$(grep -c running jobs || true)
free=$((slots - busy))`,
			`busy=$(grep -c running jobs) || busy=0
free=$((slots - busy))`,
			`busy=$(grep -c running jobs || echo 0)
busy=${busy//[^0-9]/}
free=$((slots - busy))`,
			`echo $(( 8 - $(grep running jobs | wc -l || echo 0) ))`,
			`born=$(stat -c %Y a 2>/dev/null || stat -f %m a)`,
			`size=$(stat -f%z a 2>/dev/null || stat -c%s a)`,
			`born=$(stat -f %m a) || born=$(stat -c %Y a)`,
			`log() { echo "$*" >&2; }
make_tree() { log "adding $1"; echo "$1"; }
tree=$(make_tree a)`,
			`log() { echo "$*"; }
make_tree() { log "adding $1"; echo "$1"; }
tree=$(make_tree a | tail -1)`,
			`emit() { local details="${2:-"{}"}"; }`,
			`[ -n "$names" ] && echo $(( $(echo "$names" | grep -c . || echo 0) + 1 ))`,
			`if grep -q "$word" log; then n=$(grep -c "$word" log || echo 0); total=$((total + n)); fi`,
			`busy=$(grep -c running jobs || echo 0)
busy=$(echo "$busy" | tr -d '[:space:]')
free=$((slots - busy))`,
			`echo "$name${tag:+-}${tag:-}"`,
			`code=$(curl -so /dev/null -w '%{http_code}' "$url" || echo 000)
[ "$code" = 200 ] || restart`,
			`pull=$(gh api "repos/$repo/pulls/$n" --jq .number 2>/dev/null) || pull=
[ -n "$pull" ] && merge "$pull"`,
			`admin=$(gh api "repos/$repo" --jq .permissions.admin || echo false)
if [[ $admin != true ]]; then exit 1; fi`,
			`pull=$(gh api "repos/$repo/pulls/$n" --jq .number || true)
[[ -n $pull && $pull =~ ^[0-9]+$ ]] && merge "$pull"`,
			`echo "${branch:+on branch }${branch:-detached}"`,
			`reply=$(gh api "repos/$repo" 2>&1 || true)
[ -z "$reply" ] && exit`,
			`sha=$(gh api "repos/$repo/commits/main" --jq .sha || true)
[ -z "$sha" ] || [ ${#sha} -ne 40 ] && exit`,
			`. ./common.sh || true
if ! declare -F log >/dev/null; then log() { echo "$*"; }; fi
make_tree() { log "adding $1"; echo "$1"; }
tree=$(make_tree a)`,
			`name="${NAME:-{{name}}}"`,
			`set -o pipefail
busy=$(grep -c running jobs | grep "[1-9]" || echo 0)
free=$((slots - busy))`,
		},
		script: checkPollutedValue,
	}
}

func checkPollutedValue(p *Pass, s *shell.Script) {
	forMac := len(s.Calls("stat")) > 0 && s.File.Mentions("osascript", "launchctl", "LaunchAgent", "launchd")
	braces, halves := s.File.Mentions("-{"), s.File.Mentions(":+")
	for _, st := range s.Stmts {
		if braces {
			checkBraces(p, st)
		}
		if halves {
			checkHalves(p, st)
		}
		switch {
		case st.Op() == syntax.OrStmt:
			checkStatOrder(p, st, forMac)
			checkDoubled(p, st)
			checkFailedRequest(p, st)
		case st.Declares() != "":
			checkChatter(p, st)
		}
	}
}

// checkStatOrder finds BSD's stat tried first. To GNU's, -f means the file system and the format is one more file.
func checkStatOrder(p *Pass, or *shell.Stmt, forMac bool) {
	bsd, gnu := sides(or)
	if bsd.Name != "stat" || gnu.Name != "stat" || len(bsd.Args) < 3 || bsd.Args[0].Text != "-f" || !gnu.Flag("c") && !containsAny(gnu.Source(gnu.Cmd), "--format") ||
		bsd.Output() != "" {
		return
	}
	onMac := slices.ContainsFunc(conditions(or, nil), func(c *shell.Stmt) bool { return containsAny(strings.ToLower(c.Source(c.Stmt)), "darwin", "macos") })
	if !onMac && harmOf(or) != cleaned {
		p.report(siteOf(or), "on Linux `stat -f` prints a report on the file system before it fails, so the value is no number").
			mildIf(forMac).
			Fix = "Try `stat -c` first: on macOS it fails and prints nothing."
	}
}

// checkDoubled finds a fallback that is printed after the answer.
func checkDoubled(p *Pass, or *shell.Stmt) {
	first, fallback := sides(or)
	if !fallback.Is("echo", "printf") || len(fallback.Args) == 0 || fallback.Args[0].Text == "" || whole(or).Role != shell.Subst {
		return
	}
	counter := answersAndFails(first)
	if counter == nil {
		return
	}
	allLines := counter.Has(".", "^", "", "^.")
	if allLines && testedBefore(first) || matchedBefore(counter) {
		return
	}
	if harm := harmOf(or); harm != cleaned {
		p.report(siteOf(or), "when there is none, %s prints 0 and the fallback runs too, so the value is 0 twice", counter.Name).
			lowIf(harm == misjudged, Mostly).lowIf(allLines, Sometimes).noiseIf(harm == shown)
	}
}

// matchedBefore reports whether a count is taken only on condition that the same search has found something.
func matchedBefore(counter *shell.Stmt) bool {
	same := func(a, b shell.Word) bool { return a.Text == b.Text }
	return slices.ContainsFunc(conditions(counter, nil), func(c *shell.Stmt) bool {
		return c.Name == counter.Name && c.Role == shell.Cond && holds(c, counter) && slices.EqualFunc(c.Operands(), counter.Operands(), same)
	})
}

// testedBefore reports whether a pipe starts with the echo of a variable that it runs only on condition of.
func testedBefore(pipe *shell.Stmt) bool {
	source := pipe.Tree()[slices.IndexFunc(pipe.Tree(), func(s *shell.Stmt) bool { return !s.IsPipe() })]
	return prints(source) && slices.ContainsFunc(conditions(whole(pipe).Parent, nil), func(c *shell.Stmt) bool {
		return slices.ContainsFunc(source.Reads, func(name string) bool { return slices.Contains(c.Reads, name) })
	})
}

// answersAndFails returns the command that counts to 0 in a pipe which then fails, or nil.
func answersAndFails(pipe *shell.Stmt) *shell.Stmt {
	stages := slices.DeleteFunc(slices.Clone(head(pipe.Tree())), func(s *shell.Stmt) bool { return s.IsPipe() || s.Pipeline() != pipe })
	for i, s := range stages {
		tolerant := i < len(stages)-1 && !pipe.Options().Pipefail
		switch {
		case s.Is("grep", "egrep", "pgrep") && s.Flag("c") && !tolerant && !slices.ContainsFunc(stages[i+1:], func(s *shell.Stmt) bool { return s.Is("tr", "grep") }):
			return s
		case s.Name == "wc" && i == len(stages)-1 && pipe.Options().Pipefail && slices.ContainsFunc(stages[:i], failsOnNothing):
			return s
		}
	}
	return nil
}
