package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func readPlace() (Place, error) {
	// A /proc that was mounted in another pid namespace describes other processes.
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return Place{}, errors.New("/proc is not mounted for this pid namespace")
	}
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, nsErr := os.Readlink("/proc/self/ns/pid")
	host, hostErr := os.Hostname()
	if err := errors.Join(bootErr, nsErr, hostErr); err != nil {
		return Place{}, err
	}
	// A time namespace shifts every start time that is read from within it.
	if clock, err := os.Readlink("/proc/self/ns/time"); err == nil {
		namespace += " " + clock
	}
	machine, _ := os.ReadFile("/etc/machine-id") // Containers often have none.
	return Place{host, strings.TrimSpace(string(machine)), strings.TrimSpace(string(boot)), namespace}, nil
}

// Indexes into the result of statFields.
const (
	statState   = 0
	statThreads = 17
	statStart   = 19
)

// statFields splits /proc/PID/stat into the command's name and the fields after it.
func statFields(pid int) (name string, fields []string, err error) {
	data, err := readFile(procPath(pid, "stat"))
	if err != nil {
		return "", nil, err
	}
	// The name may hold spaces and parentheses of its own.
	text := string(data)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	if fields = strings.Fields(text[end+1:]); open < 0 || end < open || len(fields) <= statStart {
		return "", nil, fmt.Errorf("cannot parse the status of process %d", pid)
	}
	return text[open+1 : end], fields, nil
}

func readStart(pid int) (uint64, error) {
	_, fields, err := statFields(pid)
	if err != nil {
		return 0, err
	}
	// A zombie with threads left is a process whose first thread alone has ended.
	if state := fields[statState]; state == "X" || state == "Z" && fields[statThreads] == "1" {
		return 0, ErrGone
	}
	return strconv.ParseUint(fields[statStart], 10, 64)
}

func bootTime() (time.Time, error) {
	var up unix.Timespec
	err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &up)
	return time.Now().Add(-time.Duration(up.Nano())), err
}
