package leaks

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a daemon that is started with a lock's descriptor open, and so holds the lock for as long as it lives.

// checkInherited is part of unsafe-lock.
func checkInherited(p *rule.Pass, l *lock) {
	if slices.ContainsFunc(l.flocks, func(s *shell.Stmt) bool { return s.Flag("u") || s.Has("--unlock") }) {
		// An explicit unlock frees it for every process that shares the descriptor.
		return
	}
	for _, flock := range facts.FirstFew(l.flocks) {
		opener, _, _ := flocked(flock)
		fd := flock.Resolve(flock.Args[len(flock.Args)-1])
		if opener == flock || strings.Trim(fd, "0123456789") != "" {
			continue
		}
		last := opener.Last
		if opener.Name == "exec" {
			_, last = facts.ScopeOf(flock)
		}
		for _, st := range facts.Head(flock.Script.Stmts[flock.Index+1 : max(flock.Index, last)+1]) {
			if st.Func != flock.Func {
				continue
			}
			if st.Name == "exec" && closes(st, fd) {
				break
			}
			var daemon *shell.Stmt
			if facts.Runs(st, 2, func(s *shell.Stmt) bool { daemon = s; return detaches(s) && !closedFor(s, fd) }) && !closedFor(st, fd) {
				p.Report(rule.SiteOf(daemon), "this job inherits descriptor %s, and so holds the lock %s after the script has ended", fd, rule.Brief(l.written)).
					Mild().Fix = "Unless the job is meant to hold the lock, close the descriptor for it, with `" + fd + ">&-`."
				return
			}
		}
	}
}

// detaches reports whether a statement starts a job that is meant to outlive the script.
func detaches(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !s.Background || ok && len(call.Args) > 1 && facts.OneOf(call.Args[0].Lit(), "nohup", "setsid") {
		return s.Background
	}
	const few = 4
	return len(shell.Between(s.Script.Calls("disown"), s.Last+1, s.Last+few)) > 0
}

func closes(s *shell.Stmt, fd string) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == fd && r.Word.Lit() == "-" })
}

// closedFor reports whether the statement, one around it or an exec just before it closes the descriptor.
func closedFor(s *shell.Stmt, fd string) bool {
	for at := s; at != nil && at != s.Func; at = at.Parent {
		if closes(at, fd) {
			return true
		}
	}
	return facts.Earlier(s, facts.LookBack/8, func(before *shell.Stmt) bool { return before.Name == "exec" && closes(before, fd) }) ||
		slices.ContainsFunc(facts.Head(s.Inside()), func(in *shell.Stmt) bool { return closes(in, fd) })
}
