package leaks

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a temporary path from its making to its removal, or to whoever gets it. It is part of leaked-resource.

func checkTempPath(p *rule.Pass, t tempPath) {
	a, made, script := t.Assign, t.made, t.made.Script
	var removals []*shell.Stmt
	uses := facts.Head(facts.ReadersAfter(a))
	for _, use := range uses {
		if handsOver(use, a.Name) {
			return
		}
		if removes(use, a.Name) {
			removals = append(removals, use)
		}
	}
	if len(removals) > 0 || t.trapped(p.Traps(script)) {
		if g := exposed(p, made, removals, t.trapped); g.mishap > none && !announced(g.at, a.Name) {
			advise(p.Report(rule.SiteOf(a.Stmt), "the temporary path in $%s is left behind %s", a.Name, g).Mild(), a, removals)
		}
		return
	}
	// A function such as make_temp makes the path for its caller. If another function cleans up, when it is called cannot be told.
	// Any file that this process sources can work out a name with $$ again.
	if made != a.Stmt || a.Stmt.Name == "export" || slices.ContainsFunc(uses, func(use *shell.Stmt) bool { return outlivesScript(use) || records(use, a.Name) }) ||
		facts.NameHas(made.Func.Declares(), "temp", "tmp", "tempdir", "tmpdir", "tempfile", "tmpfile", "mktemp", "mktempdir") ||
		slices.ContainsFunc(facts.Head(script.Readers(a.Name)), func(use *shell.Stmt) bool { return use.Func != made.Func && removes(use, a.Name) }) {
		return
	}
	advise(p.Report(rule.SiteOf(a.Stmt), "the temporary path in $%s is never removed", a.Name).Mild(), a, nil)
}

// advise suggests a trap, unless that would destroy what a failed run should leave.
func advise(f *rule.Fault, a *shell.Assign, removals []*shell.Stmt) {
	f.Fix = trapFix(f.Rule.Fix, a.Stmt, removals)
	if holdsOnlyCopy(a) {
		f.Fix = "It can hold the only copy of some work, so remove it only on success. Print its path if the script stops early."
	}
}

// holdsOnlyCopy reports whether commits are made in a path, something is moved into it, or it is a backup.
func holdsOnlyCopy(a *shell.Assign) bool {
	within := func(s *shell.Stmt, w shell.Word) bool {
		return strings.HasPrefix(w.Text, "${"+a.Name+"}") ||
			slices.ContainsFunc(s.Reads, func(name string) bool {
				return strings.HasPrefix(w.Text, "${"+name+"}") &&
					slices.ContainsFunc(s.Reaching(name), func(b *shell.Assign) bool { return strings.HasPrefix(b.Value.Text, "${"+a.Name+"}") })
			})
	}
	entered := false
	var saved []string
	for _, s := range facts.RestOfScope(a.Stmt) {
		if !s.Is("cd", "pushd", "git", "mv", "cp", "rsync") {
			continue
		}
		named := slices.ContainsFunc(s.Args, func(w shell.Word) bool { return within(s, w) })
		switch paths := s.Operands(); {
		case s.Is("cd", "pushd"):
			entered = entered || named
		case s.Name == "git":
			if facts.GitRuns(s, "commit") && (named && s.Has("-C") || entered) {
				return true
			}
		case len(paths) < 2 || !named:
		case within(s, paths[len(paths)-1]) && !within(s, paths[0]):
			if s.Name == "mv" || facts.NameHas(a.Name, "backup", "bak") {
				return true
			}
			saved = append(saved, paths[0].Text)
		case slices.Contains(saved, paths[len(paths)-1].Text):
			return true
		}
	}
	return false
}

// announced reports whether the script, as it leaves, tells the user where the path is.
func announced(exit *shell.Stmt, name string) bool {
	return facts.Quits(exit) && (slices.Contains(exit.Reads, name) || exit.Prev != nil && facts.Prints(exit.Prev) && slices.Contains(exit.Prev.Reads, name))
}

// outlivesScript reports whether a use gives a path to the user, or to something that goes on after the script.
func outlivesScript(use *shell.Stmt) bool {
	_, isTmux := facts.Tmux(use)
	return isTmux || use.Background || use.Is("mount", "export") || facts.Prints(use) && use.Output() == "" ||
		use.Name == "" && len(use.Sets) > 0
}

// records reports whether a use writes a path into some other file, where a later run can find it.
func records(use *shell.Stmt, name string) bool {
	file := use.Output()
	if facts.OneOf(file, "", "/dev/null") || strings.Contains(file, "${"+name+"}") {
		return false
	}
	return use.Is("echo", "printf") || use.Name == "cat" && len(use.Args) == 0 && slices.ContainsFunc(use.Redirs, func(r *syntax.Redirect) bool { return r.Hdoc != nil })
}

func removes(s *shell.Stmt, name string) bool {
	if !s.Is("rmdir", "unlink", "shred") && !facts.NameHas(s.Name, "rm", "mv", "remove", "cleanup", "clean", "delete") &&
		(s.Name != "git" || !s.Has("remove")) {
		return false
	}
	return slices.ContainsFunc(s.Operands(), func(w shell.Word) bool {
		return facts.OneOf(w.Text, "${"+name+"}", "${"+name+"}/", "${"+name+"}*")
	})
}

// handsOver reports whether the path leaves the function or the script, whose caller then owns it.
func handsOver(s *shell.Stmt, name string) bool {
	if s.Is("echo", "printf") && len(s.Redirs) == 0 && s.Pipeline() == s && s.Role != shell.Subst && (s.Func != nil || s.Next == nil) {
		return len(s.Args) > 0 && s.Args[len(s.Args)-1].Text == "${"+name+"}" && (len(s.Args) == 1 || s.Name == "printf")
	}
	// A library may keep a list of things to remove, as with add_tmpfiles.
	listed := facts.NameHas(s.Name, "add", "register", "track", "push") && facts.NameHas(s.Name, "tmp", "temp", "tmpfile", "tmpfiles", "tempfile", "cleanup")
	return listed || s.Name == "eval" && strings.Contains(s.Source(s.Cmd), "=")
}

// tempPath is a variable that holds one, and the statement after which it exists.
type tempPath struct {
	*shell.Assign
	made *shell.Stmt
	// trapped says whether a trap removes it.
	trapped func(*facts.Cleanup) bool
}

// checkTempPaths finds where a script makes a temporary path: with mktemp, with a function that does, or under a name with $$.
func checkTempPaths(p *rule.Pass, s *shell.Script) {
	for _, mktemp := range s.Calls("mktemp") {
		if !mktemp.Flag("u") && !mktemp.Has("--dry-run") && !inManagedDir(mktemp) {
			checkMktemp(p, mktemp)
		}
	}
	for _, st := range s.Readers("$") {
		for _, a := range facts.FirstFew(st.Sets) {
			if made := maker(a); made != nil {
				checkTempPath(p, tempPath{a, made, func(c *facts.Cleanup) bool { return c.Covers(a, st) }})
			}
		}
		checkUnnamedFile(p, st)
	}
}

func checkMktemp(p *rule.Pass, mktemp *shell.Stmt) {
	check := func(a *shell.Assign, call *shell.Stmt) {
		checkTempPath(p, tempPath{a, a.Stmt, func(c *facts.Cleanup) bool { return c.Covers(a, call) || c.RemovesAny(mktemp) }})
	}
	switch a := facts.AssignmentOf(mktemp); {
	case a != nil:
		check(a, mktemp)
	case mktemp.Role == shell.Subst && mktemp.Parent.Is("cd", "pushd") && !mktemp.Script.File.Mentions("PWD", "pwd") && !mktemp.Script.File.Skill:
		p.Report(rule.SiteOf(mktemp), "no variable keeps the temporary directory, so it is never removed").Mild().
			Fix = "Keep its path in a variable, and remove it once nothing in it is needed."
	case mktemp.Func != nil && mktemp.Script.Stmts[mktemp.Func.Index+2] == mktemp && mktemp.Next == nil && mktemp.Output() == "":
		// The function does nothing else, so the path is its callers'.
		for _, call := range facts.Callers(mktemp.Func) {
			if a := facts.AssignmentOf(call); a != nil {
				check(a, call)
			}
		}
	}
}

// perProcess reports whether a path lies right in a shared temp directory, and has the process id in its name.
func perProcess(s *shell.Script, at string) bool {
	dir, name := path.Split(at)
	return facts.SharedDir(s, dir) && strings.Contains(name, "${$}")
}

// maker returns what first makes the file or the directory of an assignment such as out=/tmp/out.$$, or nil.
func maker(a *shell.Assign) *shell.Stmt {
	if !perProcess(a.Stmt.Script, a.Stmt.Resolve(a.Value)) {
		return nil
	}
	for _, use := range facts.FirstFew(facts.ReadersAfter(a)) {
		if name := "${" + a.Name + "}"; use.Func == a.Stmt.Func && (use.Output() == name || use.Name == "mkdir" && facts.ArgHolds(use, name)) {
			return use
		}
	}
	return nil
}

// checkUnnamedFile judges a file such as /tmp/out.$$ that is spelled out wherever it is used.
func checkUnnamedFile(p *rule.Pass, write *shell.Stmt) {
	file := write.Output()
	if !perProcess(write.Script, file) || facts.Earlier(write, facts.LookBack, func(s *shell.Stmt) bool { return s.Output() == file }) {
		return
	}
	removals := slices.DeleteFunc(slices.Clone(facts.Head(shell.Between(write.Script.Readers("$"), write.Last+1, write.Last+facts.Window))), func(s *shell.Stmt) bool {
		return !s.Is("rm", "mv") || !s.Has(file)
	})
	if g := exposed(p, write, removals, func(c *facts.Cleanup) bool { return c.Runs("rm") }); g.mishap > none {
		p.Report(rule.SiteOf(write), "the temporary file %s is left behind %s", rule.Brief(file), g).Mild().Fix = trapFix(p.Rule.Fix, write, removals)
	}
}

// inManagedDir knows a path under another temporary directory, such as a test runner's, which goes with it.
func inManagedDir(mktemp *shell.Stmt) bool {
	return slices.ContainsFunc(mktemp.Reads, func(name string) bool {
		return !facts.OneOf(name, "TMPDIR", "TMP", "TEMP") && facts.NameHas(name, "tmpdir", "tempdir", "tmp", "temp") &&
			!slices.ContainsFunc(mktemp.Reaching(name), func(a *shell.Assign) bool { return facts.SharedDir(mktemp.Script, a.Stmt.Resolve(a.Value)) })
	})
}
