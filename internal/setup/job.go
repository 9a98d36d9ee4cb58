package setup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/schedule/service"
)

const jobTitle = "Schedule"

// planJob leaves any job that is there, however it was installed.
func planJob(ctx context.Context, opts Options) *Step {
	step := &Step{Title: jobTitle}
	status, err := service.Inspect(ctx, opts.User, "", opts.Config.Watch.Settle.Duration)
	if err == nil && !status.Installed {
		err = step.addJob(ctx, opts)
	}
	if err != nil {
		step.Err = fmt.Errorf("no job can be installed: %w", err)
	}
	if what := service.Describe(status.With, status.Watch, status.Schedule); status.Unit != "" {
		step.row(Keep, what, "the packaged "+status.Unit)
	} else if status.Installed {
		step.row(Keep, what, "")
	}
	for _, problem := range status.Problems {
		step.row(Note, problem+". To mend it: "+status.Mend(), "")
	}
	return step
}

func (s *Step) addJob(ctx context.Context, opts Options) error {
	spec, err := opts.Job()
	if err != nil {
		return err
	}
	manager, err := service.Pick(ctx, opts.User, "", false)
	if err != nil {
		return err
	}
	files, err := manager.Render(spec)
	if err != nil {
		return err
	}
	s.row(Add, service.Describe(manager.Name, false, spec.Schedule.String()), "")
	if manager.Name == "systemd" {
		s.row(Note, "to have it run while you are logged out: loginctl enable-linger", "")
	}
	s.apply = func(ctx context.Context, r *record) error {
		if err := r.willWrite(files[0].Path); err != nil {
			return err
		}
		changed, err := service.Install(ctx, r.user, manager, spec)
		if state, _ := job.Load(r.user); changed && state.Job != nil {
			r.Job = state.Job.Clock.Wall
		}
		return errors.Join(err, r.save())
	}
	return nil
}

func planJobRemoval(r *record) *Step {
	if r.Job.IsZero() {
		return nil
	}
	step := &Step{Title: jobTitle}
	state, err := job.Load(r.user)
	if step.Err = err; err != nil {
		return step
	}
	if j := state.Job; r.owns(j) {
		step.row(Remove, service.Describe(j.With, j.Watch, j.Schedule), "")
	} else if j != nil {
		step.row(Keep, service.Describe(j.With, j.Watch, j.Schedule), "you have installed it since")
	}
	step.apply = func(ctx context.Context, r *record) error {
		state, err := job.Load(r.user)
		if r.owns(state.Job) {
			_, err = service.Remove(ctx, r.user, state.Job.With)
		}
		if err == nil {
			r.Job = time.Time{}
		}
		return err
	}
	return step
}

func (r *record) owns(j *job.Job) bool { return j != nil && j.Clock.Wall.Equal(r.Job) }
