package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds where a script makes a temporary path: with mktemp, with a function that does, or under a name with $$.

// tempPath is a variable that holds one, and the statement after which it exists.
type tempPath struct {
	*shell.Assign
	made  *shell.Stmt
	isDir bool
	// trapped says whether a trap removes it.
	trapped func(*cleanup) bool
}

// checkTempPaths is part of leaked-resource.
func checkTempPaths(p *Pass, s *shell.Script) {
	for _, mktemp := range s.Calls("mktemp") {
		if !mktemp.Flag("u") && !mktemp.Has("--dry-run") && !inManagedDir(mktemp) {
			checkMktemp(p, mktemp)
		}
	}
	for _, st := range s.Readers("$") {
		for _, a := range firstFew(st.Sets) {
			if made := maker(a); made != nil {
				checkTempPath(p, tempPath{a, made, made.Name == "mkdir", func(c *cleanup) bool { return c.covers(a, st) }})
			}
		}
		checkUnnamedFile(p, st)
	}
}

func checkMktemp(p *Pass, mktemp *shell.Stmt) {
	isDir := mktemp.Flag("d") || mktemp.Has("--directory")
	check := func(a *shell.Assign, call *shell.Stmt) {
		checkTempPath(p, tempPath{a, a.Stmt, isDir, func(c *cleanup) bool { return c.covers(a, call) || c.removesAny(mktemp) }})
	}
	switch a := assignmentOf(mktemp); {
	case a != nil:
		check(a, mktemp)
	case mktemp.Role == shell.Subst && mktemp.Parent.Is("cd", "pushd") && !mktemp.Script.File.Mentions("PWD", "pwd") && !mktemp.Script.File.Skill:
		p.report(siteOf(mktemp), "no variable keeps the temporary directory, so it is never removed").low(Seldom).
			Fix = "Keep its path in a variable, and remove it once nothing in it is needed."
	case mktemp.Func != nil && mktemp.Script.Stmts[mktemp.Func.Index+2] == mktemp && mktemp.Next == nil && mktemp.Output() == "":
		// The function does nothing else, so the path is its callers'.
		for _, call := range callers(mktemp.Func) {
			if a := assignmentOf(call); a != nil {
				check(a, call)
			}
		}
	}
}

// perProcess reports whether a path lies right in a shared temp directory, and has the process id in its name.
func perProcess(at string) bool {
	dir, name := path.Split(at)
	return sharedDir(dir) && strings.Contains(name, "${$}")
}

// maker returns what first makes the file or the directory of an assignment such as out=/tmp/out.$$, or nil.
func maker(a *shell.Assign) *shell.Stmt {
	if !perProcess(a.Stmt.Resolve(a.Value)) {
		return nil
	}
	for _, use := range firstFew(readersAfter(a)) {
		if name := "${" + a.Name + "}"; use.Func == a.Stmt.Func && (use.Output() == name || use.Name == "mkdir" && argHolds(use, name)) {
			return use
		}
	}
	return nil
}

// checkUnnamedFile judges a file such as /tmp/out.$$ that is spelled out wherever it is used.
func checkUnnamedFile(p *Pass, write *shell.Stmt) {
	file := write.Output()
	if !perProcess(file) || earlier(write, lookBack, func(s *shell.Stmt) bool { return s.Output() == file }) {
		return
	}
	removals := slices.DeleteFunc(slices.Clone(head(shell.Between(write.Script.Readers("$"), write.Last+1, write.Last+window))), func(s *shell.Stmt) bool {
		return !s.Is("rm", "mv") || !s.Has(file)
	})
	if g := p.exposed(write, removals, func(c *cleanup) bool { return c.runs("rm") }); g.mishap > none {
		p.report(siteOf(write), "the temporary file %s is left behind %s", brief(file), g).noiseIf(true).Fix = trapFix(p.rule.Fix, write, removals)
	}
}

// assignmentOf returns the assignment that takes the output of call, or nil.
func assignmentOf(call *shell.Stmt) *shell.Assign {
	if call.Role == shell.Left && !call.Parent.IsPipe() {
		call = call.Parent
	}
	if call.Role != shell.Subst {
		return nil
	}
	for _, a := range head(call.Parent.Sets) {
		for part := range a.Value.Parts {
			if slices.Contains(call.Script.Commands(part.Subst), call) {
				return a
			}
		}
	}
	return nil
}

// inManagedDir knows a path under another temporary directory, such as a test runner's, which goes with it.
func inManagedDir(mktemp *shell.Stmt) bool {
	return slices.ContainsFunc(mktemp.Reads, func(name string) bool {
		return !oneOf(name, "TMPDIR", "TMP", "TEMP") && nameHas(name, "tmpdir", "tempdir", "tmp", "temp") &&
			!slices.ContainsFunc(mktemp.Reaching(name), func(a *shell.Assign) bool { return sharedDir(a.Stmt.Resolve(a.Value)) })
	})
}
