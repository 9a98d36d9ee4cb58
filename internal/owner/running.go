package owner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Running returns the agent that a process is by its name, or nil. That is no proof of anything.
func Running(p proc.Process) *agents.Agent {
	if a := ofProgram(p.Name); a != nil {
		return a
	}
	args, _ := p.Args() // One that has ended, or hides them, has only its name.
	return RunningWith(p, args)
}

// RunningWith is [Running] for a caller that has read the arguments.
func RunningWith(p proc.Process, args []string) *agents.Agent {
	if a := ofProgram(p.Name); a != nil {
		return a
	}
	if len(args) == 0 {
		return nil
	}
	if slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(args[0])) {
		if i := slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); i >= 0 {
			return ofProgram(filepath.Base(args[1+i]))
		}
	}
	return ofProgram(filepath.Base(args[0]))
}

func ofProgram(name string) *agents.Agent {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".js")
	version := strings.Count(name, ".") == 2 && strings.Trim(name, "0123456789.") == "" && !slices.Contains(strings.Split(name, "."), "")
	for _, a := range agents.All() {
		if slices.Contains(a.Programs, name) || version && a.Versioned {
			return a
		}
	}
	return nil
}

// Above returns the nearest agent above this process, or nil. It looks past only those that through accepts.
func Above(through func(proc.Process) bool) (*agents.Agent, proc.Process) {
	for p, err := proc.Find(os.Getppid()); err == nil; p, err = proc.Find(p.Parent) {
		if a := Running(p); a != nil {
			return a, p
		} else if !through(p) {
			break
		}
	}
	return nil, proc.Process{}
}

// ProcessSession names the session for the agent's process, if this one works
// for an agent with [agents.Hook.OwnSession]. Otherwise it is empty.
func ProcessSession() string {
	for _, a := range agents.All() {
		if a.Hook.OwnSession && os.Getenv(a.Marks.Flag)+os.Getenv(a.Marks.Session) != "" {
			if above, p := Above(func(proc.Process) bool { return true }); above == a {
				return fmt.Sprintf("%s-%d-%d", a.Name, p.PID, p.Start)
			}
		}
	}
	return ""
}

// ExitOfProcess is the exit command of the agent that a process is, or "".
func ExitOfProcess(p proc.Process) string {
	if a := Running(p); a != nil {
		return a.Tmux.Exit
	}
	return ""
}

// IsDaemon reports whether a process is an agent's daemon. That is the child of the first client, but serves them all.
func IsDaemon(p proc.Process) bool {
	_, daemon := RunningAs(p)
	return daemon
}

// RunningAs is [Running], and whether as a daemon. One that is only another's MCP server is no agent here.
func RunningAs(p proc.Process) (_ *agents.Agent, daemon bool) {
	a := Running(p)
	if a == nil {
		return nil, false
	}
	args, _ := p.Args() // Then it counts as a client.
	// A program that sets its title may put all its words in the first.
	words := strings.Fields(strings.Join(args, " "))
	at := slices.IndexFunc(words, func(word string) bool { return ofProgram(filepath.Base(word)) == a })
	if rest := words[at+1:]; len(rest) > 0 && rest[0] == a.Roles.Server {
		return nil, false
	}
	return a, slices.Contains(words, a.Roles.Daemon)
}
