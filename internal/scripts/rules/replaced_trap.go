package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func replacedTrap() *Rule {
	return &Rule{
		Name: "replaced-trap", Area: robustness, Severity: report.Low, Odds: Sometimes, Effort: report.Trivial,
		Finds: "a trap on EXIT that replaces an earlier one, and drops its clean-up",
		Notes: "A trap in a function counts where the function is called. A subshell has traps of its own. It is fine if the new trap " +
			"does all that the old one did, if that has been done in between, or if the script saves traps with `trap -p`.",
		Impact: "A shell keeps one trap for each signal, so what the first was to remove stays behind on every run.",
		Fix:    "Keep one EXIT trap, and have it clean up both.",
		Fires: []string{
			`trap 'rm -rf "$work"' EXIT
serve &
trap "kill $!" EXIT`,
			`finish() { rmdir "$lock"; }
trap finish 0 INT
fetch() { t=$(mktemp); trap 'rm -f "$t"' EXIT; }
fetch`,
			`scratch() { d=$(mktemp -d); trap "rm -rf '$d'" EXIT; }
scratch
if [ -n "$x" ]; then trap 'kill "$pid"' EXIT; fi`,
			`trap 'rmdir run.lock' EXIT
trap 'echo done' EXIT`,
			`check() { trap 'rm "$a"' EXIT; compare && return; exit 1; }
check
trap 'rm "$b"' EXIT`,
			`finish() { trap 'rm "$b"' EXIT; exit 0; }
trap 'rm "$a"' EXIT
finish`,
		},
		Quiet: []string{
			`trap 'rm -rf "$work"' EXIT
serve &
server=$!
trap 'kill "$server"; rm -rf "$work"' EXIT`,
			`first() { rm "$a"; }
trap first EXIT
trap 'first; rm "$b"' EXIT`,
			`trap 'rm "$a"' EXIT
(trap 'rm "$b"' EXIT; work)`,
			`f() { trap 'rm "$b"' EXIT; }
trap 'rm "$a"' EXIT
x=$(f)`,
			`if x; then trap 'rm "$a"' EXIT; else trap 'rm "$b"' EXIT; fi`,
			`trap 'rm "$a"' EXIT
mv "$a" out
trap 'rm "$b"' EXIT`,
			`trap 'rm "$a"' EXIT
trap - EXIT
trap 'rm "$b"' EXIT`,
			`trap 'rm "$a"' EXIT
trap 'exit 1' INT`,
			`if first; then trap 'rm "$a"' EXIT; exec bash "$a"; fi
trap 'rm "$b"' EXIT`,
			`trap 'echo failed' EXIT
trap 'rm "$b"' EXIT`,
			`trap 'rm "$a"' EXIT
old=$(trap -p EXIT)
trap 'rm "$b"' EXIT`,
			`check() { trap 'rm "$a"' EXIT; compare; exit 0; }
if [ "$1" = check ]; then check; fi
trap 'rm "$b"' EXIT`,
		},
		script: checkReplacedTrap,
	}
}

func checkReplacedTrap(p *Pass, s *shell.Script) {
	traps := s.Calls("trap")
	if len(traps) < 2 || s.File.Skill || slices.ContainsFunc(traps, func(t *shell.Stmt) bool { return t.Has("-p") }) {
		return
	}
	all, reported := settingsFor(s, scriptEnd...), map[*shell.Stmt]bool{}
	for _, second := range all {
		first, ok := all.before(second.at)
		if !ok || first.trap == second.trap || reported[second.trap] || resets(second.trap) {
			continue
		}
		if lost := dropped(first, second); lost != "" {
			reported[second.trap] = true
			p.report(siteOf(second.trap), "replaces the EXIT trap of line %d, so nothing cleans up %s", first.trap.Line, brief(lost))
		}
	}
}

// dropped names something that the first trap cleans up and that nothing else then does, or is "".
func dropped(first, second setting) string {
	action := trapAction(first.trap).Text
	kept := newCleanup(second.trap.Script)
	if kept.add(second.trap); kept.elsewhere || kept.words[action] {
		return ""
	}
	_, last := scopeOf(first.trap)
	if first.at == first.trap {
		last = second.at.Index
	}
	since := head(first.trap.Script.Stmts[first.trap.Index+1 : max(first.trap.Index, last)+1])
	for _, thing := range readHandler(first.trap).targets() {
		name := strings.TrimPrefix(thing, "$")
		done := slices.ContainsFunc(since, func(st *shell.Stmt) bool {
			return st.Func == first.trap.Func && !onFailure(st) && runs(st, 1, func(s *shell.Stmt) bool {
				return cleans(s.Name) && (slices.Contains(s.Reads, name) || s.Has(thing))
			})
		})
		if !done && !kept.words[name] && (name != thing || !strings.Contains(trapAction(second.trap).Text, name)) {
			return thing
		}
	}
	return ""
}
