package hazards

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unguardedDelete finds a delete or a kill that can hit what is someone else's: by an empty variable, a loose glob in a shared
// directory, a process name, a pattern, a port or a tmux prefix.
//
// The deletes are `rm -r`, `find -delete` and `update-ref -d`. A variable is safe once it is tested, has a default, is written
// `${name:?}` or is known to hold text. `rm -r "$dir"` is safe too, since it fails on an empty name. The kills are `pkill`,
// `killall`, `fuser -k`, `kill-port`, tmux's, and `kill` of -1 or of what `pgrep`, `pidof`, `ps`, `lsof`, `ss` or `netstat`
// listed, unless each process is then identified. A tmux target that may well be an id, or was just made, is left alone.
//
// It is milder if it kills by port; the pattern has a variable, or a word that is not generic like `node`, `worker` or
// `server`; the name of the script, the function or an option says that all are to end; the tmux target is a fixed word or ends
// in an id, is in the text of a trap or comes from a listing; the glob has a prefix of its own; or a skill leaves the variable
// to its reader.
func unguardedDelete() *rule.Rule {
	return &rule.Rule{
		Name: "unguarded-delete", Area: rule.Robustness, Severity: report.High, Milder: report.Low, Effort: report.Trivial,
		Impact: "One empty value or one similar name, and the command destroys something that belongs to another run or " +
			"person.",
		Fix:    "Write `${name:?}`, so that an empty value stops the script.",
		Script: checkUnguardedDelete,
	}
}

func checkUnguardedDelete(p *rule.Pass, s *shell.Script) {
	values := newEmptiness(s)
	for _, st := range s.Commands() {
		switch sub, args := facts.Git(st); {
		case st.Quoted != nil && (st.Is("rm", "find") || sub != ""):
			// When code in a string runs, and so what its variables hold, cannot be told.
		case st.Name == "rm" && (st.Flag("rR") || st.Has("--recursive")):
			checkRemove(p, st, values)
		case st.Name == "find" && facts.FindDeletes(st):
			checkFind(p, st, values)
		case sub == "update-ref" && st.Has("-d") && st.Feeder == nil:
			checkRefDelete(p, st, args, values)
		case sub == "update-ref" && (st.Has("-d") || st.Has("--stdin") && strings.Contains(st.Source(st.Pipeline().Cmd), "delete ")):
			checkRefListing(p, st, st.Pipeline().Tree())
		default:
			checkKill(p, st)
			checkTmuxKill(p, st)
		}
	}
}

func checkRemove(p *rule.Pass, rm *shell.Stmt, values *emptiness) {
	for _, w := range rm.Operands() {
		if name, becomes := values.widens(rm, w); name != "" {
			p.Report(rule.SiteOf(rm), "if $%s is empty, this removes %s", name, rule.Brief(becomes)).
				MildIf(rm.Script.File.Skill && len(rm.Script.Assigns(name)) == 0 && (rm.Func != nil || !strings.Contains(becomes, "*")))
			return
		}
		dir, pattern := path.Split(strings.TrimRight(rm.Resolve(w), "/"))
		if facts.SharedDir(rm.Script, dir) && loose(pattern) && globs(w) {
			p.Report(rule.SiteOf(rm), "%s also matches what others keep in that shared directory", rule.Brief(dir+pattern)).
				MildIf(ownPrefix(pattern)).Fix = exactNames
			return
		}
	}
}

const exactNames = "Keep the files in a directory of your own, or match their exact shape and owner."

// loose is false for a pattern that a variable, such as the process id, narrows.
func loose(pattern string) bool {
	return strings.Contains(pattern, "*") && !strings.Contains(pattern, "$")
}

// ownPrefix reports whether a glob starts with a name, and so keeps to the files of one program.
func ownPrefix(pattern string) bool {
	return !strings.HasPrefix(pattern, "*") && !strings.HasPrefix(pattern, "tmp")
}

func globs(w shell.Word) bool {
	for part := range w.Parts {
		if !part.Quoted && (!part.Literal || strings.Contains(part.Text, "*")) {
			return true
		}
	}
	return false
}

func checkFind(p *rule.Pass, find *shell.Stmt, values *emptiness) {
	pattern, starts := cmp.Or(find.Resolve(facts.NamesSought(find)), "*"), facts.FindStarts(find)
	for _, w := range starts {
		name, becomes := values.widens(find, w)
		if sole := w.Sole(); len(starts) == 1 && sole.Var != "" && !sole.Quoted && values.of(find, sole) >= maybeEmpty {
			name, becomes = sole.Var, "the working directory"
		}
		if name != "" {
			p.Report(rule.SiteOf(find), "if $%s is empty, this deletes under %s", name, rule.Brief(becomes))
			return
		}
		if dir := find.Resolve(w); facts.SharedDir(find.Script, dir) && loose(pattern) {
			p.Report(rule.SiteOf(find), "%s also matches what others keep in %s", rule.Brief(pattern), dir).
				MildIf(ownPrefix(pattern)).Fix = exactNames
			return
		}
	}
}

func checkRefDelete(p *rule.Pass, st *shell.Stmt, args []shell.Word, values *emptiness) {
	at := slices.IndexFunc(args, func(w shell.Word) bool { return !strings.HasPrefix(w.Text, "-") })
	if at < 0 {
		return
	}
	if loop := st.Loop(); loop != nil && !args[at].Literal() && checkRefListing(p, st, loop.Pipeline().Tree()) {
		return
	}
	for part := range args[at].Parts {
		if part.Var != "" && strings.HasSuffix(args[at].Text, part.Text) && args[at].Sole().Var == "" && values.of(st, part) >= maybeEmpty {
			p.Report(rule.SiteOf(st), "if $%s is empty, this deletes a ref other than the one meant", part.Var)
			return
		}
	}
}

// checkRefListing reports a delete of whatever a listing of refs yields, unless each name is matched first.
func checkRefListing(p *rule.Pass, st *shell.Stmt, around []*shell.Stmt) bool {
	around = facts.Head(around)
	lists := slices.ContainsFunc(around, func(s *shell.Stmt) bool {
		return facts.GitRuns(s, "for-each-ref", "show-ref")
	})
	if !lists || slices.ContainsFunc(around, func(s *shell.Stmt) bool { return s.Index < st.Index && facts.Matches(s) }) {
		return false
	}
	p.Report(rule.SiteOf(st), "deletes every ref that the listing yields, whoever made it").
		Fix = "Match each name against an anchored pattern before deleting it."
	return true
}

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
