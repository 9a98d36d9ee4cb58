// Package reaper removes what dead agent runs have left behind, and can bring
// it back. Of the public packages it imports only report.
package reaper

import (
	"context"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

// Options say where to work. The zero value is the repository around the
// current directory if there is one, and the places that repositories share.
type Options struct {
	// Dirs each lie in a repository to work on.
	Dirs []string
	// AllRepos adds the repositories seen so far and those under the configured roots.
	AllRepos bool
	// ConfigFile replaces the user's config file.
	ConfigFile string
	// Warn, if set, gets messages for the user that are no part of the result.
	Warn func(message string)
	// Progress, if set, hears of slow work, and gets "" when that ends.
	Progress func(message string)

	// Force has [NewPlan] take its targets also if they are held for what they contain
	// or for want of proof, live only by the clock, or foreign only by their place
	// or name. It never takes what is in use, unknown, kept, or another user's.
	Force bool
	// Idle, unless it is 0, has [NewPlan] use it for the idle limits of worktrees, builds, branches and state.
	Idle time.Duration
}

func (o Options) open(ctx context.Context, targets []string) (*kind.Env, error) {
	return sweep.Open(ctx, sweep.Options{
		Dirs: o.Dirs, AllRepos: o.AllRepos, ConfigFile: o.ConfigFile, Warn: o.Warn, Progress: o.Progress, Targets: targets,
	})
}

// Plan is the items that are dead now. A dry run is a plan that is not applied.
type Plan struct{ plan *sweep.Plan }

// NewPlan scans and changes nothing. Each name is a kind, or one item: a finding's
// target or ID, or a run's key. A path finds its own repository. With no name, the
// plan takes markers, refs, diffs and cursors, and the kinds that the config enables.
func NewPlan(ctx context.Context, opts Options, names ...string) (*Plan, error) {
	env, err := opts.open(ctx, names)
	if err != nil {
		return nil, err
	}
	plan, err := sweep.Prepare(ctx, env, sweep.Ask{Names: names, Force: opts.Force, Idle: opts.Idle})
	if err != nil {
		return nil, err
	}
	return &Plan{plan}, nil
}

// Report says what [Plan.Apply] would reap, and what it would keep.
func (p *Plan) Report() *report.Report { return p.plan.DryRun() }

// Select returns a plan of only the findings that pick takes, so it never does
// more than p. A run's marker stays unless all that is dead of its run is taken.
func (p *Plan) Select(pick func(report.Finding) bool) *Plan { return &Plan{p.plan.Select(pick)} }

// Left returns the items that were named to [NewPlan] and would stay, or after [Plan.Apply] have stayed.
func (p *Plan) Left() []report.Finding { return p.plan.Left() }

// ApplyOptions say how to reap.
type ApplyOptions struct {
	// NoTrash deletes for good, and so needs no room on the disk.
	NoTrash bool
}

// Apply reaps. It judges each item again under the sweep lock, so it never
// removes more than the plan, or anything that has come to life since. Items
// that could not be reaped are in the report; the only errors are a plan that
// has been applied before, and NoTrash with Force.
func (p *Plan) Apply(ctx context.Context, opts ApplyOptions) (*report.Report, error) {
	return p.plan.Apply(ctx, sweep.ApplyOptions{NoTrash: opts.NoTrash})
}
