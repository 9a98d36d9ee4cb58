package bench

import (
	"fmt"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// newMachine is a home with repositories of ten clean, idle worktrees, each of 6,000 files.
func newMachine(b *testing.B, repos int) *testenv.Sandbox {
	s := testenv.New(b)
	for i := range repos {
		groveIn(s.Repo(fmt.Sprint(s.Home, "/src/app", i)), 10, 200, 5800).plant()
	}
	return s
}

func status(s *testenv.Sandbox, name string, repos int) contender {
	return janitor(s, name, fmt.Sprintf("can go now (%d)", 20*repos), "status")
}

// Forty worktrees with 240,000 files. janitor also has to find them, and judges them.
func BenchmarkStatus(b *testing.B) {
	need(b, "gdu")
	s := newMachine(b, 4)
	results := race(b, 15, status(s, "janitor", 4), rival(s, "du", "du", "-s", s.Home), rival(s, "gdu", "gdu", "--non-interactive", "--no-progress", "--summarize", s.Home))
	b.ReportMetric(results[0].peakMB, "janitor-MB")
}

func BenchmarkGrowthStatus(b *testing.B) {
	growth(b, 5, 20, func(name string, size int) contender { return status(newMachine(b, size), name, size) })
}
