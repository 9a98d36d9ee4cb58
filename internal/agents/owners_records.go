package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// maxRecord bounds a record of life, which has a few hundred bytes.
const maxRecord = 64 << 10

// record is what a client writes of itself. It stays after a kill, and a clean exit removes it.
type record struct {
	PID     int    `json:"pid"`
	Session string `json:"sessionId"`
	Start   string `json:"procStart"`
	Domain  string `json:"pidDomain"`
	// err says why no more than the pid, from the file's name, is known.
	err error
}

type recordSet struct {
	all []record
	err error
}

func (o *Owners) recordsIn(a *Agent, dir string) recordSet {
	if a.Life.Records == "" {
		return recordSet{}
	}
	dir = filepath.Join(dir, a.Life.Records)
	o.mu.Lock()
	defer o.mu.Unlock()
	set, read := o.records[dir]
	if !read {
		set = readRecords(dir)
		o.records[dir] = set
	}
	return set
}

func readRecords(dir string) (set recordSet) {
	names, err := fsx.Names(dir)
	slices.Sort(names)
	for _, name := range names {
		stem, isJSON := strings.CutSuffix(name, ".json")
		if pid, err := strconv.Atoi(stem); isJSON && err == nil {
			var r record
			if r.err = readJSON(filepath.Join(dir, name), &r); !fsx.Missing(r.err) {
				r.PID = pid
				set.all = append(set.all, r)
			}
		}
	}
	set.err = err
	return set
}

func readJSON[T any](path string, into *T) error {
	data, err := fsx.ReadFile(path, maxRecord)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(fsx.CleanText(data), into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// elsewhere reports whether the pid is of another machine or pid namespace.
func (r record) elsewhere() bool {
	here, _ := proc.Domain() // Without it there is no look at the processes at all.
	if before, after, ok := strings.Cut(here, "::"); ok {
		// With no machine id here, the client may have written anything in its place.
		return r.Domain != "" && (!strings.HasPrefix(r.Domain, before+":") || !strings.HasSuffix(r.Domain, ":"+after))
	}
	return r.Domain != "" && r.Domain != here
}

func (r record) owner(a *Agent) Owner {
	if r.elsewhere() {
		return a.unknown(fmt.Errorf("its pid %d is of another machine or container", r.PID))
	}
	owner := a.process(r.PID, func(p proc.Process) bool { return p.StartedAt(r.Start) })
	if r.err != nil && owner.State == Alive {
		return a.unknown(r.err)
	}
	return owner
}

// byRecords goes through all records, since after --resume two have one id.
func (o *Owners) byRecords(a *Agent, dirs []string, id string, touched time.Time) Owner {
	answer := Owner{State: Gone, Agent: a, Reason: "no running " + a.Name + " has session " + id}
	var others []int // running clients that have another id by now
	named := false
	for _, dir := range dirs {
		set := o.recordsIn(a, dir)
		if set.err != nil {
			answer = a.unknown(set.err)
		}
		for _, r := range set.all {
			mine := strings.EqualFold(r.Session, id)
			named = named || mine
			switch owner := r.owner(a); {
			case mine && owner.State == Alive:
				return owner
			case owner.State == Alive:
				others = append(others, r.PID)
			case mine && answer.State == Gone, r.err != nil && owner.State == Unknown:
				answer = owner
			}
		}
	}
	if named {
		touched = time.Time{} // The client that had it last still had it when it ended.
	}
	if cleared, ok := o.beforeClear(a, id, touched, others); ok {
		return cleared
	}
	return answer
}

// beforeClear looks for a running client that had the id once. Its record has
// only its latest id, but what it started earlier keeps the old one.
func (o *Owners) beforeClear(a *Agent, id string, touched time.Time, clients []int) (Owner, bool) {
	own, err := o.look.Own(Variables())
	if err != nil {
		return a.unknown(err), true
	}
	for _, p := range own {
		if p.Homeless || !strings.EqualFold(p.Env[a.Marks.Session], id) {
			continue
		}
		for _, pid := range a.Marks.pids(p.Env) {
			if owner := a.parentOf(p.Process, pid); owner.State != Gone {
				return owner, true
			}
		}
	}
	for _, p := range own {
		if p.Began().Before(touched) && (slices.Contains(clients, p.PID) || !p.Homeless && Running(p.Process) == a) {
			return a.unknown(errors.New(p.String() + " may have had session " + id + " before a /clear")), true
		}
	}
	return Owner{}, false
}

// parentOf judges the pid that a process has in its marks. One that started after it is not its owner.
func (a *Agent) parentOf(child proc.Process, pid int) Owner {
	return a.process(pid, func(p proc.Process) bool { return p.Start <= child.Start })
}
