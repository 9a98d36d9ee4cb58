package proc

import "golang.org/x/sys/unix"

// Children returns the children of a process that can be read.
func Children(pid int) (children []Process) {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range infos {
		if int(infos[i].Eproc.Ppid) != pid {
			continue
		}
		if p := rowOf(&infos[i]); p.PID != 0 {
			children = append(children, p)
		}
	}
	return children
}
