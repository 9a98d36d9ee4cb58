package leaks

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds the removal of a lock that is git's.

// checkGitLocks is part of unsafe-lock.
func checkGitLocks(p *rule.Pass, s *shell.Script, own []*lock) {
	if !s.File.Mentions(".lock") || slices.ContainsFunc(own, func(l *lock) bool { return gitsLock(l.path) && len(l.takes)+len(l.flocks) > 0 }) {
		return
	}
	for _, st := range s.Commands() {
		removes := st.Name == "find" && st.Has("-delete") && findsGitLocks(st) || st.Is("rm", "unlink") && isGivenGitLock(st)
		if removes && !facts.Preceded(st, staleLookBack, probesStaleness) {
			p.Report(rule.SiteOf(st), "removes git's lock, which a running git may hold").MildIf(s.File.Skill).
				Fix = "Wait and try again. Remove it only if it is old and no git is running."
		}
	}
}

func isGivenGitLock(rm *shell.Stmt) bool {
	return slices.ContainsFunc(facts.FirstFew(rm.Operands()), func(w shell.Word) bool { return slices.ContainsFunc(facts.Spellings(rm, w, facts.AsWritten), gitsLock) }) ||
		facts.TraceArgs(rm).Has(func(s *shell.Stmt) bool {
			return s.Name == "find" && findsGitLocks(s) || s.Has("--git-path") && gitsLock(".git/"+s.Args[len(s.Args)-1].Text)
		})
}

// findsGitLocks is false for a find that goes by age.
func findsGitLocks(find *shell.Stmt) bool {
	name := facts.NamesSought(find).Text
	return !probesStaleness(find) && slices.ContainsFunc(facts.FindStarts(find), func(start shell.Word) bool {
		return gitsLock(start.Text+"/"+name) || gitsLock(find.Resolve(start)+"/"+name)
	})
}

// gitsLock reports whether a path or a glob names a lock of git's, and not one that a script keeps in the git directory.
func gitsLock(at string) bool {
	dir, file := path.Split(at)
	name, isLock := strings.CutSuffix(file, ".lock")
	if !isLock || facts.OneOf(name, "index", "HEAD", "packed-refs") {
		return isLock
	}
	_, below, found := strings.Cut(dir, ".git/")
	if variable, rest, _ := strings.Cut(dir, "/"); !found && strings.HasPrefix(variable, "$") {
		below, found = rest, facts.NameHas(variable, "gitdir") || facts.NameHas(variable, "git") && facts.NameHas(variable, "dir")
	}
	return found && (strings.HasPrefix(below, "refs/") ||
		(below == "" || strings.HasPrefix(below, "worktrees/")) && (facts.OneOf(name, "*", "config", "shallow") || facts.ContainsAny(name, "{index,", ",index")))
}
