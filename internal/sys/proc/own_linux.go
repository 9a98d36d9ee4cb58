package proc

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
)

// tick is the unit of times in /proc, the same on every architecture that Go runs on.
const tick = 10 * time.Millisecond

func began(start uint64) time.Time {
	booted, _ := bootTime() // The clock exists on every kernel that Go runs on.
	return booted.Add(time.Duration(start) * tick)
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// unitVariable is where systemd tells a unit's process its own pid.
const unitVariable = "SYSTEMD_EXEC_PID"

// Unit reports whether a service manager has started this very process.
func (o Own) Unit() bool { return o.Env[unitVariable] == strconv.Itoa(o.PID) }

func (procfs) own(f filter, wanted func(int) bool) ([]Own, error) {
	pids, err := listPIDs()
	if err != nil {
		return nil, err
	}
	pids = slices.DeleteFunc(pids, func(pid int) bool { return !wanted(pid) })
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	all, errs, uid := make([]Own, len(pids)), make([]error, len(pids)), os.Geteuid()
	parallel.Batches(len(pids), func(i int) {
		buf := buffers.Get().(*[]byte)
		defer buffers.Put(buf)
		// The directory keeps its owner when a process hides, though the files in it become root's.
		var st unix.Stat_t
		if unix.Stat(procPath(pids[i], ""), &st) != nil {
			return
		}
		mine := int(st.Uid) == uid
		all[i] = Own{Outside: true, Stranger: !mine}
		if mine && readEnviron(pids[i], buf) {
			all[i] = f.sift(*buf)
		}
		all[i].Process, errs[i] = readProcess(pids[i])
	})
	return all, errors.Join(errs...)
}

// readEnviron is false for a process that hides its environment or has ended.
func readEnviron(pid int, buf *[]byte) bool {
	fd, err := unix.Open(procPath(pid, "environ"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	*buf, err = readAll(fd, (*buf)[:0])
	return err == nil
}

// readFile reads a file of /proc. It spares the system calls that [os.ReadFile] adds, which are most of the cost.
func readFile(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	var data []byte
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
		data, err = readAll(fd, nil)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, nil
}

func readAll(fd int, buf []byte) ([]byte, error) {
	for {
		if len(buf) == cap(buf) {
			buf = append(buf, make([]byte, max(len(buf), 512))...)[:len(buf)]
		}
		n, err := unix.Read(fd, buf[len(buf):cap(buf)])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return buf, err
		}
		buf = buf[:len(buf)+n]
	}
}

// StartedAt reports whether the process can be the one of which a tool wrote
// down this start, which on Linux is field 22 of its status.
func (p Process) StartedAt(start string) bool {
	ticks, err := strconv.ParseUint(start, 10, 64)
	return err != nil || ticks == p.Start
}

// Domain names the system and the pid namespace, as in linux:MACHINE-ID:pid:[4026531836].
func Domain() (string, error) {
	place, err := here()
	namespace, _, _ := strings.Cut(place.Namespace, " ")
	return "linux:" + place.Machine + ":" + namespace, err
}

// InnerPID is the pid that the process has in its own pid namespace, and whether that is another than ours.
func (p Process) InnerPID() (int, bool) {
	data, _ := os.ReadFile(procPath(p.PID, "status")) // It may have ended.
	_, rest, _ := strings.Cut(string(data), "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	pids := strings.Fields(line)
	if len(pids) < 2 {
		return p.PID, false
	}
	pid, _ := strconv.Atoi(pids[len(pids)-1])
	return pid, true
}
