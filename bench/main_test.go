// Package bench measures the built command as whole processes, beside the
// tools that do the same work. Run it with `make bench`.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
)

// TestMain puts the binary that `make bench` built first on PATH.
func TestMain(m *testing.M) {
	bin, err := filepath.Abs("../bin")
	if err == nil {
		err = os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	testenv.Library(m)
}

// need skips a benchmark whose rival is not installed.
func need(b *testing.B, program string) {
	b.Helper()
	if _, err := exec.LookPath(program); err != nil {
		b.Skipf("this benchmark needs %s", program)
	}
}

// contender is one way to do a piece of work.
type contender struct {
	// name labels its figures, and has no spaces.
	name string
	// prepare lays out the work before each run, off the clock. It may be nil.
	prepare func()
	// command returns the process to time.
	command func() *exec.Cmd
	// status is the exit status that it must have.
	status int
	// check fails the benchmark unless the run did the work.
	check func(stdout string)
}

// figures are a contender's median time and its greatest memory.
type figures struct {
	time time.Duration
	// peakMB is the largest resident set of the process or any child of it. On
	// Linux it starts from that of this process, so it is an upper bound.
	peakMB float64
}

// race runs the contenders in turns, so that a drift in the machine's speed
// hits them alike, and reports the figures of each. The first is janitor: each
// other's time is also given as a multiple of its time.
func race(b *testing.B, rounds int, contenders ...contender) []figures {
	b.Helper()
	times := make([][]time.Duration, len(contenders))
	results := make([]figures, len(contenders))
	shrink()
	for round := range rounds {
		for turn := range contenders {
			i := (turn + round) % len(contenders)
			took, peakMB := contenders[i].run(b)
			times[i], results[i].peakMB = append(times[i], took), max(results[i].peakMB, peakMB)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		slices.Sort(times[i])
		results[i].time = times[i][rounds/2]
		b.ReportMetric(results[i].time.Seconds()*1000, c.name+"-ms")
		if i > 0 {
			b.ReportMetric(float64(results[i].time)/float64(results[0].time), c.name+"/"+contenders[0].name)
		}
	}
	return results
}

func (c contender) run(b *testing.B) (took time.Duration, peakMB float64) {
	b.Helper()
	if c.prepare != nil {
		c.prepare()
		shrink()
	}
	// Files, because a pipe would have this process compete for the CPU.
	stdout, stderr := scratchFile(b), scratchFile(b)
	defer stdout.Close()
	defer stderr.Close()
	cmd := c.command()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	start := time.Now()
	err := cmd.Run()
	took = time.Since(start)
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != c.status {
		b.Fatalf("%s: %v, want exit status %d\n%.2000s", cmd, err, c.status, contentOf(b, stderr))
	}
	if c.check(contentOf(b, stdout)); b.Failed() {
		b.FailNow()
	}
	usage, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return took, float64(usage.Maxrss) / 1e6
	}
	return took, float64(usage.Maxrss) * 1024 / 1e6
}

// shrink keeps the memory of earlier work out of the peak that a child starts from on Linux.
func shrink() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

func scratchFile(b *testing.B) *os.File {
	f, err := os.CreateTemp("", "output")
	if err == nil {
		err = os.Remove(f.Name())
	}
	if err != nil {
		b.Fatal(err)
	}
	return f
}

func contentOf(b *testing.B, f *os.File) string {
	var text strings.Builder
	_, err := f.Seek(0, 0)
	if err == nil {
		_, err = f.WriteTo(&text)
	}
	if err != nil {
		b.Fatal(err)
	}
	return text.String()
}
