package service

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/clock"
)

// Status is how the job is doing.
type Status struct {
	Installed bool   `json:"installed"`
	With      string `json:"with,omitempty"`
	// Unit is set if the job is a packaged unit, which janitor did not install.
	Unit  string `json:"unit,omitempty"`
	Watch bool   `json:"watch"`
	// Schedule is empty if it cannot be told.
	Schedule string    `json:"schedule,omitempty"`
	LastRun  time.Time `json:"last_run,omitzero"`
	Overdue  bool      `json:"overdue"`
	// Problems is empty if the job can be relied on.
	Problems []string `json:"problems"`
	Logs     string   `json:"logs,omitempty"`
}

// Mend is the command that sets the job going again.
func (s Status) Mend() string {
	if s.Unit != "" {
		return "systemctl --user enable --now " + s.Unit
	}
	return "janitor schedule install"
}

// Describe says what a job is. The schedule may be empty.
func Describe(manager string, watch bool, schedule string) string {
	what := "a sweep with " + manager
	if watch {
		what = "the watcher with " + manager
	}
	if schedule == "" {
		return what
	}
	return what + `, on the schedule "` + schedule + `"`
}

// checkPatience bounds the questions to a manager: someone is waiting for the answer.
const checkPatience = 5 * time.Second

// Inspect asks the records and the manager about the job. If name is set, a
// job of another manager does not count. With no job, it starts no process.
func Inspect(ctx context.Context, user store.Store, name string, settle time.Duration) (Status, error) {
	state, err := job.Load(user)
	s := Status{LastRun: state.LastRun, Problems: []string{}}
	counts := func(manager string) bool { return name == "" || name == manager }
	if err != nil {
		return s, err
	}
	if state.Job == nil || !counts(state.Job.With) {
		unit, ok := Packaged()
		if !ok || !counts(unit.job.With) {
			return s, nil
		}
		state, s.Unit = state.Assuming(unit.job, unit.enabled), unit.Name
	}
	j := state.Job
	m, known := named(j.With)
	if !known {
		return s, fmt.Errorf("%s names the unknown manager %q. To start afresh: janitor schedule remove", job.Path(user), j.With)
	}
	s.Installed, s.With, s.Watch, s.Schedule, s.Logs = true, j.With, j.Watch, j.Schedule, m.Logs
	if s.Unit == "" || j.Schedule != "" {
		var overdue string
		if overdue, err = state.Overdue(clock.Now(), settle); overdue != "" {
			s.Overdue, s.Problems = true, append(s.Problems, overdue)
		}
	}
	if _, err := exec.LookPath(j.Program); err != nil && s.Unit == "" {
		s.Problems = append(s.Problems, "its program "+j.Program+" is gone")
	}
	s.Problems = append(s.Problems, m.problems(ctx, j.Watch)...)
	return s, err
}

func (m Manager) problems(ctx context.Context, watch bool) []string {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	switch err := m.check(ctx, watch); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return []string{m.Name + " did not answer in time"}
	default:
		return []string{err.Error()}
	}
}
