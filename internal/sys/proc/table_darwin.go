package proc

import (
	"context"
	"encoding/binary"
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

// listable cannot tell in advance: a sandbox refuses the reading itself.
func listable() error { return nil }

func readProcesses(ctx context.Context) ([]Process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var rows []Process
	for i := range infos {
		p, e := &infos[i].Proc, &infos[i].Eproc
		if p.P_stat == zombie || p.P_pid == 0 {
			continue
		}
		session, _ := unix.Getsid(int(p.P_pid)) // It may just have ended.
		rows = append(rows, Process{
			PID: int(p.P_pid), Parent: int(e.Ppid), Session: session, Name: unix.ByteSliceToString(p.P_comm[:]),
			Start: uint64(p.P_starttime.Nano()), Background: e.Tpgid > 0 && e.Tpgid != e.Pgid,
		})
	}
	// sysctl has neither memory nor a usable state, and libproc would take cgo.
	out, err := exec.CommandContext(ctx, "/bin/ps", "-ax", "-o", "pid=", "-o", "rss=", "-o", "state=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	addUsage(rows, string(out))
	return rows, nil
}

// readArgs reads a count, the program's path, padding, and then the arguments.
func readArgs(pid int) ([]string, error) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, err
	}
	if len(data) < 4 {
		return nil, ErrGone
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(data)))], nil
}
