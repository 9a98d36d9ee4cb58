package proc

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

var system reader = Mac{Run: RunTool, List: listProcesses, ProcArgs: procArgs, Rusage: rusage}

func listProcesses() (all []Own, _ error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range infos {
		if p := rowOf(&infos[i]); p.PID != 0 {
			all = append(all, Own{Process: p, Stranger: int(infos[i].Eproc.Ucred.Uid) != os.Geteuid()})
		}
	}
	return all, err
}

func procArgs(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }

// rusage makes the call that is all of libproc's proc_pid_rusage.
func rusage(pid int) (r Rusage, _ error) {
	const call, version = 9, 2 // PROC_INFO_CALL_PIDRUSAGE, RUSAGE_INFO_V2
	//nolint:staticcheck // x/sys has no wrapper.
	if _, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, call, uintptr(pid), version, 0, uintptr(unsafe.Pointer(&r)), 0); errno != 0 {
		return Rusage{}, errno
	}
	return r, nil
}
