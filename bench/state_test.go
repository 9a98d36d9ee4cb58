package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkState reaps the libraries that an agent unpacked and left, of which
// one is in use, on a busy machine. find deletes that one too.
func BenchmarkState(b *testing.B) {
	const files, processes = 150000, 2000
	s := testenv.New(b)
	library := func(i int) string { return fmt.Sprintf("%s/.%016x-00000000.so", s.Tmp, i) }
	crowd := s.Start(s.Command("sh", "-c", `for i in $(seq "$1"); do sleep 3600 & done; echo ready; wait`, library(0), fmt.Sprint(processes)))
	s.Eventually("the processes run", func() bool { return crowd.Stdout.String() != "" })
	prepare := func() {
		s.Janitor("trash", "empty").Exits(0)
		for i := range files {
			s.Must(os.WriteFile(library(i), nil, 0o600))
			s.Age(30*24*time.Hour, library(i))
		}
	}
	leaves := func(want int) func() {
		return func() {
			names, err := fsx.Names(s.Tmp)
			if s.Must(err); len(names) != want || want > 0 && !s.Exists(library(0)) {
				b.Errorf("%d files are left", len(names))
			}
		}
	}
	reaped := fmt.Sprintf("%d reaped", files-1)
	ours := given(prepare, leaves(1), janitor(s, "no-trash", reaped, "reap", "state", "--no-trash"), janitor(s, "trash", reaped, "reap", "state"))
	find := given(prepare, leaves(0), rival(s, "find", "find", s.Tmp, "-maxdepth", "1", "-name", ".*-00000000.so", "-mtime", "+7", "-delete"))
	race(b, 1, append(ours, find...)...)
}
