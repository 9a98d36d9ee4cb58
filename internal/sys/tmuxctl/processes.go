package tmuxctl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Processes returns what runs in a pane, its own program first. There is
// nothing for a pane that is dead, or has just ended.
func (s *Session) Processes(table *proc.Table, pane Pane) ([]proc.Process, error) {
	if pane.Dead {
		return nil, nil
	}
	// A socket may be shared with a container, whose pids name other processes here.
	if server, ok := table.Get(s.ServerPID); !ok || !strings.Contains(server.Name, "tmux") {
		return nil, fmt.Errorf("cannot see the processes of the tmux server %s: it may run in another pid namespace", s.Server.Name())
	}
	if p, ok := table.Get(pane.PID); !ok || p.Parent != s.ServerPID {
		return nil, nil
	}
	return table.Family(pane.PID), nil
}

// IsShell reports whether a process is a shell, by its name.
func IsShell(p proc.Process) bool {
	switch strings.TrimPrefix(p.Name, "-") {
	case "sh", "bash", "dash", "ash", "zsh", "fish", "ksh", "ksh93", "mksh", "oksh", "csh", "tcsh", "nu":
		return true
	}
	return false
}

// Interactive reports whether a process is a shell that takes its commands
// from the terminal. One that runs a script is at work, even with no child.
func Interactive(p proc.Process) (bool, error) {
	if !IsShell(p) {
		return false, nil
	}
	args, err := p.Args()
	return err == nil && len(args) > 0 && onlyOptions(args[1:]), err
}

func onlyOptions(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains([]string{"--rcfile", "--init-file", "-o", "+o", "-O", "+O"}, arg):
			i++
		case !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--command"):
			return false
		case !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c"):
			return false
		}
	}
	return true
}
