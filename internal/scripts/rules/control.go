package rules

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what runs before a statement, and on what condition.

// lookBack is how many statements before an act are searched for the check that allows it.
const lookBack = 150

// nextSteps is how far after a step the one that depends on it is looked for.
const nextSteps = 14

// scopeOf returns the first and last index of the function around a statement, or else of the script.
func scopeOf(s *shell.Stmt) (first, last int) {
	if s.Func != nil {
		return s.Func.Index, s.Func.Last
	}
	return 0, len(s.Script.Stmts) - 1
}

// restOfScope returns the first statements after s, up to the end of its function or else of the script.
func restOfScope(s *shell.Stmt) []*shell.Stmt {
	_, last := scopeOf(s)
	return head(s.Script.Stmts[s.Last+1 : last+1])
}

// conditions returns the statements that decide whether s runs, as far out as within, which may be nil.
func conditions(s, within *shell.Stmt) (list []*shell.Stmt) {
	if s.Quoted != nil {
		list = conditions(s.Quoted, nil)
	}
	for ; s.Parent != nil && s != within && s.Parent != s.Func && len(list) < window; s = s.Parent {
		switch _, isCase := s.Parent.Cmd.(*syntax.CaseClause); {
		case s.Role == shell.Right && !s.Parent.IsPipe():
			list = append(list, head(s.Script.Stmts[s.Parent.Index+1:s.Index])...)
		case s.Role != shell.Body:
		case isCase:
			list = append(list, s.Parent)
		default:
			for c := s.Script.Stmts[s.Parent.Index+1]; c.Index != s.Index; c = s.Script.Stmts[c.Last+1] {
				if c.Role == shell.Cond {
					list = append(list, head(c.Tree())...)
				} else if _, isIf := s.Parent.Cmd.(*syntax.IfClause); !isIf || c.Index-s.Parent.Index > window {
					break
				}
			}
		}
	}
	return list
}

// runs reports whether s passes the test, or calls a function that does so within depth calls.
func runs(s *shell.Stmt, depth int, test func(*shell.Stmt) bool) bool {
	left := window
	var walk func(*shell.Stmt, int) bool
	walk = func(s *shell.Stmt, depth int) bool {
		if left--; left < 0 || test(s) {
			return left >= 0
		}
		fn := s.Script.Funcs[s.Name]
		return fn != nil && depth > 0 && slices.ContainsFunc(head(fn.Inside()), func(in *shell.Stmt) bool { return walk(in, depth-1) })
	}
	return walk(s, depth)
}

// earlier reports whether one of the last few statements before s in its function passes the test.
func earlier(s *shell.Stmt, few int, test func(*shell.Stmt) bool) bool {
	first, _ := scopeOf(s)
	return s.Quoted != nil && earlier(s.Quoted, few, test) || slices.ContainsFunc(s.Script.Stmts[max(first, s.Index-few):s.Index], func(st *shell.Stmt) bool {
		return st.Func == s.Func && test(st)
	})
}

// preceded is earlier, but also looks into the functions called on the way, and before the calls that lead to s.
func preceded(s *shell.Stmt, few int, test func(*shell.Stmt) bool) bool {
	seen := map[string]bool{s.Func.Declares(): true}
	var reaches func(*shell.Stmt) bool
	reaches = func(st *shell.Stmt) bool {
		fn := st.Script.Funcs[st.Name]
		if fn == nil || seen[st.Name] || len(seen) > steps {
			return test(st)
		}
		seen[st.Name] = true
		return test(st) || slices.ContainsFunc(head(fn.Inside()), reaches)
	}
	before := func(end *shell.Stmt) bool {
		// Another arm of a dispatch is not on the way.
		return earlier(end, few, func(st *shell.Stmt) bool {
			return (st.Script.Funcs[st.Name] != nil || test(st)) && (st.Contains(end) || leadsTo(st, end)) && reaches(st)
		})
	}
	return before(s) || slices.ContainsFunc(callers(s.Func), before)
}

// later returns the first of the next few statements in the function of s that s can lead to and that passes the test, or nil.
func later(s *shell.Stmt, few int, test func(*shell.Stmt) bool) *shell.Stmt {
	_, last := scopeOf(s)
	for _, st := range s.Script.Stmts[s.Last+1 : min(last, s.Last+few)+1] {
		if st.Func == s.Func && st.SameFence(s) && test(st) && leadsTo(s, st) {
			return st
		}
	}
	return nil
}

// readersAfter returns the statements that use a variable, from its assignment to the end of that function.
func readersAfter(a *shell.Assign) []*shell.Stmt {
	_, last := scopeOf(a.Stmt)
	return shell.Between(a.Stmt.Script.Readers(a.Name), a.Stmt.Last+1, last)
}

// downstream returns the statements in the stages of a pipe that come after s.
func downstream(s *shell.Stmt) []*shell.Stmt {
	return firstFew(s.Script.Stmts[s.Last+1 : s.Pipeline().Last+1])
}

// following returns the statements after s in its own list of commands.
func following(s *shell.Stmt) (list []*shell.Stmt) {
	for next := s.Next; next != nil && len(list) < window; next = next.Next {
		list = append(list, next)
	}
	return list
}

// withCallers adds to the statements the calls of the functions that hold them, and sorts them.
func withCallers(list []*shell.Stmt) []*shell.Stmt {
	all := slices.Clone(list)
	for _, s := range list {
		all = append(all, callers(s.Func)...)
	}
	slices.SortFunc(all, func(a, b *shell.Stmt) int { return a.Index - b.Index })
	return slices.Compact(all)
}

// subshell returns the nearest statement around s, in its function, that runs in a process of its own, or nil.
func subshell(s *shell.Stmt) *shell.Stmt {
	for at := s; at != nil && at != s.Func; at = at.Parent {
		switch {
		case at.Role == shell.Subst:
			return at.Parent
		case at.Forks():
			return at
		}
	}
	return nil
}

// execs reports whether the statement replaces the shell with another program.
func execs(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 1 && call.Args[0].Lit() == "exec"
}

// leadsTo reports whether control can pass from first to second, which is further down in the same function.
func leadsTo(first, second *shell.Stmt) bool {
	if first.Role == shell.Body && exits(first) && !first.Contains(second) && first.SameFence(second) {
		return false
	}
	for s, left := first, window; s != nil && s != first.Func; s = s.Parent {
		for next := s.Next; next != nil; next = next.Next {
			if left--; next.Contains(second) || left < 0 {
				return true
			}
			if quits(next) || execs(next) {
				return false
			}
		}
		if s.Parent != nil && s.Parent.Contains(second) && s.Role != shell.Body {
			return true
		}
	}
	// The fences of a skill run one after another.
	return first.Script.File.Skill && first.Func == nil
}

// closers returns the commands, and the lists of && and ||, whose status a statement may end with.
func closers(s *shell.Stmt) (list []*shell.Stmt) {
	switch s.Cmd.(type) {
	case *syntax.FuncDecl, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
	default:
		return []*shell.Stmt{s}
	}
	if forever(s) {
		// It ends only by a jump, which has a status of its own.
		return nil
	}
	for _, in := range s.Script.Stmts[max(s.Index+1, s.Last+1-window) : s.Last+1] {
		if in.Parent == s && in.Role == shell.Body && in.Next == nil && in.Declares() == "" {
			list = append(list, closers(in)...)
		}
	}
	return list
}

// sides returns what an operator such as || joins.
func sides(joint *shell.Stmt) (left, right *shell.Stmt) {
	left = joint.Script.Stmts[joint.Index+1]
	return left, joint.Script.Stmts[left.Last+1]
}

// goesOn reports whether the script has more to do after a statement.
func goesOn(s *shell.Stmt) bool {
	for ; s != nil && s.Declares() == ""; s = s.Parent {
		if s.Next != nil || s.IsLoop() {
			return s.Next == nil || !quits(s.Next)
		}
	}
	return false
}
