package facts

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file is what the rules know about commands.

// ArgHolds reports whether one of the texts is part of an argument.
func ArgHolds(s *shell.Stmt, texts ...string) bool {
	return slices.ContainsFunc(s.Args, func(w shell.Word) bool { return ContainsAny(w.Text, texts...) })
}

// Prints reports whether the command only talks to the user.
func Prints(s *shell.Stmt) bool {
	return s.Is("echo", "printf", "print", "logger") ||
		NameHas(s.Name, "log", "info", "warn", "warning", "debug", "say", "msg", "note", "notice", "echo", "print", "printf")
}

// Acts reports whether the statement itself runs something that takes time, or can fail.
func Acts(s *shell.Stmt) bool {
	return s.Name != "" && !Prints(s) && !s.IsTest() && !s.Is(":", "true", "false", "sleep", "usleep", "local", "export",
		"declare", "readonly", "typeset", "unset", "set", "shift", "disown", "trap", "break", "continue", "return", "exit",
		"expr", "date", "seq", "basename", "dirname", "pwd", "clear")
}

// Quits reports whether the command ends the function or the script.
func Quits(s *shell.Stmt) bool {
	if s.Is("exit", "return") || NameHas(s.Name, "die", "fatal", "abort", "bail", "panic") {
		return true
	}
	f := s.Script.Funcs[s.Name]
	if f == nil {
		return s.Name == "fail"
	}
	last := s.Script.Stmts[f.Last]
	return last.Name == "exit" && last.Role == shell.Body && last.Parent.Parent == f && len(shell.Between(s.Script.Calls("return"), f.Index, f.Last)) == 0
}

// Exits reports whether the command ends the whole script.
func Exits(s *shell.Stmt) bool { return Quits(s) && s.Name != "return" || Execs(s) }

// DeletesPath knows rm and its like.
func DeletesPath(s *shell.Stmt) bool { return s.Is("rm", "rmdir", "unlink") }

// InTrap reports whether a command stands in the text of a trap, which may use variables that are set only later.
func InTrap(s *shell.Stmt) bool { return s.Host().Name == "trap" }

// Git returns the subcommand of a git call, also one through a wrapper or xargs, and what follows it.
func Git(s *shell.Stmt) (string, []shell.Word) {
	if s = s.Does(); s.Name != "git" {
		return "", nil
	}
	for i := 0; i < len(s.Args); i++ {
		if t := s.Args[i].Text; OneOf(t, "-C", "-c", "--git-dir", "--work-tree") {
			i++
		} else if !strings.HasPrefix(t, "-") {
			return t, s.Args[i+1:]
		}
	}
	return "", nil
}

// GitRuns reports whether a statement is a git call with one of the subcommands.
func GitRuns(s *shell.Stmt, subcommands ...string) bool {
	sub, _ := Git(s)
	return OneOf(sub, subcommands...)
}

// ProbesProcess reports whether the statement asks if a process, or a job, still runs.
func ProbesProcess(s *shell.Stmt) bool {
	return s.Name == "kill" && s.Has("-0") || s.Name == "ps" && s.Flag("p") || s.Name == "jobs" ||
		s.Name != "" && NameHas(s.Name, "alive", "live") && !Prints(s)
}

// StandsIn reports whether a script has its own version of a program: a function, or a file of that name that it makes and puts on the PATH.
func StandsIn(s *shell.Script, program string) bool {
	if s.Funcs[program] != nil || len(s.Assigns("PATH")) == 0 {
		return s.Funcs[program] != nil
	}
	makesIt := func(st *shell.Stmt) bool {
		return path.Base(st.Output()) == program || st.Is("chmod", "ln", "cp") && len(st.Args) > 0 && path.Base(st.Args[len(st.Args)-1].Text) == program
	}
	// Calls would copy all of them, for each kill that asks.
	left := Window
	for _, name := range []string{"chmod", "cat", "printf", "ln", "cp"} {
		calls := s.Calls(name)
		calls = calls[:min(len(calls), left)]
		if left -= len(calls); slices.ContainsFunc(calls, makesIt) {
			return true
		}
	}
	return false
}

// SourcesAny reports whether a script loads another file.
func SourcesAny(s *shell.Script) bool { return len(s.Calls("source"))+len(s.Calls(".")) > 0 }

// Sourced returns the base names of the files that a script sources.
func Sourced(s *shell.Script) []string {
	var names []string
	for _, call := range s.Calls("source", ".") {
		if len(call.Args) > 0 {
			names = append(names, path.Base(call.Resolve(call.Args[0])))
		}
	}
	return names
}

// Words yields the statement's arguments and the values that it assigns.
func Words(s *shell.Stmt) func(func(shell.Word) bool) {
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

// OperandsAndFiles yields the statement's words, and the files that it is redirected to or from.
func OperandsAndFiles(s *shell.Stmt) func(func(shell.Word) bool) {
	return func(yield func(shell.Word) bool) {
		for w := range Words(s) {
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

// Examined returns the words that a test or a case looks at.
func Examined(s *shell.Stmt) []shell.Word {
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

// Matches reports whether the statement holds a value against a pattern.
func Matches(s *shell.Stmt) bool {
	switch cmd := s.Cmd.(type) {
	case *syntax.CaseClause:
		return true
	case *syntax.TestClause:
		text := s.Source(cmd)
		return strings.Contains(text, "=~") || strings.Contains(text, "=") && strings.ContainsAny(text[2:], "*?[")
	}
	return s.Is("grep", "egrep", "expr")
}

// FailsOnNothing knows the commands for which finding nothing is a failure. Some count only with their errors thrown away, a sign that they are expected.
func FailsOnNothing(s *shell.Stmt) bool {
	sub, _ := Git(s)
	return s.Is("grep", "egrep", "rg") && !s.Flag("v") || s.Is("pgrep", "pidof", "lsof", "which") || s.Name == "command" && s.Has("-v") || sub == "config" ||
		Discards(s) && (s.Name == "cat" || s.Name == "ls" && strings.Contains(s.Source(s.Cmd), "*") || s.Name == "tmux" || OneOf(sub, "describe", "symbolic-ref", "remote"))
}

// CanFail is false for a function of the script that returns no failure, and either has no slow command to fail or
// sees to its own failures, as one does that ends in "return 0".
func CanFail(call *shell.Stmt) bool {
	fn := call.Script.Funcs[call.Name]
	if fn == nil {
		return true
	}
	last := call.Script.Stmts[fn.Last]
	careful := last.Name == "return" && last.Has("0")
	return slices.ContainsFunc(Head(fn.Inside()), func(s *shell.Stmt) bool {
		return Quits(s) && len(s.Args) > 0 && !s.Has("0") || !careful && Acts(s) && !Quick(s) && Fatal(s) && s.Script.Funcs[s.Name] == nil
	})
}

// Quick knows the commands that end at once and seldom fail.
func Quick(s *shell.Stmt) bool {
	return NameHas(s.Name, "mv", "cp", "rm", "success", "error", "ok", "header", "step") ||
		s.Is("cat", "sed", "awk", "grep", "egrep", "sort", "uniq", "cut", "tr", "head", "tail", "wc", "ln", "chmod", "kill", "tput", "find",
			"chown", "chgrp", "touch", "mkdir", "mktemp", "tee", "cmp", "diff", "jq", "read", "cd", "umask", "stat", "ls", "install")
}

// ChangesState reports whether a command does more than read.
func ChangesState(s *shell.Stmt) bool {
	verb, _ := Git(s)
	if call, ok := Tmux(s); ok {
		verb = call.Command
	}
	operands := s.Operands()
	switch {
	case s.Is("kill", "pkill", "killall"):
		return !s.Has("-0")
	case s.Is("sed"):
		return s.Flag("i")
	case s.Is("rm", "rmdir", "mv", "cp", "ln", "mkdir", "touch", "chmod", "chown", "chgrp", "install", "rsync", "mount", "umount", "tee", "dd", "truncate"):
		return true
	case OneOf(verb, "branch", "tag"):
		return s.Flag("dDfm")
	case verb == "worktree":
		return !s.Has("list")
	case verb != "":
		return changingVerb(verb) && !OneOf(verb, "merge-base", "merge-tree")
	case s.Name == "find":
		return s.Has("-delete")
	case s.Is("docker", "podman", "kubectl", "systemctl", "service", "ip", "gh", "npm", "pip", "apt-get", "python", "python3", "bash", "sh"):
		return slices.ContainsFunc(operands[:min(2, len(operands))], func(w shell.Word) bool { return changingVerb(path.Base(w.Text)) })
	}
	return !s.Is("set", "unset") && !Prints(s) && changingVerb(s.Name)
}

func changingVerb(name string) bool {
	return NameHas(name, "add", "apply", "checkout", "clean", "commit", "create", "del", "delete", "disable", "enable", "fetch", "install", "kill",
		"merge", "new", "prune", "publish", "pull", "push", "rebase", "register", "remove", "rename", "reset", "restart", "rm", "rmi",
		"save", "send", "set", "start", "stop", "update", "write")
}
