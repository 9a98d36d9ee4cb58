package remove

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/proc"
)

const (
	// TermWait is how long processes get to end by themselves. With the watcher's
	// tick of a second, a killed agent's servers are gone within five.
	TermWait = 2 * time.Second
	// killWait bounds the wait after SIGKILL, which a process in a hung system call outlasts.
	killWait = 5 * time.Second
	// A look at all processes costs far more than a look at the known ones.
	poll, pollsPerLook = 10 * time.Millisecond, 25
)

// Processes is a tree of processes to end.
type Processes struct {
	Item *kind.Item
	// Members is those that the last look found.
	Members []proc.Process
	// Shells is those of them that run a script, parents first.
	Shells []proc.Process
	// Claims says whether a process that was born meanwhile, and whose parent has
	// already ended, can be the tree's. grouped says that it is in a process
	// group which nothing but the trees had.
	Claims func(orphan proc.Own, grouped bool) bool
}

// ending is all the trees of one sweep.
type ending struct {
	variables []string
	// seen is every process that has been placed, in a tree or outside.
	seen    map[identity]bool
	running map[int]member
	groups  map[int]*Processes
	errs    map[*Processes]error
	trees   []*Processes
	// blind is why children that were born meanwhile may have been missed.
	blind error
}

type identity struct {
	pid   int
	start uint64
}

type member struct {
	proc.Process
	tree *Processes
}

// EndProcesses ends all the trees at once, with what they start meanwhile, and
// gives each item its outcome. all is the last look, taken with these variables.
func EndProcesses(ctx context.Context, trees []*Processes, all []proc.Own, variables []string) {
	if len(trees) == 0 {
		return
	}
	e := newEnding(trees, all, variables)
	if ctx.Err() == nil {
		e.killShells()
		// One that is stopped handles no signal until it goes on.
		e.signal(unix.SIGTERM, unix.SIGCONT)
		e.await(ctx, TermWait)
	}
	for deadline := time.Now().Add(killWait); len(e.running) > 0 && ctx.Err() == nil && time.Now().Before(deadline); {
		// A stopped process has no more children, and those that it has still name it as their parent.
		for e.signal(unix.SIGSTOP); e.look() && time.Now().Before(deadline); {
			e.signal(unix.SIGSTOP)
		}
		e.signal(unix.SIGKILL)
		e.await(ctx, pollsPerLook*poll)
	}
	e.conclude(ctx)
}

func newEnding(trees []*Processes, all []proc.Own, variables []string) *ending {
	e := &ending{
		variables: variables, trees: trees, seen: map[identity]bool{}, running: map[int]member{},
		groups: map[int]*Processes{}, errs: map[*Processes]error{},
	}
	for _, t := range trees {
		for _, p := range t.Members {
			e.running[p.PID], e.groups[p.Group] = member{p, t}, t
		}
	}
	for _, p := range all {
		if e.seen[identity{p.PID, p.Start}] = true; e.running[p.PID].tree == nil {
			delete(e.groups, p.Group)
		}
	}
	return e
}

// killShells comes first. A shell that outlived its child would run the next step of its script, and one with a trap outlives SIGTERM.
// Each is stopped for a look first: a child that it has just begun may show no marks, and is then known only by its parent.
func (e *ending) killShells() {
	stopped := false
	for _, t := range e.trees {
		for _, shell := range t.Shells {
			_, stopped = shell.Signal(unix.SIGSTOP), true // The kill would have the same error.
		}
	}
	if stopped {
		e.look()
	}
	for _, t := range e.trees {
		for _, shell := range t.Shells {
			if err := shell.Kill(); err != nil {
				e.errs[t] = err
			}
		}
	}
}

// signal goes from the oldest on, so that no supervisor restarts a child that has just ended.
func (e *ending) signal(signals ...unix.Signal) {
	for _, m := range slices.SortedFunc(maps.Values(e.running), func(a, b member) int { return proc.OldestFirst(a.Process, b.Process) }) {
		for _, sig := range signals {
			if err := m.Signal(sig); err != nil {
				e.errs[m.tree] = err
			}
		}
	}
}

// await returns early only when all have ended, and a look after that has found no more.
func (e *ending) await(ctx context.Context, patience time.Duration) {
	for n, deadline := 1, time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); n++ {
		time.Sleep(poll)
		allEnded := !slices.ContainsFunc(slices.Collect(maps.Values(e.running)), func(m member) bool { return !m.Ended() })
		if (allEnded || n%pollsPerLook == 0) && !e.look() && allEnded {
			clear(e.running)
			return
		}
	}
}

// look reports whether the trees have new members.
func (e *ending) look() (grown bool) {
	all, err := proc.ReadAll(e.variables, func(int) bool { return true })
	if e.blind = err; err != nil {
		return false
	}
	byPID := make(map[int]proc.Own, len(all))
	for _, p := range all {
		byPID[p.PID] = p
	}
	slices.SortFunc(all, func(a, b proc.Own) int { return proc.OldestFirst(a.Process, b.Process) })
	for _, p := range all {
		if id := (identity{p.PID, p.Start}); !e.seen[id] {
			if t := e.treeOf(p, byPID); t != nil {
				e.running[p.PID], e.seen[id], grown = member{p.Process, t}, true, true
			}
		}
	}
	return grown
}

func (e *ending) treeOf(born proc.Own, byPID map[int]proc.Own) *Processes {
	if m, ok := e.running[born.Parent]; ok && byPID[born.Parent].Start == m.Start {
		return m.tree
	}
	for _, t := range e.trees {
		// An orphan goes to the process that took in the tree's top, or to the first.
		if (born.Parent == t.Members[0].Parent || born.Parent == 1) && t.Claims(born, e.groups[born.Group] == t) {
			return t
		}
	}
	return nil
}

func (e *ending) conclude(ctx context.Context) {
	left := map[*Processes][]int{}
	for pid, m := range e.running {
		if !m.Ended() {
			left[m.tree] = append(left[m.tree], pid)
		}
	}
	for _, t := range e.trees {
		var err error
		if pids := left[t]; len(pids) > 0 {
			slices.Sort(pids)
			err = errors.Join(fmt.Errorf("processes %v are still running", pids), e.errs[t], context.Cause(ctx))
		} else if e.blind != nil {
			err = fmt.Errorf("it has ended, but may have started more: %w", e.blind)
		}
		t.Item.Finish(kind.Removed, err)
	}
}
