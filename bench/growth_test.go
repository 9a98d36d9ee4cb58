package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// growth times a tenth of some work beside the whole, and gives the memory of the whole.
func growth(b *testing.B, rounds, whole int, work func(name string, size int) contender) {
	results := race(b, rounds, work("tenth", whole/10), work("whole", whole))
	b.ReportMetric(results[1].peakMB, "whole-MB")
}

func BenchmarkGrowthRefs(b *testing.B) {
	growth(b, 3, 100000, func(name string, size int) contender {
		d := newDeadRefs(b, size, true)
		return given(d.prepare, d.check, d.janitor(name))[0]
	})
}

// One temp file in ten is a dead diff.
func BenchmarkGrowthFiles(b *testing.B) {
	growth(b, 3, 1000000, func(name string, size int) contender {
		f := newTempFiles(b, size/10, size-size/10)
		return given(f.prepare, f.check, f.janitor(name))[0]
	})
}

// Each repository has a dead run and a live one.
func BenchmarkGrowthRepos(b *testing.B) {
	growth(b, 5, 200, func(name string, size int) contender {
		s := testenv.New(b)
		s.Config(fmt.Sprintf("roots = [%q]", s.Path("src")))
		repos, live, dead := make([]*testenv.Repo, size), make([]testenv.Run, size), make([]testenv.Run, size)
		for i := range repos {
			repos[i] = s.Repo(fmt.Sprint("src/", i))
			live[i] = repos[i].ShellRun(fmt.Sprint(i, "-Live00"), 0)
		}
		prepare := func() {
			s.Janitor("--all-repos", "trash", "empty").Exits(0)
			for i, r := range repos {
				dead[i] = r.ShellRun(fmt.Sprint(i, "-Dead00"), 30*time.Hour)
			}
		}
		check := func() {
			for i, r := range repos {
				r.Reaped(dead[i])
				r.Whole(live[i])
			}
		}
		return given(prepare, check, janitor(s, name, fmt.Sprint(4*size, " reaped"), "--all-repos", "reap"))[0]
	})
}

// A week of sweeps every quarter of an hour, each of which reaped something, beside no history.
func BenchmarkLongHistory(b *testing.B) {
	fresh, used := testenv.New(b).Repo("repo"), testenv.New(b).Repo("repo")
	for i := range 7 * 24 * 4 {
		used.Age(30*time.Hour, used.Write(fmt.Sprintf("%s/cr-runs/%d-Dead00", used.CommonDir, i), ""))
		used.Janitor("reap").Exits(0).Prints("1 reaped")
	}
	journals, err := os.ReadDir(used.CommonDir + "/janitor/journal")
	if used.Must(err); len(journals) != 672 || !strings.HasSuffix(journals[0].Name(), ".jsonl") {
		b.Fatalf("there are %d journals", len(journals))
	}
	race(b, 301, janitor(fresh.Sandbox, "fresh", "Nothing to do", "reap"), janitor(used.Sandbox, "used", "Nothing to do", "reap"))
}

func BenchmarkGrowthTrashEmpty(b *testing.B) {
	growth(b, 3, 10000, func(name string, size int) contender {
		r := testenv.New(b).Repo("repo")
		r.ShellRun("1-Dead00", 30*time.Hour)
		r.Janitor("reap").Exits(0)
		store := r.CommonDir + "/janitor"
		journal, keep := r.Read(store+"/journal/1.jsonl"), r.Git("rev-parse", "refs/janitor-trash-1-ref")
		prepare := func() {
			var refs strings.Builder
			for n := 1; n <= size; n++ {
				r.Write(fmt.Sprintf("%s/journal/%d.jsonl", store, n), journal)
				r.Write(fmt.Sprintf("%s/trash/%d/1-diff", store, n), "diff")
				fmt.Fprintf(&refs, "update refs/janitor-trash-%d-ref %s\n", n, keep)
			}
			r.Feed(refs.String(), "git", "update-ref", "--stdin").Exits(0)
		}
		check := func() { r.Janitor("trash", "list").Exits(0).Prints("empty") }
		return given(prepare, check, janitor(r.Sandbox, name, fmt.Sprint("Emptied ", size), "trash", "empty"))[0]
	})
}
