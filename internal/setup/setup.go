// Package setup plans and makes the changes that keep a machine clean: settings,
// the scheduled job and agents' hooks. It keeps a record of them, by which it
// takes them out again. Only cli imports it.
package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Options are what a plan starts from.
type Options struct {
	User store.Store
	// ConfigFile is the one on the command line, if any, and Config is what was loaded.
	ConfigFile string
	Config     *config.Config
	// Job returns the job to install.
	Job func() (service.Spec, error)
}

// Action is what a row of a plan does.
type Action string

// The actions.
const (
	Add    Action = "add"
	Remove Action = "remove"
	Keep   Action = "keep"
	Note   Action = "note"
)

// Row is one line of a plan.
type Row struct {
	Action Action
	// What is the thing itself, and Why, which may be empty, explains it.
	What, Why string
}

// Step is the part of a plan that is about one thing.
type Step struct {
	Title string
	Rows  []Row
	// Err says why the step, or some of it, cannot be done. It stops no other.
	Err error
	// Afterwards is what the user must know once the plan has been applied.
	Afterwards []string

	// apply reads again what it changes, which may have been edited since the plan. It may be nil.
	apply func(context.Context, *record) error
}

func (s *Step) row(action Action, what, why string) { s.Rows = append(s.Rows, Row{action, what, why}) }

// Plan is what is to be done. Making one changes nothing.
type Plan struct {
	Steps []*Step

	user store.Store
	// settings is the step of the config, and ending is what the user may add to it.
	settings *additions
	ending   []setting
}

// NewPlan plans to add what is missing.
func NewPlan(ctx context.Context, opts Options) (*Plan, error) {
	if _, err := loadRecord(opts.User); err != nil {
		return nil, err
	}
	p := &Plan{user: opts.User}
	settings, err := p.planSettings(ctx, opts)
	if err != nil {
		return nil, err
	}
	p.Steps = []*Step{settings, planJob(ctx, opts), planHooks()}
	return p, ctx.Err()
}

// NewRemoval plans to take out what earlier plans have added, and the user has not changed.
func NewRemoval(user store.Store) (*Plan, error) {
	r, err := loadRecord(user)
	if err != nil {
		return nil, err
	}
	// The job goes first, so that it never runs on half of the settings.
	steps := slices.Concat([]*Step{planJobRemoval(r)}, planSettingsRemoval(r), []*Step{planHooksRemoval(r)})
	return &Plan{user: user, Steps: slices.DeleteFunc(steps, func(s *Step) bool { return s == nil })}, nil
}

// Changes reports whether the plan adds or removes anything.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool {
		return slices.ContainsFunc(s.Rows, func(r Row) bool { return r.Action == Add || r.Action == Remove })
	})
}

// Err says what cannot be done.
func (p *Plan) Err() (err error) {
	for _, s := range p.Steps {
		err = errors.Join(err, s.Err)
	}
	return err
}

const lockPatience = 10 * time.Second

// Apply does all that can be done. After an error, a new plan takes up the rest.
func (p *Plan) Apply(ctx context.Context) error {
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return s.apply == nil })
	if len(steps) == 0 {
		return p.Err()
	}
	if err := p.user.Ensure(); err != nil {
		return err
	}
	lock, err := fsx.Acquire(ctx, p.user.Path("setup.lock"), lockPatience)
	if err != nil {
		return fmt.Errorf("%w: try again when the other setup has ended", err)
	}
	defer lock.Release()
	r, err := loadRecord(p.user)
	if err != nil {
		return err
	}
	for _, s := range steps {
		if ctx.Err() == nil {
			err = errors.Join(err, s.apply(ctx, r))
		}
	}
	return errors.Join(p.Err(), err, ctx.Err(), r.tidy())
}
