package facts

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file tells a loop that waits for a condition from one that does a job.

// Loop is what a for, while or until does to end.
type Loop struct {
	// OverItems is set if it works through a list or its input.
	OverItems bool
	// Bounded is set if a counter or a clock ends it.
	Bounded bool
	// Waits is set if something that it checks ends it.
	Waits bool
	// FirstCheck is the index of the first statement that looks at the world.
	FirstCheck int
	// Works is set if it does more than check: it is a daemon, a heartbeat or a sampler.
	Works bool
}

// Endless reports whether the loop does nothing but wait for a condition, with no deadline.
func (l *Loop) Endless() bool { return l.Waits && !l.Works && !l.Bounded && !l.OverItems }

// ReadLoop works out what ends a loop.
func ReadLoop(s *shell.Stmt) *Loop {
	l := &Loop{FirstCheck: s.Last + 1}
	inside := Head(s.Inside())
	counters := countersOf(s, inside)
	readsCounter := func(st *shell.Stmt) bool {
		return slices.ContainsFunc(st.Reads, func(name string) bool { return counters[name] })
	}
	// The shell has no fractions, so a counter that has them is compared by another program.
	computes := func(st *shell.Stmt) bool {
		return st.Is("awk", "gawk", "bc", "expr") && slices.ContainsFunc(FirstFew(st.Pipeline().Tree()), readsCounter)
	}
	counts := func(st *shell.Stmt) bool {
		if st.IsTest() {
			return readsCounter(st) || slices.ContainsFunc(Head(st.Inside()), func(in *shell.Stmt) bool { return readsClock(in) || computes(in) })
		}
		return computes(st) && st.Pipeline().Checked()
	}
	looks := func(st *shell.Stmt) bool { return Acts(st) || st.IsTest() && !counts(st) && changes(st, s) }
	exits, limits := 0, 0
	for _, st := range inside {
		inCond := st.Loop() == s && ConditionOf(st, s)
		switch {
		case counts(st):
			limits++
			l.Bounded = l.Bounded || inCond
		case st.Name == "read" && inCond, st.Is("getopts", "shift"):
			l.OverItems = true
		case looks(st):
			l.FirstCheck = min(l.FirstCheck, st.Index)
			l.Waits = l.Waits || inCond
		}
		if Quits(st) || st.Name == "break" && (st.Loop() == s || len(st.Args) > 0) {
			exits++
			l.Waits = l.Waits || slices.ContainsFunc(Conditions(st, s), looks)
		}
		l.Works = l.Works || !inCond && works(st, s)
	}
	// A limit may also be kept by a flag, or by a function that fails the script.
	l.Bounded = l.Bounded || limits > 0 && (exits > 0 || l.Waits) || slices.ContainsFunc(inside, func(st *shell.Stmt) bool {
		return NameHas(st.Name, "timeout", "deadline", "expired") && !Prints(st)
	})
	if clause, ok := s.Cmd.(*syntax.ForClause); ok {
		if c, ok := clause.Loop.(*syntax.CStyleLoop); ok {
			l.Bounded = l.Bounded || c.Cond != nil
		} else {
			l.Bounded, l.OverItems = true, l.OverItems || !countsAttempts(s)
		}
	}
	return l
}

// Forever knows a loop whose own condition never ends it.
func Forever(s *shell.Stmt) bool {
	switch clause := s.Cmd.(type) {
	case *syntax.WhileClause:
		if len(clause.Cond) != 1 || clause.Cond[0].Negated {
			return false
		}
		return !clause.Until && s.Inside()[0].Is("true", ":") || clause.Until && s.Inside()[0].Name == "false"
	case *syntax.ForClause:
		c, ok := clause.Loop.(*syntax.CStyleLoop)
		return ok && c.Cond == nil
	}
	return false
}

// changes reports whether a test can come out differently in another turn: it looks at a file, or at what the loop sets.
func changes(test, loop *shell.Stmt) bool {
	return slices.ContainsFunc(test.Reads, func(name string) bool {
		return name == "?" || slices.ContainsFunc(Head(test.Script.Assigns(name)), func(a *shell.Assign) bool { return loop.Contains(a.Stmt) })
	}) || ContainsAny(test.Source(test.Cmd), " -e ", " -f ", " -d ", " -s ", " -S ", " -r ", " -p ", " -x ", " -nt ")
}

// works reports whether a statement of a loop's body does something besides looking, saying and leaving.
func works(st, loop *shell.Stmt) bool {
	if st.Name == "read" || Prints(st) && !OneOf(st.Output(), "", "/dev/null", "/dev/stderr") {
		return true
	}
	if !Acts(st) || Quits(st) || st.Role == shell.Left && (st.Checked() && !Excuses(st.Parent)) || st.Role == shell.Right && st.Checked() {
		return false
	}
	for s := st; s != loop; s = s.Parent {
		last := s
		for n := 0; last.Next != nil && n < Steps; n++ {
			last = last.Next
		}
		if s.Role == shell.Subst || s.Role == shell.Cond || Quits(last) || last.Name == "break" {
			return false
		}
	}
	return true
}

// ConditionOf reports whether a statement inside a loop belongs to the loop's own condition.
func ConditionOf(st, loop *shell.Stmt) bool {
	for st.Parent != loop {
		st = st.Parent
	}
	return st.Role == shell.Cond
}

func readsClock(s *shell.Stmt) bool {
	return tellsTime(s) || s.Name == "expr" || slices.Contains(s.Reads, "SECONDS") || slices.Contains(s.Reads, "EPOCHSECONDS")
}

func tellsTime(s *shell.Stmt) bool {
	return s.Name == "date" || NameHas(s.Name, "now", "time", "epoch", "uptime")
}

// countersOf returns the variables that move with each turn of the loop, or with the clock.
func countersOf(loop *shell.Stmt, inside []*shell.Stmt) map[string]bool {
	counters := map[string]bool{"SECONDS": true, "EPOCHSECONDS": true, "EPOCHREALTIME": true}
	for _, st := range append([]*shell.Stmt{loop}, inside...) {
		for _, a := range st.Sets {
			moves := slices.ContainsFunc(Head(st.Tree()), func(in *shell.Stmt) bool {
				return tellsTime(in) || slices.ContainsFunc(in.Reads, func(name string) bool { return name == a.Name || counters[name] })
			})
			if a.Origin == shell.Counted || a.Append || moves && a.Origin == shell.Assigned {
				counters[a.Name] = true
			}
		}
	}
	return counters
}

// countsAttempts tells "for i in 1 2 3", "{1..9}" and "$(seq 9)" from a list of things to work on.
func countsAttempts(loop *shell.Stmt) bool {
	if len(loop.Sets) == 0 || len(loop.Sets[0].List) == 0 {
		return false
	}
	item := loop.Sets[0].List[0]
	if inner := loop.Script.Substituted(item.Sole().Subst); len(inner) > 0 {
		return inner[0].Is("seq", "jot")
	}
	return Seconds(item.Text) >= 0 || strings.HasPrefix(item.Text, "{") && strings.Contains(item.Text, "..")
}
