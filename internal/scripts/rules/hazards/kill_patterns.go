package hazards

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges how likely a name or a pattern is to match a stranger.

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

// specific reports whether a name or pattern is unlikely to match anyone else's process: it is the name
// of a program that agents and people do not share, it is a whole command or a particular phrase, or it holds the path of this copy of the project.
func specific(s *shell.Stmt) bool {
	operands := s.Operands()
	if s.Name == "ps" || len(operands) == 0 {
		return false
	}
	last := operands[len(operands)-1]
	if !s.Flag("f") && !s.Has("--full") {
		return !slices.ContainsFunc(facts.Spellings(s, last, facts.AsWritten), func(name string) bool { return strings.Contains(name, "$") || sharedProgram(name) })
	}
	if strings.Contains(last.Text, "}/") || !last.Literal() && facts.NameHas(last.Text, "dir", "workdir", "tmpdir", "path", "root", "socket", "bin", "worktree") {
		return true
	}
	// The name of a script is also on the command line of an editor, and of every other copy of the project.
	pattern := patternOf(s)
	return !strings.ContainsAny(pattern, "*|$") && (strings.Count(pattern, " ") > 1 && strings.Contains(pattern, ".") ||
		strings.ContainsAny(strings.Trim(pattern, "-_ "), "-_ ") && !strings.Contains(pattern, ".") && !sharedProgram(pattern) &&
			!facts.NameHas(pattern, "agent", "worker"))
}

// sharedProgram reports whether a name has that of a program which many agents and people run at once.
func sharedProgram(name string) bool {
	return facts.NameHas(path.Base(name), "node", "npm", "npx", "bun", "deno", "python", "ruby", "java", "go", "cargo", "vite", "next", "mcp",
		"bash", "sh", "zsh", "tmux", "screen", "ssh", "git", "sleep", "tail", "inotifywait", "fswatch", "chrome", "chromium", "firefox",
		"claude", "codex", "gemini", "opencode", "aider", "cursor", "code")
}
