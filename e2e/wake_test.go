package e2e

import (
	"regexp"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// shiftWake moves a stored time back. To the clocks, moving "wall" is a sleep of that length.
func shiftWake(s *testenv.Sandbox, field string, by time.Duration) {
	s.T.Helper()
	file := s.Home + "/.local/state/janitor/wake.json"
	text := s.Read(file)
	stored := regexp.MustCompile(`"` + field + `":"([^"]+)"`).FindStringSubmatchIndex(text)
	then, err := time.Parse(time.RFC3339Nano, text[stored[2]:stored[3]])
	s.Must(err)
	s.Write(file, text[:stored[2]]+then.Add(-by).Format(time.RFC3339Nano)+text[stored[3]:])
}

func TestRunsGetTimeToBeatAfterASleep(t *testing.T) {
	p := newProject(t)
	owner := p.Sleeper()
	beating, silent, owned := begin(p.Sandbox), begin(p.Sandbox), begin(p.Sandbox, "--owner-pid", owner.PID())
	stale := p.ShellRun("9-Stale0", 2*old)
	owner.KillGroup()
	p.Age(old, beating.Marker, silent.Marker, owned.Marker)
	shiftWake(p.Sandbox, "wall", old)

	begin(p.Sandbox)
	p.Whole(beating, silent)
	p.Reaped(stale, owned)
	p.Janitor("explain", silent.Marker).Exits(0).Prints("the machine has slept")
	p.Janitor("run", "touch", beating.Key).Exits(0)

	shiftWake(p.Sandbox, "until", time.Hour)
	p.Report(0, "reap").Did(report.Reaped, silent.Targets()...)
	p.Whole(beating)
}
