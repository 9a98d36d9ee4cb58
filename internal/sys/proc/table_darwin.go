package proc

import (
	"context"
	"fmt"
	"os/exec"

	"golang.org/x/sys/unix"
)

// listable cannot tell in advance: a sandbox refuses the reading itself.
func listable() error { return nil }

func readProcesses(ctx context.Context) ([]Process, error) {
	all, err := listProcesses()
	if err != nil {
		return nil, err
	}
	rows := make([]Process, len(all))
	for i, p := range all {
		rows[i] = p.Process
	}
	// sysctl has neither memory nor a usable state.
	out, err := exec.CommandContext(ctx, psPath, "-ax", "-o", "pid=", "-o", "rss=", "-o", "state=").Output()
	if err != nil {
		return nil, fmt.Errorf("ps: %w", err)
	}
	addUsage(rows, string(out))
	return rows, nil
}

// rowOf returns the zero value for a process that has ended.
func rowOf(info *unix.KinfoProc) Process {
	p, e := &info.Proc, &info.Eproc
	if p.P_stat == zombie || p.P_pid == 0 {
		return Process{}
	}
	session, _ := unix.Getsid(int(p.P_pid)) // It may just have ended.
	return Process{
		PID: int(p.P_pid), Parent: int(e.Ppid), Session: session, Name: unix.ByteSliceToString(p.P_comm[:]),
		Start: uint64(p.P_starttime.Nano()), Background: e.Tpgid > 0 && e.Tpgid != e.Pgid, Terminal: e.Tdev != -1,
		Group: int(e.Pgid), NoHangup: p.P_sigignore&1 != 0, NoInterrupt: p.P_sigignore&2 != 0, Stopped: p.P_stat == stopped,
	}
}

// readProcess returns the zero value for a process that has ended.
func readProcess(pid int) (Process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil || len(infos) == 0 {
		return Process{}, err
	}
	return rowOf(&infos[0]), nil
}
