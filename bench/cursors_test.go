package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/testenv"
)

// BenchmarkCursorAudit audits cursors that all get a finding, which takes the most
// memory. The time is linear if us/cursor does not grow with their number.
func BenchmarkCursorAudit(b *testing.B) {
	const limitMB = 160
	for _, state := range []string{"stale", "faulty"} {
		s, made := testenv.New(b), 0
		for _, count := range []int{10_000, 50_000, 100_000} {
			b.Run(fmt.Sprint(state, "/", count), func(b *testing.B) {
				for ; made < count; made++ {
					path := fmt.Sprintf("%s/egg-wait-cursor-issue-%d-reviewer_%d-%012x", s.Tmp, made/10, made%5, made)
					if err := os.WriteFile(path, fmt.Appendf(nil, "1714000000000-%d", made), 0o644); err != nil {
						b.Fatal(err)
					}
					if state == "stale" {
						s.Age(8*human.Day, path)
					}
				}
				// The report goes to a file and is counted by grep: on Linux a child's peak
				// memory starts from its parent's, so this process must stay small.
				out := s.Path("report.json")
				got := race(b, 3, contender{
					name:    "janitor",
					command: func() *exec.Cmd { return s.Command("janitor", "audit", "cursors", "--format", "json", "--output", out) },
					check: func(string) {
						if n := strings.TrimSpace(s.Run("grep", "-c", `"target"`, out).Stdout); n != fmt.Sprint(count) {
							b.Errorf("%s findings, want %d", n, count)
						}
					},
				})[0]
				b.ReportMetric(got.peakMB, "peak-MB")
				b.ReportMetric(float64(got.time.Microseconds())/float64(count), "us/cursor")
				if got.peakMB >= limitMB {
					b.Errorf("took %.0f MB, and the limit is %d", got.peakMB, limitMB)
				}
			})
		}
	}
}
