package processes

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
)

// lineage is what is above a tree.
type lineage struct{ running, shared string }

// relate looks for agents, and for what people use, above the tree and in it.
// A name here only ever keeps a tree.
func (s *survey) relate(t *tree) {
	above := s.lineageFrom(t.top().Parent)
	t.above, t.shared = above.running, above.shared
	for _, p := range t.members {
		switch a, daemon := s.agentOf(p); {
		case p.PID == os.Getpid():
			t.within = "janitor itself runs in it"
		case daemon:
			t.shared = cmp.Or(t.shared, "it is a daemon of "+a.Name)
		case a != nil && (p.abandoned == nil || !t.hungUp):
			t.within = fmt.Sprintf("%s (pid %d) is running in it", a.Name, p.PID)
		case p.Unit() || p.PID == 1:
			t.shared = cmp.Or(t.shared, "it is a service of the system's")
		case sharedProgram(p.Name) != "":
			t.shared = cmp.Or(t.shared, "it runs "+sharedProgram(p.Name))
		}
	}
}

func (s *survey) lineageFrom(parent int) lineage {
	l, known := s.lineages[parent]
	if known {
		return l
	}
	// One that started after its child has only been given the parent's pid.
	for p, latest := s.byPID[parent], uint64(math.MaxUint64); p != nil && p.Start <= latest; p, latest = s.byPID[p.Parent], p.Start {
		if p.abandoned != nil {
			break // What it has started is judged as if it were gone.
		}
		if a, _ := s.agentOf(p); a != nil {
			l.running = fmt.Sprintf("%s (pid %d) is running above it", a.Name, p.PID)
			break
		}
		// Every orphan descends from process 1, which in a container is often a shell.
		if what := sharedProgram(p.Name); p.PID != 1 && what != "" {
			l.shared = cmp.Or(l.shared, "it runs under "+what)
		} else if p.PID != 1 && p.Terminal && tmuxctl.IsShell(p.Process) {
			l.shared = cmp.Or(l.shared, "it runs under a shell on a terminal")
		}
	}
	s.lineages[parent] = l
	return l
}

func (s *survey) agentOf(p *process) (_ *agents.Agent, daemon bool) {
	if p.agent != nil || p.Outside {
		if a, daemon := owner.RunningAs(p.Process); a != nil {
			return a, daemon
		}
	}
	return s.owners.Recorded(p.Process), false
}

// sharedProgram names a program that people use or share, or is empty.
func sharedProgram(name string) string {
	switch name, _, _ = strings.Cut(strings.ToLower(name), ":"); name {
	case "tmux", "screen", "zellij", "dtach", "abduco":
		return name
	case "ssh", "autossh", "sshd", "sshd-session", "sshfs", "mosh-server":
		return "ssh"
	case "ssh-agent":
		return "an ssh agent"
	case "gpg-agent", "scdaemon", "dirmngr", "keyboxd":
		return "a gpg agent"
	}
	return ""
}
