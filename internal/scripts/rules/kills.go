package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges how a kill picks its processes.

const killByID = "Save the process id at the start and kill that, or narrow the match to your own children with -P."

// kills reports whether the statement ends processes whose ids it is given.
func kills(s *shell.Stmt) bool {
	return (s.Name == "kill" || s.Name == "xargs" && s.Has("kill", "/bin/kill")) && ends(s)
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
	return st.Name != "xargs" && target(st) != "()" && earlier(st, lookBack/2, func(s *shell.Stmt) bool {
		return s.Name == st.Name && ends(s) && target(s) == target(st) && slices.EqualFunc(s.Reaching(target(s)), st.Reaching(target(s)), sameSource)
	})
}

// ends is false for a signal that only probes, reloads or resumes.
func ends(s *shell.Stmt) bool {
	args := s.Args[slices.IndexFunc(s.Args, func(w shell.Word) bool { return s.Name == "xargs" && w.Text == "kill" })+1:]
	if len(args) > 1 && oneOf(args[0].Text, "-s", "-n", "--signal") {
		args = args[1:]
	} else if len(args) == 0 || !strings.HasPrefix(args[0].Text, "-") {
		return true
	}
	return !oneOf(strings.TrimPrefix(strings.TrimPrefix(args[0].Text, "-"), "SIG"), "0", "l", "1", "HUP", "USR1", "USR2", "CONT", "WINCH")
}

// checkKill reports, at the place given, a kill that picks its processes by name, pattern or port.
func checkKill(p *Pass, at Site, st *shell.Stmt) {
	var pickers []*shell.Stmt
	switch {
	case st.Is("pkill", "killall") && ends(st) && !escalates(st), st.Name == "fuser" && st.Flag("k"):
		pickers = []*shell.Stmt{st}
	case kills(st) && !escalates(st):
		if from := traceArgs(st); !from.examinedBy(identifies) {
			pickers = from.commands
		}
	}
	for _, picker := range pickers {
		switch {
		case picker.Name == "fuser", picker.Name == "lsof" && picker.Flag("i"):
			p.report(at, "kills whatever uses the port or file, whoever started it").
				low(Mostly).mildIf(freesGivenPort(st)).Fix = killByID
		case picker.Name == "ps" && listsAll(picker):
			p.report(at, "kills what it picks from the list of all processes, whoever started it").
				lowIf(!filtersGenerically(picker), Sometimes).mildIf(meantForAll(st)).Fix = killByID
		case picker.Is("pkill", "pgrep", "killall", "pidof") && !narrowed(picker):
			broad := picksGenerically(picker)
			p.report(at, "kills whatever matches %s, whoever started it", brief(patternOf(picker))).
				lowIf(!broad, Sometimes).mildIf(!broad && specific(picker) || meantForAll(st)).Fix = killByID
		default:
			continue
		}
		return
	}
}

// checkQuotedKills reads the code in a trap's action and after "sh -c".
func checkQuotedKills(p *Pass, st *shell.Stmt) {
	for i, w := range st.Args {
		code := st.Name == "trap" && i == 0 || shell.IsShell(st.Name) && i > 0 && st.Args[i-1].Text == "-c"
		if code && containsAny(w.Text, "pkill", "killall", "pgrep") {
			f, _ := shell.Parse("", []byte(w.Text))
			for _, s := range f.Scripts {
				for _, inner := range s.Stmts {
					checkKill(p, siteOf(st), inner)
				}
			}
		}
	}
}

// listsAll is false for a ps that is asked about certain processes, or about who descends from whom.
func listsAll(ps *shell.Stmt) bool {
	return !slices.ContainsFunc(ps.Args, func(w shell.Word) bool {
		return oneOf(w.Text, "-p", "-g", "-s", "-t", "--pid", "--sid", "-fp") || containsAny(w.Text, "ppid", "pgid", "$")
	})
}

// narrowed reports whether pkill or its like keeps to one family of processes, or to one program of a name of its own.
func narrowed(s *shell.Stmt) bool {
	if slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		option, _, _ := strings.Cut(w.Text, "=")
		return oneOf(option, "--parent", "--pidfile", "--pgroup", "--session", "--terminal") ||
			len(option) > 1 && option[0] == '-' && strings.ContainsAny(option, "PFgst") && !signalOption(option)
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
				return s.Role == shell.Left && s.Parent.IsPipe()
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
