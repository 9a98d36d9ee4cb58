package hazards

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges how a kill picks its processes.

const killByID = "Record each process id when it starts, and kill only those that `ps -o args= -p` still shows to be yours."

// checkKill reports a kill that picks its processes by name, pattern or port.
func checkKill(p *rule.Pass, st *shell.Stmt) {
	var pickers []*shell.Stmt
	at := rule.SiteOf(st)
	switch {
	case st.Is("pkill", "killall") && st.Script.Funcs[st.Name] == nil && facts.StandsIn(st.Script, st.Name):
	case st.Name == "kill" && facts.Ends(st) && len(st.Args) > 1 && st.Args[len(st.Args)-1].Text == "-1":
		p.Report(at, "kills every process of the user, in every terminal").MildIf(meantForAll(st)).Fix = killByID
	case killsByID(st) && !escalates(st):
		if from := facts.TraceArgs(st); !from.ExaminedBy(identifies) && !onlyIfLookedAt(st) {
			pickers = from.Commands
		}
	case st.Is("pkill", "killall") && facts.Ends(st) && !escalates(st), st.Name == "fuser" && st.Flag("k") && facts.Ends(st), killsPort(st):
		pickers = []*shell.Stmt{st}
	case st.Is("awk", "gawk") && awkKills(st):
		pickers = facts.Head(st.Pipeline().Tree())
	}
	// One format makes one habit of all kills by name.
	const byName = "kills whatever matches %s, whoever started it"
	for _, picker := range pickers {
		switch program := programSought(picker); {
		case picker.Is("fuser", "ss", "netstat"), picker.Name == "lsof" && picker.Flag("i"), killsPort(picker):
			p.Report(at, "kills whatever uses the port or file, whoever started it").
				Mild().Fix = killByID
		case picker.Name == "ps" && listsAll(picker):
			p.Report(at, "kills what it picks from the list of all processes, whoever started it").
				MildIf(!filtersGenerically(picker) || meantForAll(st)).Fix = killByID
		case program != "":
			p.Report(at, byName, rule.Brief(program)).MildIf(!generic(program) || meantForAll(st)).Fix = killByID
		case picker.Is("pkill", "pgrep", "killall", "pidof") && !narrowed(picker):
			p.Report(at, byName, rule.Brief(patternOf(picker))).MildIf(!picksGenerically(picker) || meantForAll(st)).Fix = killByID
		default:
			continue
		}
		return
	}
}

// onlyIfLookedAt is for a kill in the code that xargs runs, where the id is in no variable of the script.
func onlyIfLookedAt(st *shell.Stmt) bool {
	return st.Feeder != nil && st.Quoted != nil && facts.Earlier(st.Quoted, facts.LookBack, identifies)
}

// programSought returns the name in `lsof -c NAME`, unless -a narrows the list. It is "" for any other command.
func programSought(s *shell.Stmt) string {
	if s.Name != "lsof" || s.Has("-a") {
		return ""
	}
	at := slices.IndexFunc(s.Args, func(w shell.Word) bool { return facts.OneOf(w.Text, "-c", "-tc") })
	if at < 0 || at+1 == len(s.Args) {
		return ""
	}
	return facts.Spellings(s, s.Args[at+1], facts.AsWritten)[0]
}

func killsPort(s *shell.Stmt) bool {
	return s.Name == "kill-port" || s.Is("npx", "bunx") && s.Has("kill-port")
}

// awkKills reports whether an awk program runs kill, or writes it for the shell that reads its output.
func awkKills(awk *shell.Stmt) bool {
	return facts.ArgHolds(awk, `"kill `) && !facts.ArgHolds(awk, `"kill -0`) &&
		(facts.ArgHolds(awk, "system(") || slices.ContainsFunc(facts.Downstream(awk), func(s *shell.Stmt) bool { return shell.IsShell(s.Name) }))
}

// listsAll is false for a ps that is asked about certain processes, or whose reader may keep to one family of them.
func listsAll(ps *shell.Stmt) bool {
	for i, w := range ps.Args {
		user := i > 0 && facts.OneOf(ps.Args[i-1].Text, "-u", "-U", "-fu")
		if facts.OneOf(w.Text, "-p", "-g", "-s", "-t", "--pid", "--ppid", "--sid", "-fp") || strings.Contains(w.Text, "$") && !user {
			return false
		}
	}
	return !facts.ArgHolds(ps, "ppid", "pgid") || filtersGenerically(ps) && !slices.ContainsFunc(facts.Downstream(ps), func(s *shell.Stmt) bool {
		return s.Name == "read" || facts.ArgHolds(s, "$2", "$3", "${")
	}) && ps.Pipeline().Role != shell.Subst
}

// narrowed reports whether pkill or its like keeps to one family of processes, or to one program of a name of its own.
func narrowed(s *shell.Stmt) bool {
	family := "PFgst"
	if s.Name == "killall" && (!s.Has("-s") || len(s.Operands()) > 1) {
		// Its -g widens the kill. Its -s takes a signal, except on macOS, where it only shows what would end.
		family = "t"
	}
	if slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		option, _, _ := strings.Cut(w.Text, "=")
		return facts.OneOf(option, "--parent", "--pidfile", "--pgroup", "--session", "--terminal") ||
			len(option) > 1 && option[0] == '-' && strings.ContainsAny(option, family) && !signalOption(option) && s.Name != "pidof"
	}) {
		return true
	}
	pattern := patternOf(s)
	return pattern == "" || strings.Contains(pattern, "${$}") || s.Flag("x") && specific(s)
}

func signalOption(option string) bool {
	return strings.HasPrefix(option, "--") || len(option) > 3 && strings.Trim(option, "-ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func patternOf(s *shell.Stmt) string {
	operands := s.Operands()
	if len(operands) == 0 {
		return ""
	}
	return facts.Spellings(s, operands[len(operands)-1], facts.AsWritten)[0]
}
