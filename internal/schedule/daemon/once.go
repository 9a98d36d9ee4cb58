package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

func (s Settings) grace(slept time.Duration) time.Duration {
	return clock.Grace(slept, s.Config.Watch.Settle.Duration)
}

// Once is the timer's job: one sweep, after a wait if the machine has slept
// since the last. If an earlier run is still at work, the report is empty.
func Once(ctx context.Context, opts Options, progress func(string)) (_ *report.Report, err error) {
	s := sweeper{Options: opts}
	if s.settings, err = opts.Load(); err != nil {
		return nil, err
	}
	user, err := store.OfUser()
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	lock, err := lockIn(ctx, user, "job.lock", 0)
	if errors.Is(err, fsx.ErrBusy) {
		return &report.Report{}, nil
	}
	// Any other failure is no reason to stop: sweeps have a lock of their own.
	defer lock.Release()

	state, _ := job.Load(user) // The audit reports a damaged record.
	now := clock.Now()
	for wait := s.settings.grace(state.Slept(now)); wait > 0; {
		progress("the machine has slept: giving live runs " + human.Duration(wait) + " to beat")
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(wait):
		}
		before := now
		now = clock.Now()
		wait = s.settings.grace(now.SleptSince(before))
	}

	env, err := s.open(ctx, nil) // A warning would be the same mail every time.
	if err != nil {
		return nil, err
	}
	plan := scan(ctx, env)
	r, err := s.apply(ctx, plan, true)
	if err != nil {
		return nil, err
	}
	s.publish(ctx, env, plan, r, true)
	if err := job.Ran(user, ""); err != nil {
		r.Errors = append(r.Errors, report.Error{Kind: "schedule", Message: fmt.Sprintf("cannot record that the job ran: %v", err)})
	}
	return r, nil
}

func lockIn(ctx context.Context, user store.Store, name string, patience time.Duration) (*fsx.Lock, error) {
	if err := user.Ensure(); err != nil {
		return nil, err
	}
	return fsx.Acquire(ctx, user.Path(name), patience)
}
