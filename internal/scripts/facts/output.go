package facts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers where a command's output goes.

// Answers returns the last commands of a function that print nothing but a variable, for its caller to capture.
func Answers(fn *shell.Stmt) (found []*shell.Stmt) {
	for _, end := range FirstFew(Closers(fn)) {
		if end.Name == "return" && end.Prev != nil {
			found = append(found, Closers(end.Prev)...)
		} else {
			found = append(found, end)
		}
	}
	return slices.DeleteFunc(FirstFew(found), func(s *shell.Stmt) bool {
		return !s.Is("echo", "printf") || len(s.Redirs) > 0 || len(s.Args) == 0 || s.Args[len(s.Args)-1].Sole().Var == ""
	})
}

// ReachesStdout reports whether what a statement prints is output of its function.
func ReachesStdout(s *shell.Stmt) bool {
	for at := s; at != nil && at != s.Func; at = at.Parent {
		if at.Role == shell.Subst || at.Role == shell.Left && at.Parent.IsPipe() || ToStderr(at) || at.Name != "tee" && at.Output() != "" ||
			at.Name == "tee" && len(at.Redirs) > 0 {
			return false
		}
	}
	return true
}

// ToStderr reports whether a command sends its output elsewhere, as >&2 does.
func ToStderr(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrAll || r.Op == syntax.DplOut && (r.N == nil || r.N.Value == "1")
	})
}

// MergesErrors reports whether a command's errors go where its output goes.
func MergesErrors(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.DplOut && r.Word.Lit() == "1" })
}

// Discards reports whether a command throws away its output or its errors.
func Discards(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.RdrIn && shell.NewWord(r.Word).Text == "/dev/null"
	})
}
