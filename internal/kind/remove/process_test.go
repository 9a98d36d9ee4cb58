package remove

import (
	"strconv"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

func TestAShellsNewChildEndsThoughItShowsNoMarks(t *testing.T) {
	s := testenv.New(t)
	started := s.Start(s.Command("sh", "-c", "sleep 3600 & echo $!; wait"))
	s.Eventually("it has a child", func() bool { return strings.HasSuffix(started.Stdout.String(), "\n") })
	pid, _ := strconv.Atoi(strings.TrimSpace(started.Stdout.String()))
	child, err := proc.Find(pid)
	s.Must(err)
	defer func() { _ = child.Kill() }()
	shell, err := proc.Find(started.Cmd.Process.Pid)
	s.Must(err)

	only := []proc.Process{shell}
	tree := &Processes{Item: new(kind.Item), Members: only, Shells: only, Claims: func(proc.Own, bool) bool { return false }}
	EndProcesses(t.Context(), []*Processes{tree}, []proc.Own{{Process: shell}}, nil)
	if !shell.Ended() || !child.Ended() {
		t.Errorf("the shell has ended: %t, and its child: %t", shell.Ended(), child.Ended())
	}
}
