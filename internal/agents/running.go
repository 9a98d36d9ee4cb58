package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Running returns the agent that a process is by its name, or nil. That is no proof of anything.
func Running(p proc.Process) *Agent {
	if a := ofProgram(p.Name); a != nil {
		return a
	}
	args, _ := p.Args() // One that has ended, or hides them, has only its name.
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

func ofProgram(name string) *Agent {
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".js")
	parts := strings.Split(name, ".")
	version := len(parts) == 3 && !slices.Contains(parts, "") && strings.Trim(name, "0123456789.") == ""
	for _, a := range All() {
		if slices.Contains(a.Programs, name) || version && a.Versioned {
			return a
		}
	}
	return nil
}

// Above returns the nearest agent above this process, or nil. It looks past only those that through accepts.
func Above(through func(proc.Process) bool) (*Agent, proc.Process) {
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
// for an agent with [Hook.OwnSession]. Otherwise it is empty.
func ProcessSession() string {
	for _, a := range All() {
		if a.Hook.OwnSession && os.Getenv(a.Marks.Flag)+os.Getenv(a.Marks.Session) != "" {
			if above, p := Above(func(proc.Process) bool { return true }); above == a {
				return fmt.Sprintf("%s-%d-%d", a.Name, p.PID, p.Start)
			}
		}
	}
	return ""
}
