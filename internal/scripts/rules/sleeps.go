package rules

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file sorts each sleep by its purpose, so that at most one rule reports it.

type purpose int

const (
	harmless    purpose = iota // a timer, a keep-alive or the pace of a service
	endlessPoll                // in a loop that polls with no deadline
	boundedPoll                // in a loop that checks, and gives up in the end
	afterSpawn                 // waits for something that was just started
	afterAction                // waits for anything else
)

type sleep struct {
	*shell.Stmt
	purpose purpose
	// seconds is -1 if the length is not fixed.
	seconds float64
	loop    *shell.Stmt
	// cause is the statement that a fixed sleep follows.
	cause *shell.Stmt
	// early is set if a poll sleeps before it has checked once.
	early bool
}

// servicePace is the step, in seconds, from which a loop with no way out is a periodic job and not a poll.
const servicePace = 10

// runningTime is the sleep, in seconds, from which a process is being left to work and not to start.
const runningTime = 90

func (p *Pass) sleepsOf(s *shell.Script, wanted purpose) []sleep {
	all, ok := p.sleeps[s]
	if !ok {
		loops := map[*shell.Stmt]*loop{}
		for _, call := range s.Calls("sleep") {
			if len(call.Args) > 0 && !inBackground(call) {
				all = append(all, classifySleep(call, loops))
			}
		}
		p.sleeps[s] = all
	}
	return slices.DeleteFunc(slices.Clone(all), func(z sleep) bool { return z.purpose != wanted })
}

// inBackground knows the timers "sleep 9 &" and "sleep 9 && kill $pid &".
func inBackground(s *shell.Stmt) bool {
	for s.Role == shell.Left {
		s = s.Parent
	}
	return s.Background
}

func classifySleep(call *shell.Stmt, loops map[*shell.Stmt]*loop) sleep {
	z := sleep{Stmt: call, seconds: seconds(call.Resolve(call.Args[0])), loop: call.Loop()}
	if z.cause = previousAction(call); z.cause != nil && spawnBefore(z.cause) != nil && z.seconds < runningTime && standsInForCheck(call) {
		z.purpose, z.cause = afterSpawn, spawnBefore(z.cause)
		return z
	}
	if z.loop != nil {
		if loops[z.loop] == nil {
			loops[z.loop] = readLoop(z.loop)
		}
		switch l := loops[z.loop]; {
		case l.overItems:
		case l.bounded && l.waits:
			z.purpose, z.early = boundedPoll, l.firstCheck > call.Index
			return z
		case l.bounded:
		case l.endless(z.seconds):
			z.purpose = endlessPoll
			return z
		default:
			return z
		}
	}
	if z.cause != nil && z.seconds > 0 {
		z.purpose = afterAction
	}
	return z
}

func seconds(text string) float64 {
	unit := 1.0
	if i := strings.IndexAny(text, "smhd"); i > 0 && i == len(text)-1 {
		unit, text = [...]float64{1, 60, 3600, 86400}[strings.IndexByte("smhd", text[i])], text[:i]
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789.") != "" {
		return -1
	}
	return n * unit
}

func span(seconds float64) string {
	if seconds < 0 {
		return "a fixed time"
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64) + " s"
}

// previousAction returns the nearest statement before s, in its list, that does more than print or assign.
func previousAction(s *shell.Stmt) *shell.Stmt {
	for range 8 {
		for s.Prev == nil && s.Role == shell.Left {
			s = s.Parent
		}
		if s.Role == shell.Right {
			s = s.Script.Stmts[s.Parent.Index+1]
		} else if s = s.Prev; s == nil || s.Name == "sleep" {
			return nil
		}
		if s.Declares() == "" && (s.Background || s.Output() != "" || slices.ContainsFunc(head(s.Tree()), acts)) {
			return s
		}
	}
	return nil
}

// spawnBefore returns s if it starts something, or the tmux spawn that s goes on setting up.
func spawnBefore(s *shell.Stmt) *shell.Stmt {
	for n := 0; s != nil && n < 8; s, n = previousAction(s), n+1 {
		if endsInSpawn(s, true) {
			return s
		}
		if call, ok := tmux(s); !ok || strings.HasPrefix(call.command, "kill") {
			break
		}
	}
	return nil
}

func endsInSpawn(s *shell.Stmt, followCall bool) bool {
	if f := s.Script.Funcs[s.Name]; f != nil && followCall && endsInSpawn(f, false) {
		return true
	}
	tree := head(s.Tree())
	for _, st := range slices.Backward(tree) {
		if spawns(st) {
			return !slices.ContainsFunc(tree, func(after *shell.Stmt) bool {
				return after.Index > st.Last && (after.Is("sleep", "wait") || after.IsLoop())
			})
		}
	}
	return false
}

func spawns(s *shell.Stmt) bool {
	call, _ := tmux(s)
	return (s.Background || s.Disown) && !prints(s) ||
		oneOf(call.command, "new-session", "new", "new-window", "neww", "split-window", "splitw", "respawn-pane", "respawn-window") ||
		s.Name == "screen" && s.Flag("d") && s.Flag("m")
}

// standsInForCheck is false if a real poll follows the sleep, or if the sleep is the time that the process is given to run.
func standsInForCheck(call *shell.Stmt) bool {
	next := call.Next
	for n := 0; next != nil && n < 4 && !slices.ContainsFunc(head(next.Tree()), acts) && !next.IsLoop(); n++ {
		next = next.Next
	}
	if next == nil {
		// At the end of a loop that starts things, it spaces them out.
		return call.Parent == nil || !call.Parent.IsLoop()
	}
	first := next
	if next.Op() != 0 {
		first = next.Tree()[1]
	}
	polls := next.IsLoop() && len(shell.Between(call.Script.Calls("sleep"), next.Index, next.Last)) > 0
	return !polls && first.Name != "wait" && (first.Name != "kill" || first.Has("-0"))
}

// loop is what a for, while or until does to end.
type loop struct {
	// overItems is set if it works through a list or its input.
	overItems bool
	// bounded is set if a counter or a clock ends it.
	bounded bool
	// waits is set if something that it checks ends it.
	waits bool
	// firstCheck is the index of the first statement that looks at the world.
	firstCheck int
	// idle is set if there is no such statement.
	idle bool
}

// endless reports whether the loop polls with no deadline, given the length of its sleep.
func (l *loop) endless(step float64) bool {
	if l.overItems || l.bounded {
		return false
	}
	// A loop with nothing to check is a keep-alive, unless it spins.
	return l.waits || step >= 0 && (step < 1 || !l.idle && step < servicePace)
}

func readLoop(s *shell.Stmt) *loop {
	l := &loop{firstCheck: s.Last + 1}
	inside := head(s.Inside())
	counters := countersOf(s, inside)
	counts := func(st *shell.Stmt) bool {
		return st.IsTest() && (slices.ContainsFunc(st.Reads, func(name string) bool { return counters[name] }) ||
			slices.ContainsFunc(head(st.Inside()), readsClock))
	}
	exits, limits := 0, 0
	for _, st := range inside {
		inCond := st.Loop() == s && conditionOf(st, s)
		switch {
		case counts(st):
			limits++
			l.bounded = l.bounded || inCond
		case st.Name == "read" && inCond, st.Name == "getopts":
			l.overItems = true
		case st.IsTest() && !constant(st), acts(st):
			l.firstCheck = min(l.firstCheck, st.Index)
			l.waits = l.waits || inCond
		}
		if quits(st) || st.Name == "break" && (st.Loop() == s || len(st.Args) > 0) {
			exits++
		}
	}
	// A limit may also be kept by a flag, or by a function that fails the script.
	l.bounded = l.bounded || limits > 0 && (exits > 0 || l.waits) || slices.ContainsFunc(inside, func(st *shell.Stmt) bool {
		return nameHas(st.Name, "timeout", "deadline", "expired") && !prints(st)
	})
	l.idle = l.firstCheck > s.Last
	l.waits = l.waits || exits > 0 && !l.idle
	if clause, ok := s.Cmd.(*syntax.ForClause); ok {
		if c, ok := clause.Loop.(*syntax.CStyleLoop); ok {
			l.bounded = l.bounded || c.Cond != nil
		} else {
			l.bounded, l.overItems = true, !countsAttempts(s)
		}
	}
	l.overItems = l.overItems || slices.ContainsFunc(inside, func(st *shell.Stmt) bool { return st.Name == "shift" })
	return l
}

func conditionOf(st, loop *shell.Stmt) bool {
	for st.Parent != loop {
		st = st.Parent
	}
	return st.Role == shell.Cond
}

// constant knows "[ 1 ]" and "((1))".
func constant(test *shell.Stmt) bool {
	return len(test.Reads) == 0 && test.Last == test.Index && !strings.Contains(test.Source(test.Cmd), " -")
}

func readsClock(s *shell.Stmt) bool {
	return s.Name == "date" || s.Is("expr") || slices.Contains(s.Reads, "SECONDS") || slices.Contains(s.Reads, "EPOCHSECONDS")
}

// countersOf returns the variables that move with each turn of the loop, or with the clock.
func countersOf(loop *shell.Stmt, inside []*shell.Stmt) map[string]bool {
	counters := map[string]bool{"SECONDS": true, "EPOCHSECONDS": true, "EPOCHREALTIME": true}
	for _, st := range append([]*shell.Stmt{loop}, inside...) {
		for _, a := range st.Sets {
			moves := slices.ContainsFunc(head(st.Tree()), func(in *shell.Stmt) bool {
				return in.Name == "date" || nameHas(in.Name, "now", "time", "epoch", "uptime") ||
					slices.ContainsFunc(in.Reads, func(name string) bool { return name == a.Name || counters[name] })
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
	if inner := loop.Script.Commands(item.Sole().Subst); len(inner) > 0 {
		return inner[0].Is("seq", "jot")
	}
	return seconds(item.Text) >= 0 || strings.HasPrefix(item.Text, "{") && strings.Contains(item.Text, "..")
}
