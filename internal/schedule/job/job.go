// Package job owns what the user's store says about the scheduled job: that
// one is installed, when it last ran, and so whether it is overdue.
// It imports only store, cronspec, clock and helpers.
package job

import (
	"errors"
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	formatVersion = 1
	// The mtime of each file is when the job was installed, and when it last ran.
	jobFile, runFile = "job.json", "job-run.json"
)

// Job is an installed job.
type Job struct {
	Version int `json:"version"`
	// With names the service manager.
	With string `json:"with"`
	// Watch says that the job is the watcher, and not a timer.
	Watch    bool   `json:"watch,omitempty"`
	Schedule string `json:"schedule"`
	Program  string `json:"program"`
	// Clock is as it read at the installation.
	Clock clock.Reading `json:"clock"`
}

// run is the last unattended sweep. A sweep by hand or before a review is not
// one, or it would hide a job that has stopped.
type run struct {
	Version int `json:"version"`
	// Schedule is the watcher's, which a reload may have changed.
	Schedule string        `json:"schedule,omitempty"`
	Clock    clock.Reading `json:"clock"`
}

// Path is the file that says that a job is installed.
func Path(user store.Store) string { return user.Path(jobFile) }

// Save notes that j has been installed now.
func Save(user store.Store, j Job) error {
	j.Version, j.Clock = formatVersion, clock.Now()
	return fsx.SaveJSON(Path(user), j)
}

// Forget notes that no job is installed.
func Forget(user store.Store) error {
	return errors.Join(fsx.Unlink(Path(user)), fsx.Unlink(user.Path(runFile)))
}

// Ran notes an unattended sweep. A watcher gives its schedule.
func Ran(user store.Store, schedule string) error {
	err := fsx.SaveJSON(user.Path(runFile), run{formatVersion, schedule, clock.Now()})
	if fsx.Full(err) {
		return fsx.Touch(user.Path(runFile))
	}
	return err
}

// State is all that is known of the job.
type State struct {
	// Job is nil if none is installed.
	Job *Job
	// Installed and LastRun are zero if that has not happened.
	Installed, LastRun time.Time
	// clock is the reading at the later of the two.
	clock clock.Reading
	// watched is the schedule of the watcher, if that ran last.
	watched string
}

// Load reads the state. With an error, it has what could be read.
func Load(user store.Store) (s State, err error) {
	var j Job
	if err = fsx.LoadJSON(Path(user), formatVersion, &j); err == nil {
		s = State{Job: &j, Installed: user.Stamped(jobFile), clock: j.Clock}
	} else if fsx.Missing(err) {
		err = nil
	} else {
		err = fmt.Errorf("cannot read the record of the scheduled job: %w. To start afresh: janitor schedule remove", err)
	}
	// The next run replaces a record that is damaged.
	var r run
	if fsx.LoadJSON(user.Path(runFile), formatVersion, &r) == nil {
		if s.LastRun = user.Stamped(runFile); !s.LastRun.Before(s.Installed) {
			if s.clock, s.watched = r.Clock, r.Schedule; j.Watch && r.Schedule != "" {
				j.Schedule = r.Schedule
			}
		}
	}
	return s, err
}

// Assuming returns the state with a job that has no record, and was enabled at this time.
func (s State) Assuming(j Job, enabled time.Time) State {
	if j.Watch {
		j.Schedule = s.watched
	}
	if s.LastRun.Before(enabled) {
		s.clock = clock.Reading{Wall: enabled} // As of another boot, only this one's time awake counts.
	}
	s.Job, s.Installed = &j, enabled
	return s
}

// Slept is how long the machine has been asleep or off since the job last ran.
func (s State) Slept(now clock.Reading) time.Duration { return now.SleptSince(s.clock) }

const (
	// slack allows for a timer's inaccuracy and a slow sweep.
	slack = 5 * time.Minute
	// ampleUptime is enough for any job to catch up in, however seldom it runs.
	ampleUptime = 4 * time.Hour
)

// Overdue says why the job counts as stopped, or "" if it does not: it has
// missed two runs, and the machine has been awake for long enough to run it.
func (s State) Overdue(now clock.Reading, settle time.Duration) (string, error) {
	if s.Job == nil {
		return "", nil
	}
	spec, err := cronspec.Parse(s.Job.Schedule)
	if err != nil {
		return "", fmt.Errorf("the record of the scheduled job is damaged: %w. To mend it: janitor schedule install", err)
	}
	last, what := s.LastRun, "last ran"
	if last.Before(s.Installed) {
		last, what = s.Installed, "has not run since it was installed"
	}
	allowed, idle := spec.Next(spec.Next(last)).Sub(last)+settle+slack, now.Wall.Sub(last)
	if idle <= allowed || idle-s.Slept(now) <= min(allowed, ampleUptime) {
		return "", nil
	}
	return fmt.Sprintf("the scheduled job is overdue: it %s %s ago, and its schedule is %q", what, human.Duration(idle), spec), nil
}
