package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a path from mktemp to its removal, or to whoever gets it. It is part of leaked-resource.

// checkTempPath judges a temporary path that no trap covers.
func checkTempPath(p *Pass, a *shell.Assign, isDir bool) {
	made, script := a.Stmt, a.Stmt.Script
	var removals []*shell.Stmt
	uses := head(readersAfter(a))
	for _, use := range uses {
		if handsOver(use, a.Name) {
			return
		}
		if removes(use, a.Name) {
			removals = append(removals, use)
		}
	}
	if len(removals) > 0 {
		if g := exposure(made, removals); g.mishap > none && !announced(g.at, a.Name) {
			p.report(siteOf(made), "the temporary path in $%s is left behind %s", a.Name, g).
				low(Seldom).noiseIf(!isDir || !slices.ContainsFunc(uses, fills)).Fix = trapFix(p.rule.Fix, made, removals)
		}
		return
	}
	// A function such as make_temp makes the path for its caller. If another function cleans up, when it is called cannot be told.
	if made.Name == "export" || slices.ContainsFunc(uses, func(use *shell.Stmt) bool { return outlivesScript(use) || records(use, a.Name) }) ||
		nameHas(made.Func.Declares(), "temp", "tmp", "tempdir", "tmpdir", "tempfile", "tmpfile", "mktemp", "mktempdir") ||
		slices.ContainsFunc(head(script.Readers(a.Name)), func(use *shell.Stmt) bool { return use.Func != made.Func && removes(use, a.Name) }) {
		return
	}
	p.report(siteOf(made), "the temporary path in $%s is never removed", a.Name).low(Seldom).noiseIf(!isDir).Fix = trapFix(p.rule.Fix, made, nil)
}

// fills reports whether a command is one that puts a lot into a directory.
func fills(s *shell.Stmt) bool {
	return s.Is("git", "tar", "unzip", "curl", "wget", "rsync", "make", "npm", "cargo", "go", "pip", "gh") || s.Name == "cp" && s.Flag("rRa") ||
		nameHas(s.Name, "fetch", "download", "clone", "build", "extract")
}

// announced reports whether the script, as it leaves, tells the user where the path is.
func announced(exit *shell.Stmt, name string) bool {
	return quits(exit) && (slices.Contains(exit.Reads, name) || exit.Prev != nil && prints(exit.Prev) && slices.Contains(exit.Prev.Reads, name))
}

// outlivesScript reports whether a use gives a path to the user, or to something that goes on after the script.
func outlivesScript(use *shell.Stmt) bool {
	_, isTmux := tmux(use)
	return isTmux || use.Background || use.Is("mount", "export") || prints(use) && use.Output() == "" ||
		use.Name == "" && len(use.Sets) > 0
}

// records reports whether a use writes a path into some other file, where a later run can find it.
func records(use *shell.Stmt, name string) bool {
	file := use.Output()
	if oneOf(file, "", "/dev/null") || strings.Contains(file, "${"+name+"}") {
		return false
	}
	return use.Is("echo", "printf") || use.Name == "cat" && len(use.Args) == 0 && slices.ContainsFunc(use.Redirs, func(r *syntax.Redirect) bool { return r.Hdoc != nil })
}

func removes(s *shell.Stmt, name string) bool {
	if !s.Is("rmdir", "unlink", "shred") && !nameHas(s.Name, "rm", "mv", "remove", "cleanup", "clean", "delete") &&
		(s.Name != "git" || !s.Has("remove")) {
		return false
	}
	return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool {
		return oneOf(w.Text, "${"+name+"}", "${"+name+"}/", "${"+name+"}*")
	})
}

// handsOver reports whether the path leaves the function or the script, whose caller then owns it.
func handsOver(s *shell.Stmt, name string) bool {
	if s.Is("echo", "printf") && len(s.Redirs) == 0 && s.Pipeline() == s && s.Role != shell.Subst && (s.Func != nil || s.Next == nil) {
		return len(s.Args) > 0 && s.Args[len(s.Args)-1].Text == "${"+name+"}" && (len(s.Args) == 1 || s.Name == "printf")
	}
	// A library may keep a list of things to remove, as with add_tmpfiles.
	listed := nameHas(s.Name, "add", "register", "track", "push") && nameHas(s.Name, "tmp", "temp", "tmpfile", "tmpfiles", "tempfile", "cleanup")
	return listed || s.Name == "eval" && strings.Contains(s.Source(s.Cmd), "=")
}
