package proc

import (
	"strings"
	"time"
)

func began(start uint64) time.Time { return time.Unix(0, int64(start)) }

// unitVariable is where launchd gives a job its label. Apps and terminals have one too, of another form.
const unitVariable = "XPC_SERVICE_NAME"

// Unit reports whether a service manager has started this very process.
func (o Own) Unit() bool {
	label := o.Env[unitVariable]
	return o.Parent == 1 && o.Group == o.PID && label != "" && label != "0" && !strings.HasPrefix(label, "application.")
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
