package rules

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file is what the rules know about commands.

// window bounds how many statements a rule reads around one place, which keeps the audit linear.
const window = 400

func head[T any](list []T) []T { return list[:min(len(list), window)] }

// firstFew is head for a list whose elements each cost a window.
func firstFew[T any](list []T) []T { return list[:min(len(list), steps)] }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(text, p) })
}

func oneOf(text string, words ...string) bool { return slices.Contains(words, text) }

// argHolds reports whether one of the texts is part of an argument.
func argHolds(s *shell.Stmt, texts ...string) bool {
	return slices.ContainsFunc(s.Args, func(w shell.Word) bool { return containsAny(w.Text, texts...) })
}

// nameHas reports whether a word of a name such as "log_warning" or "LogWarning" is one of words.
func nameHas(name string, words ...string) bool {
	lower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	upper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	for from, to := 0, 0; from < len(name); from = max(to, from+1) {
		for to = from; to < len(name) && upper(name[to]); {
			to++
		}
		for to < len(name) && lower(name[to]) {
			to++
		}
		if slices.ContainsFunc(words, func(w string) bool { return len(w) == to-from && strings.EqualFold(w, name[from:to]) }) {
			return true
		}
	}
	return false
}

// prints reports whether the command only talks to the user.
func prints(s *shell.Stmt) bool {
	return s.Is("echo", "printf", "print", "logger") ||
		nameHas(s.Name, "log", "info", "warn", "warning", "debug", "say", "msg", "note", "notice", "echo", "print", "printf")
}

// acts reports whether the statement itself runs something that takes time, or can fail.
func acts(s *shell.Stmt) bool {
	return s.Name != "" && !prints(s) && !s.IsTest() && !s.Is(":", "true", "false", "sleep", "usleep", "local", "export",
		"declare", "readonly", "typeset", "unset", "set", "shift", "disown", "trap", "break", "continue", "return", "exit",
		"expr", "date", "seq", "basename", "dirname", "pwd", "clear")
}

// quits reports whether the command ends the function or the script.
func quits(s *shell.Stmt) bool {
	if s.Is("exit", "return") || nameHas(s.Name, "die", "fatal", "abort", "bail", "panic") {
		return true
	}
	f := s.Script.Funcs[s.Name]
	if f == nil {
		return s.Name == "fail"
	}
	last := s.Script.Stmts[f.Last]
	return last.Name == "exit" && last.Role == shell.Body && last.Parent.Parent == f && len(shell.Between(s.Script.Calls("return"), f.Index, f.Last)) == 0
}

// exits reports whether the command ends the whole script.
func exits(s *shell.Stmt) bool { return quits(s) && s.Name != "return" || execs(s) }

func deletesPath(s *shell.Stmt) bool { return s.Is("rm", "rmdir", "unlink") }

// inTrap reports whether a deed stands in the text of a trap, which may use variables that are set only later.
func inTrap(deed *shell.Stmt) bool { return deed.Host().Name == "trap" }

// git returns the subcommand of a git call, also one through a wrapper or xargs, and what follows it.
func git(s *shell.Stmt) (string, []shell.Word) {
	if s = s.Does(); s.Name != "git" {
		return "", nil
	}
	for i := 0; i < len(s.Args); i++ {
		if t := s.Args[i].Text; oneOf(t, "-C", "-c", "--git-dir", "--work-tree") {
			i++
		} else if !strings.HasPrefix(t, "-") {
			return t, s.Args[i+1:]
		}
	}
	return "", nil
}

// gitRuns reports whether a statement is a git call with one of the subcommands.
func gitRuns(s *shell.Stmt, subcommands ...string) bool {
	sub, _ := git(s)
	return oneOf(sub, subcommands...)
}

// probesProcess reports whether the statement asks if a process, or a job, still runs.
func probesProcess(s *shell.Stmt) bool {
	return s.Name == "kill" && s.Has("-0") || s.Name == "ps" && s.Flag("p") || s.Name == "jobs" ||
		s.Name != "" && nameHas(s.Name, "alive", "live") && !prints(s)
}

// standsIn reports whether a script has its own version of a program: a function, or a file of that name that it makes and puts on the PATH.
func standsIn(s *shell.Script, program string) bool {
	if s.Funcs[program] != nil || len(s.Assigns("PATH")) == 0 {
		return s.Funcs[program] != nil
	}
	makesIt := func(st *shell.Stmt) bool {
		return path.Base(st.Output()) == program || st.Is("chmod", "ln", "cp") && len(st.Args) > 0 && path.Base(st.Args[len(st.Args)-1].Text) == program
	}
	// Calls would copy all of them, for each kill that asks.
	left := window
	for _, name := range []string{"chmod", "cat", "printf", "ln", "cp"} {
		calls := s.Calls(name)
		calls = calls[:min(len(calls), left)]
		if left -= len(calls); slices.ContainsFunc(calls, makesIt) {
			return true
		}
	}
	return false
}

func sourcesAny(s *shell.Script) bool { return len(s.Calls("source"))+len(s.Calls(".")) > 0 }

// sourced returns the base names of the files that a script sources.
func sourced(s *shell.Script) []string {
	var names []string
	for _, call := range s.Calls("source", ".") {
		if len(call.Args) > 0 {
			names = append(names, path.Base(call.Resolve(call.Args[0])))
		}
	}
	return names
}

// words yields the statement's arguments and the values that it assigns.
func words(s *shell.Stmt) func(func(shell.Word) bool) {
	return func(yield func(shell.Word) bool) {
		for _, w := range s.Args {
			if !yield(w) {
				return
			}
		}
		for _, a := range s.Sets {
			if a.Value.Text != "" && !yield(a.Value) {
				return
			}
		}
	}
}

// operandsAndFiles yields the statement's words, and the files that it is redirected to or from.
func operandsAndFiles(s *shell.Stmt) func(func(shell.Word) bool) {
	return func(yield func(shell.Word) bool) {
		for w := range words(s) {
			if !yield(w) {
				return
			}
		}
		for _, r := range s.Redirs {
			if !yield(shell.NewWord(r.Word)) {
				return
			}
		}
	}
}

// examined returns the words that a test or a case looks at.
func examined(s *shell.Stmt) []shell.Word {
	switch cmd := s.Cmd.(type) {
	case *syntax.CaseClause:
		return []shell.Word{shell.NewWord(cmd.Word)}
	case *syntax.TestClause:
		var list []shell.Word
		syntax.Walk(cmd, func(n syntax.Node) bool {
			w, isWord := n.(*syntax.Word)
			if isWord {
				list = append(list, shell.NewWord(w))
			}
			return !isWord
		})
		return list
	}
	if s.IsTest() {
		return s.Args
	}
	return nil
}

// matches reports whether the statement holds a value against a pattern.
func matches(s *shell.Stmt) bool {
	switch cmd := s.Cmd.(type) {
	case *syntax.CaseClause:
		return true
	case *syntax.TestClause:
		text := s.Source(cmd)
		return strings.Contains(text, "=~") || strings.Contains(text, "=") && strings.ContainsAny(text[2:], "*?[")
	}
	return s.Is("grep", "egrep", "expr")
}

// brief shortens text from a script for use in a reason.
func brief(text string) string {
	const most = 60
	text, _, cut := strings.Cut(text, "\n")
	if runes := []rune(text[:min(len(text), 4*most+4)]); len(runes) > most {
		text, cut = string(runes[:most]), true
	}
	if cut {
		return text + "..."
	}
	return text
}
