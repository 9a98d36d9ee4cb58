package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Process is one row of a [Table].
type Process struct {
	PID, Parent int
	// Session is the pid of the process that began its session.
	Session int
	// Group is the same for its process group.
	Group int
	// Name is that of its program, cut short by the system.
	Name string
	// Start is as in [Identity].
	Start uint64
	// Asleep says that it is waiting for something, such as input.
	Asleep bool
	// Background says that another job has its terminal.
	Background bool
	// Terminal says that it has a controlling terminal.
	Terminal bool
	// NoHangup says that it ignores SIGHUP, as under nohup.
	NoHangup bool
	// NoInterrupt says that it ignores SIGINT, as what a script starts with & does.
	NoInterrupt bool
	// Stopped says that a signal or a debugger has stopped it.
	Stopped bool
	// Resident is its memory in bytes.
	Resident int64
}

// Table is the running processes at about one moment. One that has ended and
// awaits its parent is not among them.
type Table struct {
	byPID map[int]Process
	// dependents has, by pid, its children and the members of its session.
	dependents map[int][]int
}

// ReadTable lists the processes that this one can see.
func ReadTable(ctx context.Context) (*Table, error) {
	rows, err := readProcesses(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the running processes: %w", err)
	}
	return NewTable(rows), nil
}

// NewTable indexes processes.
func NewTable(rows []Process) *Table {
	t := &Table{byPID: make(map[int]Process, len(rows)), dependents: map[int][]int{}}
	for _, p := range rows {
		t.byPID[p.PID] = p
		t.dependents[p.Parent] = append(t.dependents[p.Parent], p.PID)
		if p.Session != p.PID && p.Session != p.Parent {
			t.dependents[p.Session] = append(t.dependents[p.Session], p.PID)
		}
	}
	return t
}

// Get returns the process with this pid, if there is one.
func (t *Table) Get(pid int) (Process, bool) {
	p, ok := t.byPID[pid]
	return p, ok
}

// Family returns the given processes and all that they started, nearest first.
// An orphan is found by its session, even after the session's leader has ended.
func (t *Table) Family(pids ...int) []Process {
	var family []Process
	seen := map[int]bool{}
	for queue := append([]int(nil), pids...); len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if seen[pid] || pid <= 0 { // 0 stands for every parent and session that is out of view.
			continue
		}
		seen[pid] = true
		if p, ok := t.byPID[pid]; ok {
			family = append(family, p)
		}
		queue = append(queue, t.dependents[pid]...)
	}
	return family
}

// Ended reports whether the process is provably gone.
func (p Process) Ended() bool {
	start, err := started(p.PID)
	return errors.Is(err, ErrGone) || err == nil && start != p.Start
}

// Kill is [Process.Signal] with SIGKILL.
func (p Process) Kill() error { return p.Signal(unix.SIGKILL) }

// Signal sends a signal, unless the process has ended: its pid may be another's
// by now. On Linux the handle is a pidfd. It is opened before the start is
// compared, so the signal reaches the process that was compared, or none.
func (p Process) Signal(sig unix.Signal) error {
	handle, _ := os.FindProcess(p.PID) // It never fails on Unix.
	defer func() { _ = handle.Release() }()
	start, err := started(p.PID)
	if err == nil && start == p.Start {
		err = handle.Signal(sig)
	}
	if err == nil || errors.Is(err, ErrGone) || errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return fmt.Errorf("cannot send %s to %s: %w", unix.SignalName(sig), p, err)
}

// Args returns the command line, with the program's name first.
func (p Process) Args() ([]string, error) {
	args, err := system.args(p.PID)
	if err != nil {
		return nil, fmt.Errorf("cannot read the arguments of %s: %w", p, err)
	}
	return args, nil
}

func (p Process) String() string { return "process " + strconv.Itoa(p.PID) + " (" + p.Name + ")" }

// addUsage fills in memory and state from lines of `ps -o pid=,rss=,state=`.
func addUsage(rows []Process, ps string) {
	byPID := make(map[string]*Process, len(rows))
	for i := range rows {
		byPID[strconv.Itoa(rows[i].PID)] = &rows[i]
	}
	for line := range strings.Lines(ps) {
		if f := strings.Fields(line); len(f) == 3 && byPID[f[0]] != nil {
			kib, _ := strconv.ParseUint(f[1], 10, 40)
			byPID[f[0]].Resident, byPID[f[0]].Asleep = int64(kib)<<10, f[2][0] == 'S' || f[2][0] == 'I'
		}
	}
}
