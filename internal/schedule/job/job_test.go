package job

import (
	"testing"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/testenv"
)

func TestOverdue(t *testing.T) {
	ran := clock.Reading{Wall: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), Boot: "first", Awake: time.Hour}
	for _, c := range []struct {
		name, schedule, boot string
		idle, uptime         time.Duration
		want                 bool
	}{
		{"one missed run", "@every 15m", "first", 40 * time.Minute, 100 * time.Minute, false},
		{"three missed runs", "@every 15m", "first", 50 * time.Minute, 110 * time.Minute, true},
		{"just woken", "@every 15m", "first", 3 * human.Day, 65 * time.Minute, false},
		{"woken long ago", "@every 15m", "first", 3 * human.Day, 2 * time.Hour, true},
		{"just booted", "@every 15m", "second", 3 * human.Day, time.Minute, false},
		{"booted long ago", "@every 15m", "second", 3 * human.Day, time.Hour, true},
		{"not due yet", "@weekly", "first", 6 * human.Day, 6 * human.Day, false},
		{"always off at that hour", "0 3 * * *", "second", 9 * human.Day, 5 * time.Hour, true},
		{"the clock was set back", "@every 15m", "first", -human.Day, 2 * time.Hour, false},
	} {
		s := State{Job: &Job{Schedule: c.schedule}, LastRun: ran.Wall, clock: ran}
		if reason, err := s.Overdue(clock.Reading{Wall: ran.Wall.Add(c.idle), Boot: c.boot, Awake: c.uptime}, 10*time.Minute); err != nil || (reason != "") != c.want {
			t.Errorf("%s: got %q, %v", c.name, reason, err)
		}
	}
}

func TestFormatsOpen(t *testing.T) {
	s := testenv.New(t)
	samples := s.In(".")
	samples.Dir = "."
	s.Age(time.Hour, s.Write(jobFile, samples.Read("testdata/formats/job-1.json")))
	s.Write(runFile, samples.Read("testdata/formats/job-run-1.json"))
	state, err := Load(store.Store{Dir: s.Root})
	s.Must(err)
	later := clock.Reading{Wall: time.Date(2026, 1, 1, 4, 0, 0, 0, time.UTC), Boot: "b", Awake: 2*time.Hour + time.Second}
	if j := state.Job; j.With != "systemd" || !j.Watch || j.Schedule != "@hourly" || state.Slept(later) != 2*time.Hour {
		t.Errorf("got %+v, which slept %s", j, state.Slept(later))
	}
}
