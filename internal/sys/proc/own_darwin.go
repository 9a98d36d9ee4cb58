package proc

import (
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/parallel"
)

func began(start uint64) time.Time { return time.Unix(0, int64(start)) }

// unitVariable is where launchd gives a job its label. Apps and terminals have one too, of another form.
const unitVariable = "XPC_SERVICE_NAME"

// Unit reports whether a service manager has started this very process.
func (o Own) Unit() bool {
	label := o.Env[unitVariable]
	return o.Parent == 1 && o.Group == o.PID && label != "" && label != "0" && !strings.HasPrefix(label, "application.")
}

func readOwn(f filter, wanted func(int) bool) ([]Own, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	infos = slices.DeleteFunc(infos, func(info unix.KinfoProc) bool { return !wanted(int(info.Proc.P_pid)) })
	all := make([]Own, len(infos))
	parallel.Batches(len(infos), func(i int) {
		all[i] = Own{Outside: true, Stranger: int(infos[i].Eproc.Ucred.Uid) != os.Geteuid()}
		if !all[i].Stranger {
			// The system hides the environment of some of its own programs, which are then blank.
			if _, env, err := readWords(int(infos[i].Proc.P_pid)); err == nil {
				all[i] = f.sift([]byte(strings.Join(env, "\x00")))
			}
		}
		all[i].Process = rowOf(&infos[i])
	})
	return all, nil
}

// StartedAt reports whether the process can be the one of which a tool wrote
// down this start, which on macOS is as `ps -o lstart` prints it, in some time zone.
func (p Process) StartedAt(start string) bool {
	const zoneStep, farthestZone = 15 * time.Minute, 14 * time.Hour
	then, err := time.Parse(time.ANSIC, strings.TrimSpace(start))
	off := p.Began().Truncate(time.Second).Sub(then).Abs()
	return err != nil || off <= farthestZone && off%zoneStep == 0
}

// Domain names the system: macOS has no pid namespaces.
func Domain() (string, error) { return "darwin", nil }

// InnerPID is the process's pid: macOS has no pid namespaces.
func (p Process) InnerPID() (int, bool) { return p.PID, false }
