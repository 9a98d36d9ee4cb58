package facts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers what runs before a statement, and on what condition.

// ScopeOf returns the first and last index of the function around a statement, or else of the script.
func ScopeOf(s *shell.Stmt) (first, last int) {
	if s.Func != nil {
		return s.Func.Index, s.Func.Last
	}
	return 0, len(s.Script.Stmts) - 1
}

// RestOfScope returns the first statements after s, up to the end of its function or else of the script.
func RestOfScope(s *shell.Stmt) []*shell.Stmt {
	_, last := ScopeOf(s)
	return Head(s.Script.Stmts[s.Last+1 : last+1])
}

// Conditions returns the statements that decide whether s runs, as far out as within, which may be nil.
func Conditions(s, within *shell.Stmt) (list []*shell.Stmt) {
	if s.Quoted != nil {
		list = Conditions(s.Quoted, nil)
	}
	for ; s.Parent != nil && s != within && s.Parent != s.Func && len(list) < Window; s = s.Parent {
		switch _, isCase := s.Parent.Cmd.(*syntax.CaseClause); {
		case s.Role == shell.Right && !s.Parent.IsPipe():
			list = append(list, Head(s.Script.Stmts[s.Parent.Index+1:s.Index])...)
		case s.Role != shell.Body:
		case isCase:
			list = append(list, s.Parent)
		default:
			for c := s.Script.Stmts[s.Parent.Index+1]; c.Index != s.Index; c = s.Script.Stmts[c.Last+1] {
				if c.Role == shell.Cond {
					list = append(list, Head(c.Tree())...)
				} else if _, isIf := s.Parent.Cmd.(*syntax.IfClause); !isIf || c.Index-s.Parent.Index > Window {
					break
				}
			}
		}
	}
	return list
}

// Runs reports whether s passes the test, or calls a function that does so within depth calls.
func Runs(s *shell.Stmt, depth int, test func(*shell.Stmt) bool) bool {
	left := Window
	var walk func(*shell.Stmt, int) bool
	walk = func(s *shell.Stmt, depth int) bool {
		if left--; left < 0 || test(s) {
			return left >= 0
		}
		fn := s.Script.Funcs[s.Name]
		return fn != nil && depth > 0 && slices.ContainsFunc(Head(fn.Inside()), func(in *shell.Stmt) bool { return walk(in, depth-1) })
	}
	return walk(s, depth)
}

// Earlier reports whether one of the last few statements before s in its function passes the test.
func Earlier(s *shell.Stmt, few int, test func(*shell.Stmt) bool) bool {
	first, _ := ScopeOf(s)
	return s.Quoted != nil && Earlier(s.Quoted, few, test) || slices.ContainsFunc(s.Script.Stmts[max(first, s.Index-few):s.Index], func(st *shell.Stmt) bool {
		return st.Func == s.Func && test(st)
	})
}

// Preceded is Earlier, but also looks into the functions called on the way, and before the calls that lead to s.
func Preceded(s *shell.Stmt, few int, test func(*shell.Stmt) bool) bool {
	seen := map[string]bool{s.Func.Declares(): true}
	var reaches func(*shell.Stmt) bool
	reaches = func(st *shell.Stmt) bool {
		fn := st.Script.Funcs[st.Name]
		if fn == nil || seen[st.Name] || len(seen) > Steps {
			return test(st)
		}
		seen[st.Name] = true
		return test(st) || slices.ContainsFunc(Head(fn.Inside()), reaches)
	}
	before := func(end *shell.Stmt) bool {
		// Another arm of a dispatch is not on the way.
		return Earlier(end, few, func(st *shell.Stmt) bool {
			return (st.Script.Funcs[st.Name] != nil || test(st)) && (st.Contains(end) || LeadsTo(st, end)) && reaches(st)
		})
	}
	return before(s) || slices.ContainsFunc(Callers(s.Func), before)
}

// Later returns the first of the next few statements in the function of s that s can lead to and that passes the test, or nil.
func Later(s *shell.Stmt, few int, test func(*shell.Stmt) bool) *shell.Stmt {
	_, last := ScopeOf(s)
	for _, st := range s.Script.Stmts[s.Last+1 : min(last, s.Last+few)+1] {
		if st.Func == s.Func && st.SameFence(s) && test(st) && LeadsTo(s, st) {
			return st
		}
	}
	return nil
}

// ReadersAfter returns the statements that use a variable, from its assignment to the end of that function.
func ReadersAfter(a *shell.Assign) []*shell.Stmt {
	_, last := ScopeOf(a.Stmt)
	return shell.Between(a.Stmt.Script.Readers(a.Name), a.Stmt.Last+1, last)
}

// Downstream returns the statements in the stages of a pipe that come after s.
func Downstream(s *shell.Stmt) []*shell.Stmt {
	return FirstFew(s.Script.Stmts[s.Last+1 : s.Pipeline().Last+1])
}

// Following returns the statements after s in its own list of commands.
func Following(s *shell.Stmt) (list []*shell.Stmt) {
	for next := s.Next; next != nil && len(list) < Window; next = next.Next {
		list = append(list, next)
	}
	return list
}

// WithCallers adds to the statements the calls of the functions that hold them, and sorts them.
func WithCallers(list []*shell.Stmt) []*shell.Stmt {
	all := slices.Clone(list)
	for _, s := range list {
		all = append(all, Callers(s.Func)...)
	}
	slices.SortFunc(all, func(a, b *shell.Stmt) int { return a.Index - b.Index })
	return slices.Compact(all)
}

// Subshell returns the nearest statement around s, in its function, that runs in a process of its own, or nil.
func Subshell(s *shell.Stmt) *shell.Stmt {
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

// Execs reports whether the statement replaces the shell with another program.
func Execs(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 1 && call.Args[0].Lit() == "exec"
}

// LeadsTo reports whether control can pass from first to second, which is further down in the same function.
func LeadsTo(first, second *shell.Stmt) bool {
	if first.Role == shell.Body && Exits(first) && !first.Contains(second) && first.SameFence(second) {
		return false
	}
	for s, left := first, Window; s != nil && s != first.Func; s = s.Parent {
		for next := s.Next; next != nil; next = next.Next {
			if left--; next.Contains(second) || left < 0 {
				return true
			}
			if Quits(next) || Execs(next) {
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

// Closers returns the commands, and the lists of && and ||, whose status a statement may end with.
func Closers(s *shell.Stmt) (list []*shell.Stmt) {
	switch s.Cmd.(type) {
	case *syntax.FuncDecl, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
	default:
		return []*shell.Stmt{s}
	}
	if Forever(s) {
		// It ends only by a jump, which has a status of its own.
		return nil
	}
	for _, in := range s.Script.Stmts[max(s.Index+1, s.Last+1-Window) : s.Last+1] {
		if in.Parent == s && in.Role == shell.Body && in.Next == nil && in.Declares() == "" {
			list = append(list, Closers(in)...)
		}
	}
	return list
}

// Sides returns what an operator such as || joins.
func Sides(joint *shell.Stmt) (left, right *shell.Stmt) {
	left = joint.Script.Stmts[joint.Index+1]
	return left, joint.Script.Stmts[left.Last+1]
}

// GoesOn reports whether the script has more to do after a statement.
func GoesOn(s *shell.Stmt) bool {
	for ; s != nil && s.Declares() == ""; s = s.Parent {
		if s.Next != nil || s.IsLoop() {
			return s.Next == nil || !Quits(s.Next)
		}
	}
	return false
}

// Whole returns the list of && and || that starts with s, or else s.
func Whole(s *shell.Stmt) *shell.Stmt {
	for s.Role == shell.Left {
		s = s.Parent
	}
	return s
}

// Holds reports whether a statement is on the branch where a take has succeeded.
func Holds(take, st *shell.Stmt) bool {
	clause, isIf := take.Parent.Cmd.(*syntax.IfClause)
	return isIf && !take.Negated && take.Parent.Contains(st) && (clause.Else == nil || st.Pos().Offset() < clause.Else.Pos().Offset())
}

// TestedBefore reports whether a pipe starts with the echo of a variable that it runs only on condition of.
func TestedBefore(pipe *shell.Stmt) bool {
	source := pipe.Tree()[slices.IndexFunc(pipe.Tree(), func(s *shell.Stmt) bool { return !s.IsPipe() })]
	return Prints(source) && slices.ContainsFunc(Conditions(Whole(pipe).Parent, nil), func(c *shell.Stmt) bool {
		return slices.ContainsFunc(source.Reads, func(name string) bool { return slices.Contains(c.Reads, name) })
	})
}
