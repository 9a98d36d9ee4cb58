package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file sorts each sleep by its purpose, so that at most one rule reports it.

type purpose int

const (
	harmless    purpose = iota // a timer, a keep-alive, or the pace of a service or a sampler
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
		case l.bounded && (l.waits || watchesPane(z.loop)):
			z.purpose, z.early = boundedPoll, l.firstCheck > call.Index
			return z
		case l.endless():
			z.purpose = endlessPoll
			return z
		default:
			return z
		}
	}
	if z.cause != nil && z.seconds > 0 && !samples(z.cause, call.Next) {
		z.purpose = afterAction
	}
	return z
}

// watchesPane reports whether a loop reads a tmux pane, which is cheap enough to do several times a second.
func watchesPane(loop *shell.Stmt) bool {
	return slices.ContainsFunc(head(loop.Inside()), func(s *shell.Stmt) bool {
		call, _ := tmux(s)
		return call.is("capture-pane") && s.Output() == ""
	})
}

// samples reports whether the same reading is taken on both sides of a sleep, whose length is then the point.
func samples(before, after *shell.Stmt) bool {
	reading := func(s *shell.Stmt) string {
		if i := slices.IndexFunc(head(s.Tree()), acts); i >= 0 && !changesState(s.Tree()[i]) {
			return s.Source(s.Tree()[i].Cmd)
		}
		return ""
	}
	return after != nil && reading(before) != "" && reading(before) == reading(after)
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
		call.is("new-session", "new-window", "split-window", "respawn-pane", "respawn-window") ||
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
