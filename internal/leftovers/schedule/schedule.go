// Package schedule is the kind of the scheduled job, which is only audited.
// It imports only kind, job and report.
package schedule

import (
	"context"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/report"
)

// Kind is the scheduled job.
var Kind = &kind.Kind{Name: "schedule", Doc: "the scheduled job, if it has stopped running", ScanMachine: scan, OfTheJob: true}

func scan(_ context.Context, env *kind.Env) ([]kind.Item, error) {
	state, err := job.Load(env.User)
	if state.Job == nil {
		return nil, err
	}
	reason, err := state.Overdue(clock.Now(), env.Config.Watch.Settle.Duration)
	if reason == "" {
		return nil, err
	}
	return []kind.Item{{
		Rule: "overdue-job", Target: job.Path(env.User), Details: map[string]string{"with": state.Job.With},
		Judgement: kind.Judgement{Reason: reason, Severity: report.High, Effort: report.Small, Fix: kind.Advice("", "janitor", "schedule", "status")},
	}}, nil
}
