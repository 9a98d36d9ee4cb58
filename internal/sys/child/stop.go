package child

import (
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Stop sends SIGTERM to a child and all that it has started, and after grace
// SIGKILL to what is left of the latter. The child itself is the caller's to wait for.
//
// It goes by descent: in a process group of its own, a child could not ask
// for a password on the terminal, and would outlive a kill of our group.
func Stop(child *os.Process, grace time.Duration) error {
	others := slices.DeleteFunc(family(child.Pid), func(p proc.Process) bool { return p.PID == child.Pid })
	if err := child.Signal(unix.SIGTERM); err != nil {
		return err // It has been waited for, so its pid may have been another's.
	}
	for _, p := range others {
		if !p.Ended() {
			_ = unix.Kill(p.PID, unix.SIGTERM) // It may just have ended.
		}
	}
	for end := time.Now().Add(grace); ; time.Sleep(10 * time.Millisecond) {
		if others = slices.DeleteFunc(others, proc.Process.Ended); len(others) == 0 {
			return nil
		} else if time.Now().After(end) {
			break
		}
	}
	pids := make([]int, len(others))
	for i, p := range others {
		pids[i] = p.PID
	}
	for _, p := range family(pids...) {
		_ = p.Kill() // One that has become another user's is beyond us.
	}
	return nil
}

// family is empty where processes cannot be listed.
func family(pids ...int) []proc.Process {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	table, err := proc.ReadTable(ctx)
	if err != nil {
		return nil
	}
	return table.Family(pids...)
}
