package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a value on to its use.

// ExpectsEmpty reports whether a use of a variable allows for its being empty.
func ExpectsEmpty(use *shell.Stmt, name string) bool {
	if use.IsTest() {
		return ContainsAny(strings.NewReplacer(`"`, "", "{", "").Replace(use.Source(use.Cmd)), "-z $"+name, "-n $"+name)
	}
	for w := range Words(use) {
		for part := range w.Parts {
			if _, ok := part.Default(); ok && part.Var == name {
				return true
			}
		}
	}
	return false
}

// ExpectsZero reports whether a test asks if a count is 0.
func ExpectsZero(use *shell.Stmt) bool {
	return use.Name != "" && use.IsTest() && ContainsAny(strings.ReplaceAll(use.Source(use.Cmd), `"`, ""), "-eq 0 ", "-gt 0 ", "-ne 0 ", "= 0 ", "> 0")
}

// AssignmentOf returns the assignment that takes the output of call, or nil.
func AssignmentOf(call *shell.Stmt) *shell.Assign {
	if call.Role == shell.Left && !call.Parent.IsPipe() {
		call = call.Parent
	}
	if call.Role != shell.Subst {
		return nil
	}
	for _, a := range Head(call.Parent.Sets) {
		for part := range a.Value.Parts {
			if slices.Contains(call.Script.Substituted(part.Subst), call) {
				return a
			}
		}
	}
	return nil
}

// FirstUse returns the next statement of its function that reads what a statement assigns, or nil.
func FirstUse(s *shell.Stmt, matters func(*shell.Stmt) bool) *shell.Stmt {
	if len(s.Sets) == 0 {
		return nil
	}
	_, last := ScopeOf(s)
	for _, use := range FirstFew(shell.Between(s.Script.Readers(s.Sets[0].Name), s.Last+1, min(last, s.Last+LookBack))) {
		if matters(use) && slices.Contains(use.Reaching(s.Sets[0].Name), s.Sets[0]) {
			return use
		}
	}
	return nil
}

// Scoped is a variable as one function, or the top level, sees it.
type Scoped struct {
	Func *shell.Stmt
	Name string
}
