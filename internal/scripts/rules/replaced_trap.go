package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func replacedTrap() *Rule {
	return &Rule{
		Name: "replaced-trap", Area: robustness, Severity: report.Low, Odds: Mostly, Effort: report.Trivial,
		Finds: "a trap on EXIT that a later one replaces, or that `exec` skips, so that its clean-up is dropped",
		Notes: "A trap in a function counts where the function is called, and one in a loop replaces itself. A subshell has traps of its own. It is fine if the new trap " +
			"does all that the old one did, if that has been done in between, or if the script saves traps with `trap -p`. " +
			"A program that `exec` starts takes over a lock, a pid file and what is exported to it.",
		Impact: "A shell keeps one trap for each signal, and none after `exec`, so what the trap was to remove stays behind on every run.",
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
			`prompt=$(mktemp)
trap 'rm -f "$prompt"' EXIT
exec agent <"$prompt"`,
			`launch() { exec agent; }
serve &
server=$!
trap 'kill "$server"' EXIT
launch`,
			`for job in a b; do t=$(mktemp); trap 'rm -f "$t"' EXIT; work "$t"; done`,
			`scratch() { d=$(mktemp -d); trap "rm -rf '$d'" EXIT; }
scratch
scratch`,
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
			`work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
rm -r "$work"
exec agent`,
			`work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export WORK=$work
exec agent`,
			`work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
(exec agent)`,
			`pid_file=a.pid
trap 'rm "$pid_file"' EXIT
exec serve`,
			`work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
exec "$0" again`,
			`for job in a b; do t=$(mktemp); trap 'rm -f "$t"' EXIT; work "$t"; rm -f "$t"; done`,
			`for job in a b; do (t=$(mktemp); trap 'rm -f "$t"' EXIT; work "$t"); done`,
			`for job in a b; do all+=("$(mktemp)"); trap 'rm -f "${all[@]}"' EXIT; done`,
			`while :; do serve & pid=$!; trap 'kill $pid' EXIT; wait $pid; done`,
		},
		script: checkReplacedTrap,
	}
}

func checkReplacedTrap(p *Pass, s *shell.Script) {
	if s.File.Skill || slices.ContainsFunc(s.Calls("trap"), func(t *shell.Stmt) bool { return t.Has("-p") }) {
		return
	}
	all, reported := settingsFor(s, scriptEnd...), map[*shell.Stmt]bool{}
	if len(all) == 0 {
		return
	}
	for _, second := range all {
		first, ok := all.before(second.at)
		if reported[second.trap] || resets(second.trap) {
			continue
		}
		if lost := second.lostOnRepeat(ok && first.trap == second.trap); lost != "" {
			reported[second.trap] = true
			p.report(siteOf(second.trap), "this trap replaces itself each time that it is set, so it cleans up only the last %s", lost).
				Fix = "Add each one to a list that a single trap cleans up."
		}
		if !ok || first.trap == second.trap {
			continue
		}
		if lost := dropped(first, second); lost != "" {
			reported[second.trap] = true
			p.report(siteOf(second.trap), "replaces the EXIT trap of line %d, so nothing cleans up %s", first.trap.Line, brief(lost))
		}
	}
	for _, st := range s.Stmts {
		if !execs(st) || slices.ContainsFunc(st.Reads, func(name string) bool { return oneOf(name, "0", "BASH_SOURCE") }) {
			continue
		}
		if set, ok := all.inForce(st); ok {
			if lost := set.undoneAt(st, func(thing string) bool { return bequeathed(st, thing) }); lost != "" {
				p.report(siteOf(st), "exec skips the EXIT trap of line %d, so nothing cleans up %s", set.trap.Line, brief(lost)).
					Fix = "Run the command without `exec`, and then exit with its status."
			}
		}
	}
}

// lostOnRepeat names a variable that gets a new path or job each time that a loop comes round to the trap, or its function is called again.
func (s setting) lostOnRepeat(calledAgain bool) string {
	around, end := s.trap.Func, s.at
	if loop := s.trap.Loop(); loop != nil && s.at == s.trap && subshell(s.trap) == subshell(loop) && goesRound(s.trap, loop) {
		around, end = loop, loop.Script.Stmts[loop.Last]
	} else if !calledAgain || around == nil {
		return ""
	}
	return s.undoneAt(end, func(thing string) bool {
		return !slices.ContainsFunc(s.trap.Reaching(strings.TrimPrefix(thing, "$")), func(a *shell.Assign) bool {
			fresh := slices.Contains(a.Stmt.Reads, "!") || trace(a.Stmt, a.Value).has(func(s *shell.Stmt) bool { return s.Name == "mktemp" })
			return fresh && !a.Append && around.Contains(a.Stmt) && len(conditions(a.Stmt, around)) == 0
		})
	})
}

// goesRound reports whether a statement runs in every turn of a loop, with no jump after it that ends the loop.
func goesRound(s, loop *shell.Stmt) bool {
	return s.Parent == loop && !slices.ContainsFunc(following(s), func(next *shell.Stmt) bool { return quits(next) || next.Name == "break" })
}

// dropped names something that the first trap cleans up and that nothing else then does, or is "".
func dropped(first, second setting) string {
	kept := newCleanup(second.trap.Script)
	if kept.add(second.trap); kept.elsewhere || kept.words[first.trap.TrapAction().Text] {
		return ""
	}
	return first.undoneAt(second.at, func(thing string) bool {
		name, isVariable := strings.CutPrefix(thing, "$")
		return kept.words[name] || !isVariable && strings.Contains(second.trap.TrapAction().Text, name)
	})
}

// undoneAt names something that the trap cleans up, that the script has not by the time of end, and that is not seen to otherwise, or is "".
func (s setting) undoneAt(end *shell.Stmt, seenTo func(thing string) bool) string {
	_, last := scopeOf(s.trap)
	if end.Func == s.trap.Func {
		last = end.Index
	}
	since := head(s.trap.Script.Stmts[s.trap.Index+1 : max(s.trap.Index, last)+1])
	for _, thing := range readHandler(s.trap).targets() {
		cleansIt := func(st *shell.Stmt) bool {
			return cleans(st.Name) && (slices.Contains(st.Reads, strings.TrimPrefix(thing, "$")) || st.Has(thing))
		}
		onTheWay := func(st *shell.Stmt) bool { return st.Func == s.trap.Func && !onFailure(st) && runs(st, 1, cleansIt) }
		if !seenTo(thing) && !slices.ContainsFunc(since, onTheWay) && (end.Prev == nil || !runs(end.Prev, handlerDepth, cleansIt)) {
			return thing
		}
	}
	return ""
}

// bequeathed reports whether the program of an exec takes a thing over: it is told of it, or a lock or a pid file now stands for it.
func bequeathed(exec *shell.Stmt, thing string) bool {
	name, isVariable := strings.CutPrefix(thing, "$")
	if lockName(name) || nameHas(name, "pid", "pidfile") && nameHas(name, "file", "pidfile") {
		return true
	}
	return isVariable && (len(exec.Reaching(name)) == 0 || exec.Has("${"+name+"}") && exec.Is("bash", "sh") || slices.ContainsFunc(head(exec.Script.Readers(name)), func(use *shell.Stmt) bool {
		return use.Name == "export" || use == exec && strings.Contains(exec.Name, name)
	}))
}
