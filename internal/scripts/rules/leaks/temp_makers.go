package leaks

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds where a script makes a temporary path: with mktemp, with a function that does, or under a name with $$.

// tempPath is a variable that holds one, and the statement after which it exists.
type tempPath struct {
	*shell.Assign
	made *shell.Stmt
	// trapped says whether a trap removes it.
	trapped func(*facts.Cleanup) bool
}

// checkTempPaths is part of leaked-resource.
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
