package hazards

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// checkTmuxKill is part of unguarded-delete.
func checkTmuxKill(p *rule.Pass, st *shell.Stmt) {
	for call := range facts.TmuxCalls(st) {
		if (call.Is("kill-server") || call.Is("kill-session") && st.Has("-a")) && onDefaultServer(st, call) {
			p.Report(rule.SiteOf(st), "ends the sessions on the user's default tmux server, whoever made them").
				Fix = "Kill your own sessions by their exact names, or keep them on a server of their own with -L."
			return
		}
		if !call.Is("kill-session", "kill-window", "kill-pane") {
			continue
		}
		if call.Is("kill-session") && st.Feeder != nil && onDefaultServer(st, call) && listsLoosely(st) {
			p.Report(rule.SiteOf(st), "kills the tmux sessions that a listing yields, whoever made them").Mild().
				Fix = "Hold each name against a pattern that is anchored at its start, or keep your sessions on a server of their own with -L."
			return
		}
		if target, loose := looseTarget(st, call); loose > unclear && (loose == counted || !facts.InTrap(st)) {
			p.Report(rule.SiteOf(st), "tmux takes the target %s as a prefix, so it can kill another session", rule.Brief(target)).
				MildIf(loose < sibling || facts.InTrap(st)).Fix = exactTarget
			return
		}
	}
}

// onDefaultServer is false if the call, the environment or a stand-in for tmux may choose another.
func onDefaultServer(st *shell.Stmt, call facts.TmuxCall) bool {
	return st.Name == "tmux" && !call.Selects && !call.Opaque && !st.Script.File.Mentions("TMUX_TMPDIR") && !facts.StandsIn(st.Script, "tmux") &&
		!slices.ContainsFunc(facts.FirstFew(st.Script.Assigns("TMUX")), func(a *shell.Assign) bool { return a.Value.Text != "" })
}

// listsLoosely reports whether xargs gives a command the sessions of a listing that no anchored pattern has narrowed.
func listsLoosely(st *shell.Stmt) bool {
	from := facts.TraceArgs(st)
	return from.Has(func(s *shell.Stmt) bool {
		call, _ := facts.Tmux(s)
		return call.Is("list-sessions") && !s.Has("-f")
	}) && !from.Has(func(s *shell.Stmt) bool { return facts.ArgHolds(s, "^", "==") || s.Name == "grep" && s.Flag("x") })
}
