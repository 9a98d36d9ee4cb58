package proc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// More indexes into the result of statFields.
const (
	statParent        = 1
	statGroup         = 2
	statSession       = 3
	statTerminal      = 4
	statTerminalGroup = 5
	statTimes         = 11 // four of them: its own, and those of the children that it has waited for
	statResident      = 21
	statIgnored       = 30
)

// listable fails unless /proc describes our own pid namespace.
func listable() error {
	_, err := here()
	return err
}

func listPIDs() (pids []int, _ error) {
	if err := listable(); err != nil {
		return nil, err
	}
	entries, err := fsx.Names("/proc")
	for _, name := range entries {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func readProcesses(context.Context) ([]Process, error) {
	pids, err := listPIDs()
	if err != nil {
		return nil, err
	}
	rows, errs := make([]Process, len(pids)), make([]error, len(pids))
	parallel.Batches(len(pids), func(i int) { rows[i], errs[i] = readProcess(pids[i]) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	return slices.DeleteFunc(rows, func(p Process) bool { return p.PID == 0 }), nil
}

// readProcess returns the zero value for a process that has ended or is hidden from this user.
func readProcess(pid int) (Process, error) {
	name, f, err := statFields(pid)
	if err != nil {
		if errors.Is(err, fs.ErrPermission) || fsx.Missing(err) || errors.Is(err, unix.ESRCH) || errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			err = nil
		}
		return Process{}, err
	}
	if state := f[statState]; state == "X" || state == "Z" && f[statThreads] == "1" {
		return Process{}, nil
	}
	number := func(i int) (n int) {
		if i < len(f) {
			n, _ = strconv.Atoi(f[i])
		}
		return n
	}
	ignored := number(statIgnored)
	start, err := strconv.ParseUint(f[statStart], 10, 64)
	return Process{
		PID: pid, Parent: number(statParent), Session: number(statSession), Group: number(statGroup), Name: name, Start: start,
		Asleep:      f[statState] == "S",
		Background:  number(statTerminalGroup) > 0 && f[statTerminalGroup] != f[statGroup],
		Terminal:    number(statTerminal) != 0,
		NoHangup:    ignored&1 != 0,
		NoInterrupt: ignored&2 != 0,
		Stopped:     f[statState] == "T" || f[statState] == "t",
		Resident:    int64(number(statResident)) * int64(os.Getpagesize()),
	}, err
}

func (procfs) args(pid int) ([]string, error) {
	data, err := readFile(procPath(pid, "cmdline"))
	if err == nil && len(data) == 0 {
		err = ErrGone
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00"), err
}
