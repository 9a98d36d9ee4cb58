package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges the targets of kills, for unguarded-delete.

func checkKill(p *Pass, st *shell.Stmt) {
	if call, ok := tmux(st); ok && oneOf(call.command, "kill-session", "kill-window", "kill-pane", "killw", "killp") {
		if target := tmuxTarget(st, call); target != "" {
			p.report(siteOf(st), "tmux takes the target %s as a prefix, so it can kill another session", brief(target)).
				Fix = `Ask for the exact name: -t "=$name".`
		}
		return
	}
	stages := head(st.Pipeline().Tree())
	if st.Name == "pkill" || st.Name == "kill" || st.Name == "xargs" && st.Has("kill") {
		if !st.Has("-0", "-HUP", "-SIGHUP", "-1", "-USR1", "-USR2", "-SIGUSR1", "-SIGUSR2", "-CONT", "-WINCH") && picksByPattern(stages) {
			p.report(siteOf(st), "kills every process that the pattern matches a part of").
				Fix = "Kill the process id that was saved at the start, or match exactly with -x."
		}
	}
}

// tmuxTarget returns a target that tmux may match by prefix, or "".
func tmuxTarget(st *shell.Stmt, call tmuxCall) string {
	for i, w := range call.args {
		if w.Text != "-t" || i+1 == len(call.args) {
			continue
		}
		target := call.args[i+1]
		value := st.Resolve(target)
		// Ids are exact. One in a variable is known only by its name, or by the format that printed it.
		id := nameHas(target.Sole().Var, "pane") || call.command != "kill-session" && nameHas(target.Sole().Var, "id") ||
			slices.ContainsFunc(st.Reaching(target.Sole().Var), func(a *shell.Assign) bool {
				return strings.Contains(a.Stmt.Source(a.Stmt.Cmd), "_id}")
			})
		if value != "" && !id && !strings.ContainsAny(value[:1], "=%@:") && (value[0] != '$' || !target.Literal()) {
			return target.Text
		}
	}
	return ""
}

func picksByPattern(stages []*shell.Stmt) bool {
	listed := false
	for _, s := range stages {
		listed = listed || s.Name == "ps"
		operands := s.Operands()
		if len(operands) == 0 || strings.HasSuffix(operands[len(operands)-1].Text, "$") {
			continue
		}
		// A fixed name is matched against the program's name alone, which is narrow enough.
		wide := s.Flag("f") || s.Has("--full") || !operands[len(operands)-1].Literal() &&
			!slices.ContainsFunc(s.Reaching(operands[len(operands)-1].Sole().Var), func(a *shell.Assign) bool { return a.Origin == shell.Iterated })
		if s.Is("pkill", "pgrep") && wide && !s.Flag("xPFgst") && !s.Has("--exact", "--parent", "--pidfile") ||
			listed && s.Is("grep", "egrep") && !s.Flag("vwx") {
			return true
		}
	}
	return false
}
