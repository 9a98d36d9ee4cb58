package proc

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Mac is how processes are read on macOS. Its fields are the bare calls. All the
// rest builds on every system, so that every system tests it.
type Mac struct {
	// Run runs lsof or ps.
	Run func(ctx context.Context, program string, args ...string) (string, error)
	// List gives each process, and whether it is another user's.
	List func() ([]Own, error)
	// ProcArgs is the sysctl KERN_PROCARGS2.
	ProcArgs func(pid int) ([]byte, error)
	// Rusage is proc_pid_rusage.
	Rusage func(pid int) (Rusage, error)
}

// Rusage is struct rusage_info_v2 of <sys/resource.h>. Its times are in a unit that depends on the processor.
type Rusage struct {
	_                      [16]byte
	User, System           uint64
	_                      [4]uint64
	Resident, Footprint    uint64
	_                      [2]uint64
	ChildUser, ChildSystem uint64
	_                      [4]uint64
	Read, Written          uint64
}

const (
	lsofPath, psPath = "/usr/sbin/lsof", "/bin/ps"
	// toolPatience bounds lsof, which a dead network disk can hang.
	toolPatience = time.Minute
)

// RunTool runs lsof or ps. Both end with 1 if a process has ended meanwhile, which is no error.
func RunTool(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", []string{"LC_ALL=C"}, time.Second
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return "", fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
	return string(out), nil
}

// lsof asks about these processes, or with none, about all.
func (m Mac) lsof(ctx context.Context, pids []int, args ...string) (map[int][]lsofFile, error) {
	if pids != nil {
		args = append(args, "-a", "-p", pidList(pids))
	}
	out, err := m.Run(ctx, lsofPath, append(args, "-n", "-P", "-l", "-w", "-F", "pfatdPnT0", "-Tfs")...)
	return lsofFiles(out), err
}

func pidsOf(processes []Process) []int {
	pids := make([]int, len(processes))
	for i, p := range processes {
		pids[i] = p.PID
	}
	return pids
}

func pidList(pids []int) string {
	texts := make([]string, len(pids))
	for i, pid := range pids {
		texts[i] = strconv.Itoa(pid)
	}
	return strings.Join(texts, ",")
}

// uses goes by the kernel's list, since lsof passes over a process that it may not read and says nothing.
func (m Mac) uses(ctx context.Context, detail Detail, only []int) (uses []Use, _ error) {
	all, err := m.List()
	if err != nil {
		return nil, err
	}
	var args []string
	if detail == DirsOnly {
		args = []string{"-d", "cwd"}
	}
	files, err := m.lsof(ctx, only, args...)
	if err != nil {
		return nil, err
	}
	if only == nil && len(files[os.Getpid()]) == 0 {
		return nil, errors.New("lsof does not even list janitor itself; a sandbox may forbid it")
	}
	for _, p := range all {
		if only != nil && !slices.Contains(only, p.PID) {
			continue
		}
		u := useOfLsof(files[p.PID])
		delete(files, p.PID)
		if u.Hidden && p.Ended() {
			continue
		}
		u.PID, u.Parent, u.Name = p.PID, p.Parent, p.Name
		u.Mine = u.Hidden && !p.Stranger && !m.isOfTheSystem(p.PID)
		uses = append(uses, u)
	}
	for pid, its := range files { // These began after the list was read.
		if p, err := Find(pid); err == nil {
			u := useOfLsof(its)
			u.PID, u.Parent, u.Name, u.Mine = pid, p.Parent, p.Name, u.Hidden && !m.isOfTheSystem(pid)
			uses = append(uses, u)
		}
	}
	return uses, nil
}

// isOfTheSystem knows the daemons that macOS runs for each user. Many guard their files, and none works in a project.
func (m Mac) isOfTheSystem(pid int) bool {
	program, _, _, _ := m.command(pid)
	return slices.ContainsFunc([]string{"/System/Library", "/System/Applications", "/usr/libexec", "/usr/sbin"}, func(dir string) bool { return fsx.Within(program, dir) })
}

func (m Mac) private(pid int) bool {
	all, _ := m.List()
	return slices.ContainsFunc(all, func(p Own) bool { return p.PID == pid && p.Stranger })
}

// binds has none: macOS has no bind mounts.
func (Mac) binds([]Use) ([]Bind, error) { return nil, nil }

func (m Mac) own(f filter, wanted func(int) bool) ([]Own, error) {
	all, err := m.List()
	all = slices.DeleteFunc(all, func(o Own) bool { return !wanted(o.PID) })
	parallel.Batches(len(all), func(i int) {
		p := all[i].Process
		all[i].Outside = true
		if all[i].Stranger {
			return
		}
		// The system leaves out the environment of its own programs, the shells too, which are then blank.
		if _, _, env, err := m.command(p.PID); err == nil {
			all[i] = f.sift([]byte(strings.Join(env, "\x00")))
			all[i].Process = p
		}
	})
	return all, err
}

// command reads a count, the program's path, padding, that many arguments, and then the environment.
func (m Mac) command(pid int) (program string, args, env []string, _ error) {
	const countSize = 4
	data, err := m.ProcArgs(pid)
	if err != nil || len(data) < countSize {
		return "", nil, nil, cmp.Or(err, ErrGone)
	}
	program, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	words := strings.Split(strings.Trim(rest, "\x00"), "\x00")
	n := min(len(words), int(binary.NativeEndian.Uint32(data)))
	args, env = words[:n], slices.DeleteFunc(words[n:], func(word string) bool { return word == "" })
	// A title takes the place of the arguments, and their number stays.
	for len(args) > 1 && args[len(args)-1] == "" {
		args = args[:len(args)-1]
	}
	return program, args, env, nil
}

func (m Mac) args(pid int) ([]string, error) {
	_, args, _, err := m.command(pid)
	return args, err
}

func (m Mac) words(pid int) ([]byte, error) {
	_, args, env, err := m.command(pid)
	return []byte(strings.Join(slices.Concat(args, env), "\x00")), err
}

func (m Mac) dirs(ctx context.Context, processes []Process) []Dir {
	files, _ := m.lsof(ctx, pidsOf(processes), "-d", "cwd") // Then none has a path.
	dirs := make([]Dir, len(processes))
	for i, p := range processes {
		dirs[i] = dirOfLsof(files[p.PID])
	}
	return dirs
}

func (m Mac) outputs(ctx context.Context, processes []Process) []string {
	files, _ := m.lsof(ctx, pidsOf(processes), "-d", "1") // Then none has a path.
	paths := make([]string, len(processes))
	for i, p := range processes {
		paths[i] = insideOfLsof(files[p.PID]).Out.File
	}
	return paths
}

func (m Mac) inspect(ctx context.Context, processes []Process) []Inside {
	files, lsofErr := m.lsof(ctx, pidsOf(processes))
	all := make([]Inside, len(processes))
	for i, p := range processes {
		switch err := cmp.Or(lsofErr, gapIn(files[p.PID])); {
		case err == nil:
			all[i] = insideOfLsof(files[p.PID])
		case !p.Ended():
			all[i].Unreadable = fmt.Errorf("cannot tell what process %d has open: %w", p.PID, err)
		}
	}
	return all
}

// measure never calls its counters exact: nobody has seen them count each request to a server.
func (m Mac) measure(ctx context.Context, processes []Process) ([]Usage, error) {
	out, err := m.Run(ctx, psPath, "-o", "pid=", "-o", "rss=", "-o", "time=", "-p", pidList(append(pidsOf(processes), os.Getpid())))
	byPID, all := usageOfPS(out), make([]Usage, len(processes))
	sound := m.rusageAgrees(byPID[os.Getpid()].Memory)
	for i, p := range processes {
		var listed bool
		all[i], listed = byPID[p.PID]
		if !listed && err == nil && !p.Ended() {
			err = fmt.Errorf("ps does not list process %d", p.PID)
		}
		// The resident size leaves out compressed pages, and ps the time of children.
		if r, rusageErr := m.Rusage(p.PID); sound && listed && rusageErr == nil {
			all[i].Memory, all[i].IO = int64(r.Footprint), int64(r.Read+r.Written)
			all[i].Ran = time.Duration(r.User + r.System + r.ChildUser + r.ChildSystem)
		}
	}
	return all, err
}

// rusageAgrees checks the layout of [Rusage] against what ps says of this very process.
func (m Mac) rusageAgrees(resident int64) bool {
	const slack = 8 // We may have grown since ps looked.
	r, err := m.Rusage(os.Getpid())
	near := func(size uint64) bool { return int64(size) > resident/slack && int64(size) < resident*slack }
	return err == nil && near(r.Resident) && near(r.Footprint)
}

// usageOfPS reads lines of `ps -o pid=,rss=,time=`, where the time is minutes:seconds.hundredths.
func usageOfPS(out string) map[int]Usage {
	all := map[int]Usage{}
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 3 {
			pid, _ := strconv.Atoi(f[0])
			kib, _ := strconv.ParseUint(f[1], 10, 40)
			if cpu, err := time.ParseDuration(strings.Replace(f[2], ":", "m", 1) + "s"); err == nil {
				all[pid] = Usage{Memory: int64(kib) << 10, CPU: cpu}
			}
		}
	}
	return all
}
