package leaks

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file looks between the making of a thing and its removal for a way to miss the removal.

// mishap is a way to miss it, from least to most likely.
type mishap int

const (
	none       mishap = iota
	stopped           // a signal comes during a slow command
	stumbles          // a quick command fails under set -e
	fails             // a slow one does
	exitsEarly        // the script itself leaves
)

// gap is the likeliest mishap, and the statement at which it happens.
type gap struct {
	mishap
	at *shell.Stmt
	// unseen says why the trap that cleans up the thing does not run, if there is one.
	unseen string
}

func (g gap) String() string {
	switch g.mishap {
	case exitsEarly:
		return fmt.Sprintf("when line %d exits%s", g.at.Line, g.unseen)
	case stopped:
		return fmt.Sprintf("if the script is stopped during line %d", g.at.Line)
	}
	return fmt.Sprintf("if line %d fails%s", g.at.Line, g.unseen)
}

// exposure judges made by those of the removals that follow it in its function. If there are none,
// it judges the calls of that function.
func exposure(made *shell.Stmt, removals []*shell.Stmt) (worst gap) {
	removals = facts.WithCallers(removals)
	after := func(s *shell.Stmt) []*shell.Stmt {
		return slices.DeleteFunc(slices.Clone(removals), func(r *shell.Stmt) bool { return r.Func != s.Func || r.Index <= s.Last })
	}
	if own := after(made); len(own) > 0 {
		return between(made, own)
	}
	for _, call := range facts.Callers(made.Func) {
		if own := after(call); len(own) > 0 {
			if g := between(call, own); g.mishap > worst.mishap {
				worst = g
			}
		}
	}
	return worst
}

func between(made *shell.Stmt, removals []*shell.Stmt) (worst gap) {
	// What fails along with the making itself has nothing to remove.
	for made.Parent != nil && made.Role != shell.Body && made.Parent.Last < removals[0].Index {
		made = made.Parent
	}
	if loop := made.Loop(); loop != nil && loop.Last < removals[0].Index {
		made = loop
	}
	last := removals[len(removals)-1]
	if i := slices.IndexFunc(removals, func(r *shell.Stmt) bool { return facts.Whole(r).Parent == made.Parent }); i >= 0 {
		last = removals[i]
	}
	handled := slices.ContainsFunc(removals, onFailure)
	// What is removed only on the way to a failure is, on success, the caller's.
	rollsBack := !slices.ContainsFunc(removals, func(r *shell.Stmt) bool { return !beforeFailing(r) })
	for _, st := range facts.Head(made.Script.Stmts[made.Last+1 : max(made.Last+1, last.Index)]) {
		g := gap{at: st}
		switch {
		case st.Func != made.Func || slices.Contains(removals, st) || !facts.Quits(st) && (handled || !facts.Acts(st)):
		case removedBefore(st, removals) || guards(st, made) || !facts.LeadsTo(made, st):
		case facts.Quits(st):
			if (facts.Subshell(st) == nil || facts.Subshell(st).Contains(made)) && (!rollsBack || !st.Has("0")) {
				g.mishap = exitsEarly
			}
			if slices.ContainsFunc(facts.Conditions(st, made.Parent), func(c *shell.Stmt) bool { return c.Name == "mktemp" }) {
				// Only the making of another temporary path has failed.
				g.mishap = min(g.mishap, stumbles)
			}
		case facts.Fatal(st) && (facts.Quick(st) || !facts.CanFail(st)):
			g.mishap = stumbles
		case facts.Fatal(st):
			g.mishap = fails
		case !facts.Quick(st):
			g.mishap = stopped
		}
		if !st.SameFence(last) {
			// Only this fence ends, and the agent can still run the next.
			g.mishap = min(g.mishap, stopped)
		}
		if g.mishap > worst.mishap {
			worst = g
		}
	}
	if worst.mishap == stopped && facts.Survives(worst.at, facts.Interrupt...) && facts.Survives(worst.at, facts.Terminate...) {
		return gap{}
	}
	return worst
}

// trapFix returns a fix that sets a trap, unless the thing is made in a fence of a skill and lives on into another.
func trapFix(fix string, made *shell.Stmt, removals []*shell.Stmt) string {
	all := made.Script.Stmts
	if made.SameFence(all[len(all)-1]) || slices.ContainsFunc(removals, func(r *shell.Stmt) bool { return r.SameFence(made) && !onFailure(r) && r.Index > made.Index }) {
		return fix
	}
	return "Clean it up in the skill's last step, and wherever the skill stops early. A trap would fire as this fence ends, before the later steps."
}

// guards reports whether a statement belongs to the test, right after the making, of whether it worked.
func guards(st, made *shell.Stmt) bool {
	return made.Next != nil && made.Next.Contains(st) && slices.ContainsFunc(facts.Conditions(st, made.Next), func(c *shell.Stmt) bool {
		return c.IsTest() && slices.ContainsFunc(c.Reads, func(name string) bool {
			return name == "?" || slices.ContainsFunc(facts.Head(made.Tree()), func(s *shell.Stmt) bool { return len(s.Sets) > 0 && s.Sets[0].Name == name })
		})
	})
}

// onFailure reports whether a removal is on a branch that a failure takes.
func onFailure(removal *shell.Stmt) bool {
	for s := removal; s != nil && s != removal.Func; s = s.Parent {
		if s.Role == shell.Right && s.Parent.Op() == syntax.OrStmt {
			return true
		}
	}
	if removal.Parent == nil || removal.Role != shell.Body {
		return false
	}
	_, inIf := removal.Parent.Cmd.(*syntax.IfClause)
	return inIf && removal.Name != "mv" && slices.ContainsFunc(facts.Conditions(removal, removal.Parent), func(c *shell.Stmt) bool {
		return facts.Acts(c) && c.Name != "kill"
	})
}

// beforeFailing reports whether a statement's list of commands goes on to give up.
func beforeFailing(s *shell.Stmt) bool {
	for s.Role == shell.Left || s.Role == shell.Right || s.Next == nil && s.Parent != nil && s.Parent.Parent != s.Func {
		s = s.Parent
	}
	rest := facts.Following(s)
	end := slices.IndexFunc(rest, facts.Quits)
	return end >= 0 && len(rest[end].Args) > 0 && rest[end].Args[0].Literal() && !rest[end].Has("0")
}

func removedBefore(st *shell.Stmt, removals []*shell.Stmt) bool {
	return slices.ContainsFunc(removals, func(r *shell.Stmt) bool {
		for r.Role == shell.Left || r.Role == shell.Right {
			r = r.Parent
		}
		// A removal under a test of whether there is anything to remove counts for what follows the test.
		if p := r.Parent; p != nil && p.Next == st {
			return true
		}
		return r.Index < st.Index && (r.Parent == nil || r.Parent.Contains(st))
	})
}

// exposed is exposure, less what the traps see to. covers says whether a trap cleans up the thing.
func exposed(p *rule.Pass, made *shell.Stmt, removals []*shell.Stmt, covers func(*facts.Cleanup) bool) gap {
	all := p.Traps(made.Script)
	if !covers(all) {
		return exposure(made, removals)
	}
	if len(all.Traps) > facts.CallersRead {
		return gap{}
	}
	var late []*shell.Stmt
	for _, one := range all.Each() {
		switch trap := one.Traps[0]; {
		case !covers(one) || onlyOnSignals(trap):
		case trap.Func == made.Func && trap.Index > made.Last:
			late = append(late, trap)
		default:
			return gap{}
		}
	}
	unseen := ": the trap is only for signals"
	if len(late) > 0 {
		// The thing is safe from where the first of them is set.
		removals, unseen = slices.Concat(shell.Between(removals, made.Index, late[0].Index), late[:1]), ", before the trap is set"
	}
	g := exposure(made, removals)
	g.unseen = unseen
	// Nobody can close every gap that a signal or a quick command leaves.
	if g.mishap < fails {
		return gap{}
	}
	return g
}

// onlyOnSignals reports whether a trap does not run when the script fails or exits by itself.
func onlyOnSignals(trap *shell.Stmt) bool {
	return trap.Name == "trap" && !facts.OnExit(trap) && !facts.Catches(trap, "ERR", "RETURN") &&
		!slices.ContainsFunc(trap.Args[1:], func(w shell.Word) bool { return !w.Literal() })
}
