// Package reaper removes what dead agent runs have left behind, and can bring
// it back. Of the public packages it imports only report.
package reaper

import (
	"context"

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
}

func (o Options) open(ctx context.Context) (*kind.Env, error) {
	return sweep.Open(ctx, sweep.Options{
		Dirs: o.Dirs, AllRepos: o.AllRepos, ConfigFile: o.ConfigFile, Warn: o.Warn, Progress: o.Progress,
	})
}

// Plan is the items that are dead now. A dry run is a plan that is not applied.
type Plan struct{ plan *sweep.Plan }

// NewPlan scans the named kinds and changes nothing. With no kind named, it
// takes markers, refs, diffs and cursors, and those that the config enables.
func NewPlan(ctx context.Context, opts Options, kindNames ...string) (*Plan, error) {
	env, err := opts.open(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := sweep.ScanToReap(ctx, env, kindNames)
	if err != nil {
		return nil, err
	}
	return &Plan{plan}, nil
}

// Report says what [Plan.Apply] would reap, and what it would keep.
func (p *Plan) Report() *report.Report { return p.plan.DryRun() }

// ApplyOptions say how to reap.
type ApplyOptions struct {
	// NoTrash deletes for good, and so needs no room on the disk.
	NoTrash bool
}

// Apply reaps. It judges each item again under the sweep lock, so it never
// removes more than the plan, or anything that has come to life since. Items
// that could not be reaped are in the report; the only error is a plan that
// has been applied before.
func (p *Plan) Apply(ctx context.Context, opts ApplyOptions) (*report.Report, error) {
	return p.plan.Apply(ctx, sweep.ApplyOptions{NoTrash: opts.NoTrash})
}
