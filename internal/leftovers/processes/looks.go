package processes

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// looksFile has what the last look saw of each orphan. It needs no lock: counters only grow, so any
// note that one look wrote is true, whichever wrote last. If it is lost, orphans are watched anew.
type looksFile struct {
	Version int `json:"version"`
	// Places is by boot and pid namespace, as machines and containers may share a home.
	Places map[string]looksOfPlace `json:"places"`
}

type looksOfPlace struct {
	Written time.Time `json:"written"`
	// Trees is by stamp.
	Trees map[string]note `json:"trees"`
}

// note is one tree. Its times are awake time since the boot.
type note struct {
	// Counters is a hash of them all, and Since when a look first found it.
	Counters string        `json:"counters"`
	Since    time.Duration `json:"since_ns"`
	// At is when it had used this much CPU, and its files, by a hash of their paths, had these sizes.
	At    time.Duration    `json:"at_ns"`
	CPU   time.Duration    `json:"cpu_ns"`
	Sizes map[string]int64 `json:"sizes,omitempty"`
}

const (
	looksName, looksVersion = "looks.json", 1
	// placeTTL is how long the notes of another boot or container stay.
	placeTTL = 2 * human.Day
	// shortestSpan is the least time over which a rate is taken: the system counts CPU time in hundredths of a second.
	shortestSpan = 500 * time.Millisecond
	// maxSizes bounds a note, for a database with thousands of files.
	maxSizes = 16
)

// compareLooks tells each orphan how long it has lain still, and what it has done. began is from before its counters were read.
func (s *survey) compareLooks(began clock.Reading) {
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return
	}
	path, place, ended := s.env.User.Path(looksName), self.Boot+" "+self.Namespace, clock.Now()
	var file looksFile
	if fsx.LoadJSON(path, looksVersion, &file) != nil {
		file = looksFile{}
	}
	before, after := file.Places[place].Trees, map[string]note{}
	for _, t := range s.trees {
		if v := byTable(t.evidence, s.env.Now).verdict; v == report.Held || v == report.Unknown {
			after[t.stamp()] = t.compare(before[t.stamp()], began.Awake, ended.Awake)
		}
	}
	places := map[string]looksOfPlace{}
	for name, p := range file.Places {
		if name != place && ended.Wall.Sub(p.Written).Abs() < placeTTL {
			places[name] = p
		}
	}
	if len(after) > 0 {
		places[place] = looksOfPlace{ended.Wall, after}
	}
	// A failure, as on a full disk, only keeps an orphan for longer.
	switch {
	case len(places) > 0:
		_ = fsx.SaveJSON(path, looksFile{looksVersion, places})
	case len(file.Places) > 0:
		_ = fsx.Unlink(path)
	}
}

// compare returns the tree's new note. Its counters were read between began and ended.
func (t *tree) compare(last note, began, ended time.Duration) note {
	writes := writesOf(t.members)
	now := note{Counters: t.counters(writes), Since: ended, At: ended, CPU: t.cpu(), Sizes: map[string]int64{}}
	if now.Counters == last.Counters && last.Since > 0 {
		now.Since, t.still = last.Since, max(began-last.Since, 0)
	}
	t.stirred = last.Counters != "" && now.Counters != last.Counters

	span := ended - last.At
	recent := last.At > 0 && span < shortestSpan
	t.activity = &kind.Activity{Clients: t.contact.Clients, CPU: now.CPU.Seconds() / max(t.age, shortestSpan).Seconds()}
	if last.At > 0 && !recent {
		t.activity.CPU = max(now.CPU-last.CPU, 0).Seconds() / span.Seconds()
	}
	slices.SortStableFunc(writes, func(a, b proc.Written) int { return b.Changed.Compare(a.Changed) })
	for _, w := range writes[:min(len(writes), maxSizes)] {
		write, name := kind.Write{Path: w.Path, Size: w.Size}, store.FileName(w.Path)
		if was, known := last.Sizes[name]; known && span > 0 {
			write.Rate = float64(max(w.Size-was, 0)) / span.Seconds()
		}
		now.Sizes[name], t.activity.Writes = w.Size, append(t.activity.Writes, write)
	}
	slices.SortStableFunc(t.activity.Writes, func(a, b kind.Write) int { return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(b.Size, a.Size)) })
	if recent {
		now.At, now.CPU, now.Sizes = last.At, last.CPU, maps.Clone(last.Sizes)
	}
	return now
}

// counters changes if a member has run, read or written, or has come or gone.
func (t *tree) counters(writes []proc.Written) string {
	hash := fnv.New128a()
	for _, p := range t.members {
		fmt.Fprintln(hash, p.PID, p.Start, p.usage.IO)
		if !p.usage.Exact || !logsEachRequest(p.args) {
			fmt.Fprintln(hash, p.usage.CPU, p.usage.Ran)
		}
	}
	for _, w := range writes {
		fmt.Fprintln(hash, w.Path, w.Size, w.Changed.UnixNano())
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// logsEachRequest knows Python's file server. It wakes twice a second for nothing, and writes a line for each
// request, so its I/O alone tells. No other program is excused: a socket can be served without any I/O being counted.
func logsEachRequest(args []string) bool {
	at := slices.Index(args, "-m")
	flagsOnly := at > 0 && !slices.ContainsFunc(args[1:at], isOperand)
	return flagsOnly && at+1 < len(args) && args[at+1] == "http.server" && runnerOf(args) == "python"
}

func (t *tree) cpu() (sum time.Duration) {
	for _, p := range t.members {
		sum += p.usage.CPU
	}
	return sum
}
