package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file sorts each sleep by its purpose, so that at most one rule reports it.

// Purpose is why a script sleeps.
type Purpose int

const (
	Harmless    Purpose = iota // a timer, a keep-alive, or the pace of a service or a sampler
	EndlessPoll                // in a loop that polls with no deadline
	BoundedPoll                // in a loop that checks, and gives up in the end
	AfterSpawn                 // waits for something that was just started
	AfterAction                // waits for anything else
)

// Sleep is a call of sleep, with its purpose.
type Sleep struct {
	*shell.Stmt
	purpose Purpose
	// Seconds is -1 if the length is not fixed.
	Seconds float64
	Loop    *shell.Stmt
	// Cause is the statement that a fixed sleep follows.
	Cause *shell.Stmt
	// Early is set if a poll sleeps before it has checked once.
	Early bool
}

// runningTime is the sleep, in seconds, from which a process is being left to work and not to start.
const runningTime = 90

// SleepsOf returns the sleeps of a script that have one purpose.
func (c *Cache) SleepsOf(s *shell.Script, wanted Purpose) []Sleep {
	all, ok := c.sleeps[s]
	if !ok {
		loops := map[*shell.Stmt]*Loop{}
		for _, call := range s.Calls("sleep") {
			if len(call.Args) > 0 && !inBackground(call) {
				all = append(all, classifySleep(call, loops))
			}
		}
		c.sleeps[s] = all
	}
	return slices.DeleteFunc(slices.Clone(all), func(z Sleep) bool { return z.purpose != wanted })
}

// inBackground knows the timers "sleep 9 &" and "sleep 9 && kill $pid &".
func inBackground(s *shell.Stmt) bool {
	for s.Role == shell.Left {
		s = s.Parent
	}
	return s.Background
}

func classifySleep(call *shell.Stmt, loops map[*shell.Stmt]*Loop) Sleep {
	z := Sleep{Stmt: call, Seconds: Seconds(call.Resolve(call.Args[0])), Loop: call.Loop()}
	if z.Cause = previousAction(call); z.Cause != nil && spawnBefore(z.Cause) != nil && z.Seconds < runningTime && standsInForCheck(call) {
		z.purpose, z.Cause = AfterSpawn, spawnBefore(z.Cause)
		return z
	}
	if z.Loop != nil {
		if loops[z.Loop] == nil {
			loops[z.Loop] = ReadLoop(z.Loop)
		}
		switch l := loops[z.Loop]; {
		case l.OverItems:
		case l.Bounded && (l.Waits || WatchesPane(z.Loop)):
			z.purpose, z.Early = BoundedPoll, l.FirstCheck > call.Index
			return z
		case l.Endless():
			z.purpose = EndlessPoll
			return z
		default:
			return z
		}
	}
	if z.Cause != nil && z.Seconds > 0 && !samples(z.Cause, call.Next) {
		z.purpose = AfterAction
	}
	return z
}

// WatchesPane reports whether a loop reads a tmux pane, which is cheap enough to do several times a second.
func WatchesPane(loop *shell.Stmt) bool {
	return slices.ContainsFunc(Head(loop.Inside()), func(s *shell.Stmt) bool {
		call, _ := Tmux(s)
		return call.Is("capture-pane") && s.Output() == ""
	})
}

// samples reports whether the same reading is taken on both sides of a sleep, whose length is then the point.
func samples(before, after *shell.Stmt) bool {
	reading := func(s *shell.Stmt) string {
		if i := slices.IndexFunc(Head(s.Tree()), Acts); i >= 0 && !ChangesState(s.Tree()[i]) {
			return s.Source(s.Tree()[i].Cmd)
		}
		return ""
	}
	return after != nil && reading(before) != "" && reading(before) == reading(after)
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
		if s.Declares() == "" && (s.Background || s.Output() != "" || slices.ContainsFunc(Head(s.Tree()), Acts)) {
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
		if call, ok := Tmux(s); !ok || strings.HasPrefix(call.Command, "kill") {
			break
		}
	}
	return nil
}

func endsInSpawn(s *shell.Stmt, followCall bool) bool {
	if f := s.Script.Funcs[s.Name]; f != nil && followCall && endsInSpawn(f, false) {
		return true
	}
	tree := Head(s.Tree())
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
	call, _ := Tmux(s)
	return (s.Background || s.Disown) && !Prints(s) ||
		call.Is("new-session", "new-window", "split-window", "respawn-pane", "respawn-window") ||
		s.Name == "screen" && s.Flag("d") && s.Flag("m")
}

// standsInForCheck is false if a real poll follows the sleep, or if the sleep is the time that the process is given to run.
func standsInForCheck(call *shell.Stmt) bool {
	next := call.Next
	for n := 0; next != nil && n < 4 && !slices.ContainsFunc(Head(next.Tree()), Acts) && !next.IsLoop(); n++ {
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
