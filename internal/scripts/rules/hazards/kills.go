package hazards

import (
	"path"
	"slices"
	"strings"
	"unicode"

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

// picksGenerically reports whether pkill or its like is given a generic pattern.
func picksGenerically(s *shell.Stmt) bool {
	operands := s.Operands()
	return len(operands) > 0 && slices.ContainsFunc(facts.Spellings(s, operands[len(operands)-1], facts.AsWritten), generic)
}

// filtersGenerically reports whether a listing of processes is narrowed by generic patterns, and by no other.
func filtersGenerically(ps *shell.Stmt) bool {
	var verdicts []bool
	for _, s := range facts.Head(ps.Pipeline().Tree()) {
		if !s.Is("grep", "egrep", "awk") || s.Name != "awk" && s.Flag("v") || len(s.Operands()) == 0 {
			continue
		}
		if s.Name != "awk" {
			verdicts = append(verdicts, picksGenerically(s))
		} else if pieces := strings.Split(s.Operands()[0].Text, "/"); len(pieces) > 2 {
			verdicts = append(verdicts, generic(pieces[1]))
		}
	}
	return len(verdicts) > 0 && !slices.Contains(verdicts, false)
}

// generic reports whether a pattern, or one of its alternatives, has only words that any project might use.
// Options do not set it apart, since every user of the program passes the same ones.
func generic(pattern string) bool {
	for choice := range strings.SplitSeq(strings.NewReplacer("[", "", "]", "", `\b`, " ", `\s`, " ").Replace(pattern), "|") {
		fields := slices.DeleteFunc(strings.Fields(choice), func(field string) bool { return strings.HasPrefix(field, "--") })
		words := strings.FieldsFunc(strings.Join(fields, " "), func(r rune) bool { return !unicode.IsLetter(r) })
		words = slices.DeleteFunc(words, func(w string) bool { return len(w) == 1 })
		if len(words) > 0 && !facts.ContainsAny(pattern, "${", "$(") && !slices.ContainsFunc(words, particular) {
			return true
		}
	}
	return false
}

func particular(word string) bool {
	return !sharedProgram(word) && !facts.OneOf(strings.ToLower(word),
		"agent", "worker", "monitor", "scheduler", "watcher", "watch", "daemon", "server", "serve", "proxy", "runner", "dashboard",
		"supervisor", "orchestrator", "dispatcher", "bot", "api", "app", "web", "http", "main", "index", "run", "start", "dev", "test", "exec",
		"src", "dist", "bin", "py", "js", "ts", "uvicorn", "gunicorn", "flask", "pytest", "jest", "vitest", "webpack", "tsx", "yarn", "pnpm")
}

// meantForAll reports whether the script, the function or an option says that every such process is to end.
func meantForAll(st *shell.Stmt) bool {
	words := []string{"all", "everything", "nuke", "emergency", "panic"}
	return askedFor(st, words...) || facts.NameHas(path.Base(st.Script.File.Path), words...)
}

// specific reports whether a kill names a program that agents and people do not share, or has the path of this copy of the project.
func specific(s *shell.Stmt) bool {
	last := s.Operands()[len(s.Operands())-1]
	if !s.Flag("f") && !s.Has("--full") {
		return !slices.ContainsFunc(facts.Spellings(s, last, facts.AsWritten), func(name string) bool { return strings.Contains(name, "$") || sharedProgram(name) })
	}
	return strings.Contains(last.Text, "}/") || !picksGenerically(s) && !strings.ContainsAny(patternOf(s), "*|$")
}

// sharedProgram reports whether a name has that of a program which many agents and people run at once.
func sharedProgram(name string) bool {
	return facts.NameHas(path.Base(name), "node", "npm", "npx", "bun", "deno", "python", "ruby", "java", "go", "cargo", "vite", "next", "mcp",
		"bash", "sh", "zsh", "tmux", "screen", "ssh", "git", "sleep", "tail", "inotifywait", "fswatch", "chrome", "chromium", "firefox",
		"claude", "codex", "gemini", "opencode", "aider", "cursor", "code")
}
