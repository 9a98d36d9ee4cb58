package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Scratch is one shape of the files that an agent keeps.
type Scratch struct {
	// Rule names it in reports.
	Rule string
	// It lies in each temp dir if Temp is set, and in Dir. With neither, it lies in the agent's [Agent.Dir].
	Temp bool
	Dir  Dir
	// Shape has a regular expression for each name in its path, where {uid} stands for the
	// user's id. The group in the last, if there is one, is its owner's id.
	Shape string
	Form  Form
	Owner OwnedBy
	// Proof is the file in a tree that is locked, or that names a directory: under core.worktree if it is git's config.
	Proof string
	// InPreset is the shape of the files in a tree that the agent's [Preset] has too.
	InPreset string
}

// Form is what sort of file something is.
type Form int

// The forms.
const (
	File Form = iota
	Tree
	Socket
)

// OwnedBy says whose life scratch shares.
type OwnedBy int

// The owners.
const (
	ByUser      OwnedBy = iota // it is no scratch: it is measured, and never reaped
	ByNobody                   // only its age and its use count
	BySession                  // the session in its name
	ByPID                      // the process in its name
	ByRecord                   // the same, and it is the evidence about what that process left running
	ByClient                   // any client that was running when it was written
	ByLock                     // whoever holds an flock on its Proof
	ByDirectory                // the directory that its Proof names
)

// Parts of shapes of scratch.
const (
	uuidGroup = `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	pidGroup  = `([1-9][0-9]{0,8})`
	// slug is an absolute path with dashes for its slashes.
	slug = `-.*`
)

// Bases returns the directories that the scratch may lie in.
func (a *Agent) Bases(s Scratch, temps []string) []string {
	if s.Temp {
		return slices.Concat(temps, s.Dir.Paths())
	} else if s.Dir != (Dir{}) {
		return s.Dir.Paths()
	}
	return a.Dir.Paths()
}

func (o *Owners) allRecords(a *Agent) (all []record, err error) {
	for _, dir := range a.Dir.Paths() {
		set := o.recordsIn(a, dir)
		if all = append(all, set.all...); set.err != nil {
			err = set.err
		}
	}
	return all, err
}

// PID is [Owners.Process] with the start that the agent has on record, if any.
func (o *Owners) PID(a *Agent, pid int) Owner {
	records, err := o.allRecords(a)
	if err != nil {
		return a.unknown(err)
	}
	owner := Owner{State: Unnamed}
	for _, r := range records {
		if r.PID == pid {
			owner = liveliest(owner, o.Process(a, pid, r.Start))
		}
	}
	if owner.State == Unnamed {
		return o.Process(a, pid, "")
	}
	return owner
}

// LeftBy returns the processes that have the marks of the client with this pid.
func (o *Owners) LeftBy(a *Agent, pid int) (left []proc.Process, _ error) {
	records, _ := o.allRecords(a) // The verdict on the pid has any error.
	own, err := o.look.Own(Variables())
	for _, p := range own {
		marked := a.Marks.pids(p.Env)
		if slices.Contains(marked, pid) || len(marked) == 0 && slices.ContainsFunc(records, func(r record) bool {
			return r.PID == pid && r.Session != "" && strings.EqualFold(r.Session, p.Env[a.Marks.Session])
		}) {
			left = append(left, p.Process)
		}
	}
	return left, err
}

// Since says whether any client that was running at that time still is.
func (o *Owners) Since(a *Agent, then time.Time) Owner {
	records, err := o.allRecords(a)
	if err != nil {
		return a.unknown(err)
	}
	own, err := o.look.Own(Variables())
	if err != nil {
		return a.unknown(err)
	}
	const slack = 2 * time.Second // The system gives the time of its boot in whole seconds.
	for _, p := range own {
		isClient := !p.Homeless && slices.Contains(a.Programs, p.Name) ||
			slices.ContainsFunc(records, func(r record) bool { return r.PID == p.PID && p.StartedAt(r.Start) })
		if isClient && p.Began().Before(then.Add(slack)) {
			return a.running(p.PID)
		}
	}
	return Owner{State: Gone, Agent: a, Reason: "no " + a.Name + " from that time is running"}
}

// Holder says whether anyone holds an flock on path.
func (a *Agent) Holder(path string) Owner {
	switch held, err := flocked(path); {
	case err != nil:
		return a.unknown(err)
	case held:
		return Owner{State: Alive, Agent: a, Reason: a.Name + " holds its " + filepath.Base(path)}
	}
	return Owner{State: Gone, Agent: a, Reason: "nobody holds its " + filepath.Base(path)}
}
