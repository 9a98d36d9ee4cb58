package owner

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// maxRecord bounds a record of life, which has a few hundred bytes.
const maxRecord = 64 << 10

// record is what a client writes of itself. It stays after a kill, and a clean exit removes it.
type record struct {
	PID     int    `json:"pid"`
	Session string `json:"sessionId"`
	Dir     string `json:"cwd"`
	Start   string `json:"procStart"`
	Domain  string `json:"pidDomain"`
	// err says why no more than the pid, from the file's name, is known.
	err error
	// life is the answer on its process, which a look needs only once.
	life func() Answer
}

type recordSet struct {
	all   []record
	byPID map[int]record
	// bySession goes by an id in lower case, and byDir has the ids of those that began in a directory.
	bySession map[string][]record
	byDir     map[string][]string
	// open is those whose client is not proved gone.
	open func() []record
	err  error
}

func (set *recordSet) index(a *agents.Agent) {
	set.byPID, set.bySession, set.byDir = map[int]record{}, map[string][]record{}, map[string][]string{}
	for i, r := range set.all {
		r.life = sync.OnceValue(func() Answer { return r.owner(a) })
		id := strings.ToLower(r.Session)
		set.all[i], set.byPID[r.PID] = r, r
		set.bySession[id], set.byDir[r.Dir] = append(set.bySession[id], r), append(set.byDir[r.Dir], r.Session)
	}
	all := set.all
	set.open = sync.OnceValue(func() []record {
		return slices.DeleteFunc(slices.Clone(all), func(r record) bool { return r.life().State == Gone })
	})
}

func (l *Look) recordsIn(a *agents.Agent, dir string) recordSet {
	if a.Life.Records == "" {
		return recordSet{}
	}
	dir = filepath.Join(dir, a.Life.Records)
	l.mu.Lock()
	defer l.mu.Unlock()
	set, read := l.records[dir]
	if !read {
		set = readRecords(dir)
		set.index(a)
		l.records[dir] = set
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

func (r record) owner(a *agents.Agent) Answer {
	if r.elsewhere() {
		return unknown(a, fmt.Errorf("its pid %d is of another machine or container", r.PID))
	}
	answer := process(a, r.PID, func(p proc.Process) bool { return p.StartedAt(r.Start) })
	if r.err != nil && answer.State == Alive {
		return unknown(a, r.err)
	}
	return answer
}

// byRecords goes through all records, since after --resume two have one id.
func (l *Look) byRecords(a *agents.Agent, dirs []string, id string, touched time.Time) Answer {
	answer := Answer{State: Gone, Agent: a, Reason: "no running " + a.Name + " has session " + id}
	var others []int // running clients that have another id by now
	named := false
	for _, dir := range dirs {
		set := l.recordsIn(a, dir)
		if set.err != nil {
			answer = unknown(a, set.err)
		}
		for _, r := range slices.Concat(set.bySession[strings.ToLower(id)], set.open()) {
			mine := strings.EqualFold(r.Session, id)
			named = named || mine
			switch client := r.life(); {
			case mine && client.State == Alive:
				return client
			case client.State == Alive:
				others = append(others, r.PID)
			case mine && answer.State == Gone, r.err != nil && client.State == Unknown:
				answer = client
			}
		}
	}
	if named {
		touched = time.Time{} // The client that had it last still had it when it ended.
	}
	if cleared, ok := l.beforeClear(a, id, touched, others); ok {
		return cleared
	}
	return answer
}

// beforeClear looks for a running client that had the id once. Its record has
// only its latest id, but what it started earlier keeps the old one.
func (l *Look) beforeClear(a *agents.Agent, id string, touched time.Time, clients []int) (Answer, bool) {
	marked, err := l.marked()
	if err != nil {
		return unknown(a, err), true
	}
	for _, p := range marked[sessionKey{a, strings.ToLower(id)}] {
		for _, pid := range a.Marks.PIDs(p.Env) {
			if answer := parentOf(a, p.Process, pid); answer.State != Gone {
				return answer, true
			}
		}
	}
	if touched.IsZero() {
		return Answer{}, false
	}
	named, _ := l.clients() // It has the same error.
	candidates := slices.Clone(named[a])
	for _, pid := range clients {
		if p, err := proc.Find(pid); err == nil {
			candidates = append(candidates, p)
		}
	}
	for _, p := range candidates {
		if p.Began().Before(touched) {
			return unknown(a, errors.New(p.String()+" may have had session "+id+" before a /clear")), true
		}
	}
	return Answer{}, false
}

// parentOf judges the pid that a process has in its marks. One that started after it is not its owner.
func parentOf(a *agents.Agent, child proc.Process, pid int) Answer {
	return process(a, pid, func(p proc.Process) bool { return p.Start <= child.Start })
}
