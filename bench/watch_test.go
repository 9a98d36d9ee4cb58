package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// startWatcher starts a watcher whose schedule is a day away.
func startWatcher(r *testenv.Repo) *testenv.Process {
	w := r.Start(r.Command("janitor", "watch", "--schedule", "@every 1d"))
	r.Eventually("it watches", func() bool { return strings.Contains(w.Stderr.String(), "msg=watching") })
	return w
}

// timeReactions reports how long after each blow the file that it dooms is gone.
func timeReactions(b *testing.B, r *testenv.Repo, name string, rounds int, blow func(round int) (doomed string)) {
	var times []time.Duration
	for round := range rounds {
		// The pauses vary, so that the blows fall all over the watcher's tick.
		time.Sleep(time.Duration(300+round*170) * time.Millisecond)
		start := time.Now()
		doomed := blow(round)
		r.Eventually(doomed+" is reaped", func() bool { return !r.Exists(doomed) })
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[rounds/2].Seconds()*1000, name+"-median-ms")
	b.ReportMetric(times[rounds-1].Seconds()*1000, name+"-max-ms")
}

// BenchmarkWatchMarker deletes markers, in a quiet temp dir and in one that has just gained 100,000 files.
func BenchmarkWatchMarker(b *testing.B) {
	for _, files := range []int{0, 100_000} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			r := testenv.New(b).Repo("repo")
			var runs []testenv.Run
			for i := range 8 {
				runs = append(runs, r.ShellRun(fmt.Sprint(i, "-aaaaaa"), 0))
			}
			w := startWatcher(r)
			for i := range files {
				r.Must(os.WriteFile(filepath.Join(r.Tmp, fmt.Sprint("unrelated-", i)), nil, 0o644))
			}
			b.ReportMetric(float64(strings.Count(w.Stderr.String(), "trigger=change")), "sweeps-for-noise")
			timeReactions(b, r, "reap", 7, func(round int) string {
				r.Must(os.Remove(runs[round].Marker))
				return filepath.Join(r.CommonDir, runs[round].HeadRef)
			})
			r.Eventually("only the live run has refs", func() bool { return len(r.Refs("refs/cr")) == 2 })
			r.Whole(runs[7])
			if left, _ := filepath.Glob(filepath.Join(r.Tmp, "unrelated-*")); len(left) != files {
				b.Fatalf("%d of %d unrelated files are left", len(left), files)
			}
			if runtime.GOOS == "linux" {
				b.ReportMetric(residentMB(r, w, "VmHWM"), "peak-MB")
			}
		})
	}
}

// ownedRuns begins runs that each live by a process of their own.
func ownedRuns(r *testenv.Repo, n int) (owners []*testenv.Process, markers []string) {
	for i := range n {
		owners = append(owners, r.Sleeper())
		r.Janitor("run", "begin", "--pr", fmt.Sprint(i+1), "--no-fetch", "--owner-pid", owners[i].PID()).Exits(0)
		found, _ := filepath.Glob(filepath.Join(r.CommonDir, "cr-runs", fmt.Sprint(i+1, "-*")))
		markers = append(markers, found[0])
	}
	return owners, markers
}

func BenchmarkWatchOwner(b *testing.B) {
	r := testenv.New(b).Repo("repo")
	owners, markers := ownedRuns(r, 7)
	startWatcher(r)
	timeReactions(b, r, "reap", len(owners), func(round int) string {
		owners[round].KillGroup()
		return markers[round]
	})
}

// BenchmarkWatchIdle watches five owned runs for half a minute in which nothing happens.
func BenchmarkWatchIdle(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("this benchmark reads /proc")
	}
	r := testenv.New(b).Repo("repo")
	_, markers := ownedRuns(r, 5)
	w := startWatcher(r)
	time.Sleep(3 * time.Second)
	start, before := time.Now(), cpuTime(r, w)
	time.Sleep(30 * time.Second)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(cpuTime(r, w)-before)/float64(time.Since(start)), "cpu-%")
	b.ReportMetric(residentMB(r, w, "VmRSS"), "resident-MB")
	r.Stays(markers...)
}

// cpuTime adds up the threads' scheduler statistics, which are finer than clock ticks.
func cpuTime(r *testenv.Repo, p *testenv.Process) (total time.Duration) {
	threads, _ := filepath.Glob("/proc/" + p.PID() + "/task/*/schedstat")
	for _, path := range threads {
		ns, err := strconv.ParseInt(strings.Fields(r.Read(path))[0], 10, 64)
		r.Must(err)
		total += time.Duration(ns)
	}
	if total == 0 {
		r.T.Skip("this kernel keeps no scheduler statistics")
	}
	return total
}

func residentMB(r *testenv.Repo, p *testenv.Process, field string) float64 {
	_, rest, _ := strings.Cut(r.Read("/proc/"+p.PID()+"/status"), field+":")
	kB, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	r.Must(err)
	return kB * 1024 / 1e6
}
