package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func tmuxPrefixTarget() *Rule {
	return &Rule{
		Name: "tmux-prefix-target", Area: robustness, Severity: report.Medium, Effort: report.Trivial,
		Finds: "a tmux command that types into, restarts or changes a target which tmux may match by prefix",
		Notes: "A target is exact if it has `=`, is an id, was printed by tmux, holds a time or a process id, or has just been " +
			"looked up by its whole name. Commands that only read are left alone, and kills are `unguarded-delete`'s.",
		Lesser: "the name is fixed and ends in no number, ends in an id or a role, was just made, names its server too or may be an id; it is in a skill or in the text of a trap; " +
			"or the command only changes layout or settings",
		Impact: "Once worker-1 is gone, what was meant for it goes to worker-10.",
		Fix:    exactTarget,
		Fires: []string{
			`tmux send-keys -t "agent-$n" "$task" Enter`,
			`tmux send -tjob-2 C-c`,
			`tmux -L x paste-buffer -dt "job-$n:0.1"`,
			`tmux respawn-pane -k -t "=main:job-$n"`,
			`tell() { tmux send-keys -t "$1" "$2" Enter; }
tell "agent-$n" hello`,
			`to="job-$n:0"
$TMUX_BIN send-keys -t "$to" q`,
			`for s in job-1 job-2; do mux send-keys -t "$s" q; done`,
			`tmux set-buffer "$text" \; paste-buffer -t "$session"`,
			`tmux has-session -t "=$boss" && tmux send-keys -t "$name" q`,
			`tmux has-session -t "$name" || tmux new-session -d -s "$name"
tmux send-keys -t "$name" go Enter`,
			`tmux send-key -t "job-$n" q`,
			`to=(-t "job-$n")
tmux send-keys "${to[@]}" q`,
			`t() { tmux -L x "$@"; }
t send -t "job-$n" q`,
			`own="tmux -L $socket"
$own respawn-window -k -t "job-$n"`,
			`seq 12 | xargs -I{} tmux send-keys -t job-{} q`,
		},
		Mild: []string{
			`tmux send-keys -t main q`,
			`tmux send-keys -t "$session:0" q`,
			`tmux send-keys -t "$target" q`,
			`tmux rename-session -t "$name" done`,
			`tmux join-pane -s "job-$n" -t =main:`,
			`tmux new-session -d -s "$name"
tmux send-keys -t "$name" go Enter`,
			`tmux send-keys -t "team-$role" q`,
			`trap 'tmux send-keys -t "job-$n" C-c' EXIT`,
		},
		Quiet: []string{
			`tmux send-keys -t "=agent-$n:" "$task" Enter`,
			`tmux send-keys -t "=main:$i.0" q`,
			`tmux send-keys -t %3 q`,
			`tmux send-keys -t '$3' q`,
			`tmux send-keys -t "$pane" q`,
			`to=$(tmux split-window -P -F '#{pane_id}')
tmux send-keys -t "$to" q`,
			`tmux ls -F '#S' | while read -r name; do tmux send-keys -t "$name" q; done`,
			`tmux has-session -t "=$name" || exit
tmux send-keys -t "$name" q`,
			`tell() { tmux send-keys -t "$1" q; }
tell =a:`,
			`tmux capture-pane -p -t "$name"`,
			`tmux send-keys -t "job-$$" q`,
			`tmux send-keys -t =a: ls -t b`,
		},
		script: checkTmuxPrefixTarget,
	}
}

func checkTmuxPrefixTarget(p *Pass, s *shell.Script) {
	for _, st := range s.Deeds() {
		for call := range tmuxCalls(st) {
			types := call.is("send-keys", "paste-buffer", "respawn-pane", "respawn-window")
			if !types && !call.arranges() {
				continue
			}
			if target, loose := looseTarget(st, call); loose > exact {
				p.report(siteOf(st), "tmux takes the target %s as a prefix, so %s can reach another", brief(target), call.command).
					lowIf(loose < sibling || inTrap(st), Sometimes).noiseIf(!types || loose < oneOfMany)
				break
			}
		}
	}
}

// checkTmuxKill is part of unguarded-delete.
func checkTmuxKill(p *Pass, st *shell.Stmt) {
	for call := range tmuxCalls(st) {
		if (call.is("kill-server") || call.is("kill-session") && st.Has("-a")) && onDefaultServer(st, call) {
			p.report(siteOf(st), "ends the sessions on the user's default tmux server, whoever made them").
				Fix = "Kill your own sessions by their exact names, or keep them on a server of their own with -L."
			return
		}
		if !call.is("kill-session", "kill-window", "kill-pane") {
			continue
		}
		if call.is("kill-session") && st.Feeder != nil && onDefaultServer(st, call) && listsLoosely(st) {
			p.report(siteOf(st), "kills the tmux sessions that a listing yields, whoever made them").low(Sometimes).mildIf(meantForAll(st)).
				Fix = "Hold each name against a pattern that is anchored at its start, or keep your sessions on a server of their own with -L."
			return
		}
		if target, loose := looseTarget(st, call); loose > exact {
			fault := p.report(siteOf(st), "tmux takes the target %s as a prefix, so it can kill another session", brief(target)).
				lowIf(loose < sibling || inTrap(st), Sometimes).noiseIf(loose == unclear || inTrap(st) && loose < counted)
			if loose < counted {
				fault.atMost(report.Medium)
			}
			fault.Fix = exactTarget
			return
		}
	}
}

// onDefaultServer is false if the call, the environment or a stand-in for tmux may choose another.
func onDefaultServer(st *shell.Stmt, call tmuxCall) bool {
	return st.Name == "tmux" && !call.selects && !call.opaque && !st.Script.File.Mentions("TMUX_TMPDIR") && !standsIn(st.Script, "tmux") &&
		!slices.ContainsFunc(firstFew(st.Script.Assigns("TMUX")), func(a *shell.Assign) bool { return a.Value.Text != "" })
}

// listsLoosely reports whether xargs gives a command the sessions of a listing that no anchored pattern has narrowed.
func listsLoosely(st *shell.Stmt) bool {
	from := traceArgs(st)
	return from.has(func(s *shell.Stmt) bool {
		call, _ := tmux(s)
		return call.is("list-sessions") && !s.Has("-f")
	}) && !from.has(func(s *shell.Stmt) bool { return argHolds(s, "^", "==") || s.Name == "grep" && s.Flag("x") })
}
