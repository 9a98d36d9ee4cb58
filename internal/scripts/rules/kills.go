package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges how a kill picks its processes.

const killByID = "Record each process id when it starts, and kill only those that `ps -o args= -p` still shows to be yours."

// kills reports whether the statement ends processes whose ids it is given.
func kills(s *shell.Stmt) bool {
	return s.Does().Name == "kill" && ends(s.Does())
}

// killsByID is kills, but also knows a pkill of all the children of a process, unless a kill of the parent follows, which then stands for both.
func killsByID(s *shell.Stmt) bool {
	if s.Name != "pkill" {
		return kills(s)
	}
	parent := s.Operands()
	return ends(s) && s.Has("-P") && len(parent) < 2 &&
		later(s, nextSteps, func(next *shell.Stmt) bool { return kills(next) && len(parent) == 1 && next.Has(parent[0].Text) }) == nil
}

// escalates reports whether a kill only repeats one just before it, which is then the one to report.
func escalates(st *shell.Stmt) bool {
	target := func(s *shell.Stmt) string {
		if len(s.Args) == 0 {
			return ""
		}
		return strings.Trim(s.Args[len(s.Args)-1].Text, "-${}")
	}
	sameSource := func(a, b *shell.Assign) bool {
		return a == b || len(a.List) == 1 && len(b.List) == 1 && a.List[0].Sole().Var != "" && a.List[0].Text == b.List[0].Text
	}
	return st.Feeder == nil && target(st) != "()" && earlier(st, lookBack/2, func(s *shell.Stmt) bool {
		s = s.Does()
		return (s.Name == st.Name || kills(s) && st.Has("-P")) && ends(s) && target(s) == target(st) && slices.EqualFunc(s.Reaching(target(s)), st.Reaching(target(s)), sameSource)
	})
}

// ends is false for a signal that only probes, reloads, pauses or resumes.
func ends(s *shell.Stmt) bool {
	options := head(s.Args)
	if s.Name == "kill" {
		// It takes its signal first, and a later -1 means every process. The others take theirs anywhere.
		options = options[:min(len(options), 1)]
	}
	for i := range options {
		if oneOf(strings.TrimPrefix(signalAt(s, i), "SIG"), "0", "l", "1", "HUP", "USR1", "USR2", "STOP", "TSTP", "CONT", "WINCH") {
			return false
		}
	}
	return true
}

// signalAt reads argument i as an option that gives a signal. It is "" for an operand.
func signalAt(s *shell.Stmt, i int) string {
	switch arg := s.Args[i].Text; {
	case strings.HasPrefix(arg, "--signal="):
		return arg[len("--signal="):]
	case i+1 < len(s.Args) && (arg == "--signal" || arg == "-s" && s.Name != "pkill" || arg == "-n" && s.Name == "kill"):
		return s.Args[i+1].Text
	case s.Name == "killall" && strings.HasPrefix(arg, "-s"):
		return arg[len("-s"):]
	case strings.HasPrefix(arg, "-"):
		return arg[1:]
	}
	return ""
}

// checkKill reports a kill that picks its processes by name, pattern or port.
func checkKill(p *Pass, st *shell.Stmt) {
	var pickers []*shell.Stmt
	at := siteOf(st)
	switch {
	case st.Is("pkill", "killall") && st.Script.Funcs[st.Name] == nil && standsIn(st.Script, st.Name):
	case st.Name == "kill" && ends(st) && len(st.Args) > 1 && st.Args[len(st.Args)-1].Text == "-1":
		p.report(at, "kills every process of the user, in every terminal").mildIf(meantForAll(st)).Fix = killByID
	case killsByID(st) && !escalates(st):
		if from := traceArgs(st); !from.examinedBy(identifies) && !onlyIfLookedAt(st) {
			pickers = from.commands
		}
	case st.Is("pkill", "killall") && ends(st) && !escalates(st), st.Name == "fuser" && st.Flag("k") && ends(st), killsPort(st):
		pickers = []*shell.Stmt{st}
	case st.Is("awk", "gawk") && awkKills(st):
		pickers = head(st.Pipeline().Tree())
	}
	// One format makes one habit of all kills by name.
	const byName = "kills whatever matches %s, whoever started it"
	for _, picker := range pickers {
		switch program := programSought(picker); {
		case picker.Is("fuser", "ss", "netstat"), picker.Name == "lsof" && picker.Flag("i"), killsPort(picker):
			p.report(at, "kills whatever uses the port or file, whoever started it").
				low(Mostly).mildIf(freesGivenPort(st)).Fix = killByID
		case picker.Name == "ps" && listsAll(picker):
			p.report(at, "kills what it picks from the list of all processes, whoever started it").
				lowIf(!filtersGenerically(picker), Sometimes).mildIf(meantForAll(st)).Fix = killByID
		case program != "":
			p.report(at, byName, brief(program)).lowIf(!generic(program), Sometimes).mildIf(meantForAll(st)).Fix = killByID
		case picker.Is("pkill", "pgrep", "killall", "pidof") && !narrowed(picker):
			broad := picksGenerically(picker)
			p.report(at, byName, brief(patternOf(picker))).
				lowIf(!broad, Sometimes).mildIf(!broad && specific(picker) || meantForAll(st)).Fix = killByID
		default:
			continue
		}
		return
	}
}

// onlyIfLookedAt is for a kill in the code that xargs runs, where the id is in no variable of the script.
func onlyIfLookedAt(st *shell.Stmt) bool {
	return st.Feeder != nil && st.Quoted != nil && earlier(st.Quoted, lookBack, identifies)
}

// programSought returns the name in `lsof -c NAME`, unless -a narrows the list. It is "" for any other command.
func programSought(s *shell.Stmt) string {
	if s.Name != "lsof" || s.Has("-a") {
		return ""
	}
	at := slices.IndexFunc(s.Args, func(w shell.Word) bool { return oneOf(w.Text, "-c", "-tc") })
	if at < 0 || at+1 == len(s.Args) {
		return ""
	}
	return spellings(s, s.Args[at+1], asWritten)[0]
}

func killsPort(s *shell.Stmt) bool {
	return s.Name == "kill-port" || s.Is("npx", "bunx") && s.Has("kill-port")
}

// awkKills reports whether an awk program runs kill, or writes it for the shell that reads its output.
func awkKills(awk *shell.Stmt) bool {
	return argHolds(awk, `"kill `) && !argHolds(awk, `"kill -0`) &&
		(argHolds(awk, "system(") || slices.ContainsFunc(downstream(awk), func(s *shell.Stmt) bool { return shell.IsShell(s.Name) }))
}

// listsAll is false for a ps that is asked about certain processes, or whose reader may keep to one family of them.
func listsAll(ps *shell.Stmt) bool {
	for i, w := range ps.Args {
		user := i > 0 && oneOf(ps.Args[i-1].Text, "-u", "-U", "-fu")
		if oneOf(w.Text, "-p", "-g", "-s", "-t", "--pid", "--ppid", "--sid", "-fp") || strings.Contains(w.Text, "$") && !user {
			return false
		}
	}
	return !argHolds(ps, "ppid", "pgid") || filtersGenerically(ps) && !slices.ContainsFunc(downstream(ps), func(s *shell.Stmt) bool {
		return s.Name == "read" || argHolds(s, "$2", "$3", "${")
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
		return oneOf(option, "--parent", "--pidfile", "--pgroup", "--session", "--terminal") ||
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
	return spellings(s, operands[len(operands)-1], asWritten)[0]
}

func asWritten(_ *shell.Stmt, part shell.Part) string { return part.Text }

// identifies reports whether a statement finds out what a process is, and not only that it exists.
func identifies(st *shell.Stmt) bool {
	return runs(st, 2, func(s *shell.Stmt) bool {
		switch {
		case s.Name == "ps":
			if !s.Flag("o") {
				// A search of its output for the id itself shows only that it exists.
				return slices.ContainsFunc(downstream(s), func(filter *shell.Stmt) bool {
					sought := filter.Operands()
					return filter.Name != "grep" || len(sought) != 1 || !s.Has(sought[0].Text)
				})
			}
			return slices.ContainsFunc(s.Args, func(w shell.Word) bool {
				return nameHas(w.Text, "args", "cmd", "comm", "command", "ucomm", "lstart", "start", "etime", "etimes", "ppid", "sid", "tty")
			})
		case s.Is("lsof", "pwdx"):
			return s.Name == "pwdx" || s.Flag("p")
		case nameHas(s.Name, "verify", "verified", "identity", "owns", "owned", "ours", "our", "matches", "belongs", "protected"):
			return true
		}
		for w := range operandsAndFiles(s) {
			if _, rest, ok := strings.Cut(w.Text, "/proc/"); ok && strings.Contains(rest, "/") {
				return true
			}
		}
		return false
	})
}
