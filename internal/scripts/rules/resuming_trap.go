package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func resumingTrap() *Rule {
	return &Rule{
		Name: "resuming-trap", Area: robustness, Severity: report.Medium, Effort: report.Trivial,
		Finds: "a trap on a signal that cleans up but does not exit",
		Notes: "A handler ends the script if it exits, raises the signal again, sets what a loop tests, or kills the job that the script " +
			"waits for. One that ends in a function of another file is left alone. So is one before a last command, since a trap waits for the command at hand.",
		Lesser: "the handler removes no lock or pid file, or the script has no `while` loop and so ends soon anyway",
		Impact: "The script survives the signal and goes on without its lock or pid file. Nothing finds it to stop it, and a second copy starts.",
		Fix:    "Clean up on EXIT alone, and have the signals exit: `trap 'exit 130' INT; trap 'exit 143' TERM`.",
		Fires: []string{
			`trap 'rm -f "$pid_file"' EXIT INT TERM
while true; do
  poll
  sleep 30
done`,
			`finish() { log stopping; release_lock; }
serve() { while :; do poll; done; }
trap finish SIGTERM
serve`,
			`trap "rmdir \"\$lock\"" 2
while :; do poll; done`,
			`take() { mkdir "$lock" && trap 'rmdir "$lock"' TERM; }`,
			`trap 'rmdir "$lock"' EXIT TERM
while task=$(next_task); do agent "$task"; done`,
		},
		Mild: []string{
			`trap 'rm -f "$frame"' INT TERM
while :; do draw; done`,
			`trap 'rm -f "$scratch"' EXIT INT TERM
build
deploy`,
			`trap 'rmdir "$lock"' EXIT TERM
build
deploy`,
			`trap 'rmdir "$lock"' TERM
for host in $hosts; do deploy "$host"; done`,
			`trap 'rmdir "$lock"' TERM
serve &
wait`,
			`leave() { cleanup_sandbox; echo interrupted; }
trap leave INT TERM
main() { while true; do agent || break; done; }
main`,
			`count() { mkdir "$lock"; trap 'rmdir "$lock"' TERM; add_one; rmdir "$lock"; trap - TERM; }`,
		},
		Quiet: []string{
			`trap 'rm -f "$pid_file"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
while true; do
  poll
  sleep 30
done`,
			`finish() { rmdir "$lock"; exit 1; }
trap finish INT TERM`,
			`trap 'rmdir "$lock"; trap - TERM; kill -TERM $$' TERM`,
			`trap 'rm "$pid_file"; going=no' TERM
while [ "$going" != no ]; do poll; done`,
			`trap 'kill "$job"; rm "$pid_file"' TERM
serve &
job=$!
wait "$job"`,
			`trap 'rmdir "$lock"; say_goodbye_and_leave; shut_down' TERM`,
			`set -e
trap 'rmdir "$lock"' INT`,
			`trap 'rmdir "$lock"' TERM
trap 'rmdir "$lock"; exit 1' TERM`,
			`trap reload HUP
trap '' INT`,
			`trap 'rm "$lock"' EXIT INT TERM
if command -v script; then script -q log agent; exit; fi
agent | tee log`,
			`trap 'rm -f "$pid_file"; error interrupted' TERM
while :; do poll; done`,
			`leave() { rm -f "$pid_file"; request_stop; echo stopping; }
trap leave TERM
until should_stop; do poll; done`,
		},
		script: checkResumingTrap,
	}
}

func checkResumingTrap(p *Pass, s *shell.Script) {
	for _, trap := range firstFew(s.Calls("trap")) {
		// Ctrl-C also ends the command at hand, which under set -e ends the script.
		stops := func(t *shell.Stmt) bool {
			return catches(t, terminate...) || catches(t, interrupt...) && !t.Options().Errexit
		}
		if !stops(trap) || resets(trap) || slices.ContainsFunc(trapsAfter(trap), func(t *shell.Stmt) bool { return stops(t) && !resets(t) }) {
			continue
		}
		h := readHandler(trap)
		if !slices.ContainsFunc(h.all, tidies) || h.endsScript(s) || !worksOn(trap) {
			continue
		}
		unlocked := slices.ContainsFunc(h.all, unlocks)
		switch loop := endlessAfter(trap); {
		case loop != nil:
			p.report(siteOf(trap), "cleans up on a signal but does not exit, so the loop of line %d runs on", loop.Line).lowIf(!unlocked, Sometimes)
		case unlocked:
			p.report(siteOf(trap), "removes its lock or pid file on a signal but does not exit, so the script goes on without it").
				lowIf(!loopsOn(trap), Sometimes)
		case trap.Func == nil && slices.ContainsFunc(head(s.Stmts[trap.Last+1:]), forever) && !slices.ContainsFunc(s.Calls("trap"), onExit):
			p.report(siteOf(trap), "cleans up on a signal but does not exit, so the script's loop runs on").low(Often)
		default:
			p.report(siteOf(trap), "cleans up on a signal but does not exit, so the script goes on").noiseIf(true)
		}
	}
}

// worksOn reports whether a script may have work left when a trap has run, which it does only between two commands or in a wait.
func worksOn(trap *shell.Stmt) bool {
	rest := trap.Script.Stmts[trap.Last+1:]
	if trap.Func != nil || len(rest) >= window {
		return true
	}
	work := firstFew(slices.DeleteFunc(slices.Clone(rest), func(s *shell.Stmt) bool {
		return s.Func != nil || s.Name != "sleep" && (!acts(s) || s.Name == "command")
	}))
	for i, first := range work {
		follows := func(second *shell.Stmt) bool { return second.Pipeline() != first.Pipeline() && leadsTo(first, second) }
		if first.Loop() != nil || first.Name == "wait" || first.Script.Funcs[first.Name] != nil || slices.ContainsFunc(work[i+1:], follows) {
			return true
		}
	}
	return false
}

// loopsOn reports whether a loop follows a trap, so that a script may go on for long, or whether it outlasts a function whose callers may have one.
func loopsOn(trap *shell.Stmt) bool {
	waits := func(s *shell.Stmt) bool {
		_, isWhile := s.Cmd.(*syntax.WhileClause)
		return isWhile && !readLoop(s).overItems
	}
	return trap.Func != nil && !slices.ContainsFunc(trapsAfter(trap), resets) || slices.ContainsFunc(restOfScope(trap), waits)
}

// endsScript reports whether a handler may leave, tell a loop to, or end the job that the script waits for.
func (h handler) endsScript(s *shell.Script) bool {
	if h.opaque || slices.ContainsFunc(h.action, func(st *shell.Stmt) bool { return st.Is("return", "break") }) {
		return true
	}
	waits := slices.ContainsFunc(head(s.Calls("wait")), func(wait *shell.Stmt) bool { return !h.runs(wait) })
	return slices.ContainsFunc(h.all, func(st *shell.Stmt) bool {
		selfOrJob := waits || slices.Contains(st.Reads, "$") || slices.Contains(st.Reads, "BASHPID") || st.Has("0")
		return exits(st) || (kills(st) || st.Name == "pkill") && selfOrJob ||
			slices.ContainsFunc(st.Sets, func(a *shell.Assign) bool {
				return a.Origin == shell.Assigned && st.Name == "" && steersLoop(s, a.Name, h.all)
			})
	})
}

// steersLoop reports whether a loop outside the handler looks at a variable.
func steersLoop(s *shell.Script, name string, handler []*shell.Stmt) bool {
	return slices.ContainsFunc(head(s.Readers(name)), func(r *shell.Stmt) bool {
		return r.Loop() != nil && (r.IsTest() || r.Role == shell.Cond) && !slices.Contains(handler, r)
	})
}

// endlessAfter returns a "while true" with no way out that the script enters with the trap in force, or nil.
func endlessAfter(trap *shell.Stmt) (loop *shell.Stmt) {
	endless := func(s *shell.Stmt) bool {
		if !forever(s) || subshell(s) != nil ||
			slices.ContainsFunc(head(s.Inside()), func(in *shell.Stmt) bool { return quits(in) || in.Name == "break" && in.Loop() == s }) {
			return false
		}
		loop = s
		return true
	}
	if slices.ContainsFunc(following(trap), func(next *shell.Stmt) bool { return !next.Background && runs(next, 2, endless) }) {
		return loop
	}
	return nil
}
