package proc

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// These are SSTOP and SZOMB of <sys/proc.h>.
const stopped, zombie = 4, 5

func readPlace() (Place, error) {
	boot, bootErr := unix.Sysctl("kern.bootsessionuuid")
	host, hostErr := os.Hostname()
	return Place{Host: host, Boot: boot}, errors.Join(bootErr, hostErr)
}

func readStart(pid int) (uint64, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, err
	}
	if info.Proc.P_stat == zombie {
		return 0, ErrGone
	}
	return uint64(info.Proc.P_starttime.Nano()), nil
}

func bootTime() (time.Time, error) {
	tv, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(tv.Unix()), nil
}
