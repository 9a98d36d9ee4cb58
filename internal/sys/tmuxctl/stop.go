package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Step is a link in the chain that stops a session.
type Step string

// The steps, gentlest first.
const (
	ExitCommand Step = "exit-command"
	KillSession Step = "kill-session"
	SigKill     Step = "sigkill"
)

// The longest wait after each step.
const (
	exitWait    = 3 * time.Second
	hangUpWait  = 5 * time.Second
	sigKillWait = 5 * time.Second
)

// Stopped says how a session was stopped.
type Stopped struct {
	// Step is the one that ended the last of its programs.
	Step Step
	// Processes is how many ran in its panes, all of which are gone.
	Processes int
	// Remaining were started there, but had left the panes and still run.
	Remaining []Survivor
}

// Exits says what to type to end a program.
type Exits struct {
	// Given, unless it is nil, goes to every program; "" types nothing.
	Given *string
	// OfProcess and OfSession know the command by a name, or return "".
	OfProcess func(proc.Process) string
	OfSession func(name string) string
}

// Stop ends the session and every process of its panes, as gently as it can.
// It leaves alone the panes that another session shares, and a process that has
// left the terminal and of which isDaemon says that others use it.
func (s *Session) Stop(ctx context.Context, exits Exits, isDaemon func(proc.Process) bool) (Stopped, error) {
	table, err := proc.ReadTable(ctx)
	if err != nil {
		return Stopped{}, err
	}
	all, programs, err := s.own(table, isDaemon)
	if err != nil {
		return Stopped{}, err
	}
	step := KillSession
	if lines := s.exitLines(programs, exits); len(lines) > 0 {
		if err := s.submit(ctx, lines); err != nil {
			return Stopped{}, err
		}
		var asked []proc.Process
		for pane := range lines {
			asked = append(asked, programs[pane]...)
		}
		if ended(ctx, exitWait, asked) && len(lines) == len(programs) {
			step = ExitCommand
		}
	}
	// What has started meanwhile is easiest to trace while its parents live.
	if all, err = grown(ctx, all, isDaemon); err != nil {
		return Stopped{}, err
	}
	// Even after a clean exit there may be a shell or a dead pane to close.
	if left, err := s.Server.Kill(ctx, []*Session{s}); err != nil {
		return Stopped{}, err
	} else if left[s.Identity] {
		return Stopped{}, fmt.Errorf("tmux did not kill %s: try again", s.Target())
	}
	ended(ctx, hangUpWait, all)

	// Each round looks again, for what was forked while the last one killed.
	var left []proc.Process
	poll(ctx, sigKillWait, func() bool {
		if all, err = grown(ctx, all, isDaemon); err != nil {
			return true
		}
		left = slices.DeleteFunc(slices.Clone(all), proc.Process.Ended)
		for _, p := range left {
			step, err = SigKill, errors.Join(err, p.Kill())
		}
		return len(left) == 0 || err != nil
	})
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("%s outlived SIGKILL, and may be stuck in the kernel", left[0])
	}
	if err != nil {
		return Stopped{}, fmt.Errorf("the session %s is gone, but not all of its processes: %w", s.Target(), err)
	}
	server, _ := table.Get(s.ServerPID)
	remaining, err := s.survivors(ctx, server)
	if err != nil {
		return Stopped{}, fmt.Errorf("the session %s is gone, but what it started may not be: %w", s.Target(), err)
	}
	return Stopped{step, len(all), remaining}, nil
}

// own returns the processes that end with the session, and by pane those that are more than its prompt.
func (s *Session) own(table *proc.Table, isDaemon func(proc.Process) bool) (all []proc.Process, programs map[string][]proc.Process, _ error) {
	programs = map[string][]proc.Process{}
	for _, pane := range s.Panes {
		family, err := s.Processes(table, pane)
		if err != nil {
			return nil, nil, err
		}
		if pane.Shared || len(family) == 0 {
			continue
		}
		if slices.ContainsFunc(family, func(p proc.Process) bool { return p.PID == os.Getpid() }) {
			return nil, nil, fault.Usage("janitor is running in %s, and would not live to see it stop: run it from outside that session", s.Target())
		}
		family = withoutDaemons(table, family, family[:1], isDaemon)
		all = append(all, family...)
		if prompt, _ := Interactive(family[0]); prompt { // One that cannot be read counts as a program.
			family = family[1:]
		}
		if len(family) > 0 {
			programs[pane.ID] = family
		}
	}
	return all, programs, nil
}

// exitLines is what to type into each pane. Nothing is typed into a program
// that is not known: to an editor, say, any word is a string of commands.
func (s *Session) exitLines(programs map[string][]proc.Process, exits Exits) map[string]string {
	lines := map[string]string{}
	for pane, family := range programs {
		var line string
		switch i := slices.IndexFunc(family, func(p proc.Process) bool { return exits.OfProcess(p) != "" }); {
		case exits.Given != nil:
			line = *exits.Given
		case i >= 0:
			line = exits.OfProcess(family[i])
		case len(programs) == 1: // An agent often goes by the name of its interpreter.
			line = exits.OfSession(s.Name)
		}
		if line != "" {
			lines[pane] = line
		}
	}
	return lines
}

// grown adds to known processes all that they have started since. It fails once ctx has ended.
func grown(ctx context.Context, known []proc.Process, isDaemon func(proc.Process) bool) ([]proc.Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	table, err := proc.ReadTable(ctx)
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, p := range known {
		if now, ok := table.Get(p.PID); !ok || now.Start == p.Start {
			pids = append(pids, p.PID)
		}
	}
	for _, p := range withoutDaemons(table, table.Family(pids...), known, isDaemon) {
		if !among(known, p) {
			known = append(known, p)
		}
	}
	return known, nil
}

// withoutDaemons takes out of a family the daemons, and all that they run. Those that are known to be the session's stay.
func withoutDaemons(table *proc.Table, family, known []proc.Process, isDaemon func(proc.Process) bool) []proc.Process {
	var daemons []int
	for _, p := range family {
		if p.Session == p.PID && !among(known, p) && isDaemon(p) {
			daemons = append(daemons, p.PID)
		}
	}
	spared := table.Family(daemons...)
	return slices.DeleteFunc(slices.Clone(family), func(p proc.Process) bool { return among(spared, p) })
}

func among(list []proc.Process, p proc.Process) bool {
	return slices.ContainsFunc(list, func(k proc.Process) bool { return k.PID == p.PID && k.Start == p.Start })
}

// ended waits until all the processes are gone, and reports whether they are.
func ended(ctx context.Context, limit time.Duration, processes []proc.Process) bool {
	left := slices.Clone(processes)
	return poll(ctx, limit, func() bool {
		left = slices.DeleteFunc(left, proc.Process.Ended)
		return len(left) == 0
	})
}

// poll asks done, at least once, until it is true or the limit has passed.
func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	const longestPause = 50 * time.Millisecond
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done(); pause = min(2*pause, longestPause) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
