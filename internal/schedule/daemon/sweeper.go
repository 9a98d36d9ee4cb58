// Package daemon sweeps with no one present: once for a timer, or for as long
// as the watcher runs. It may import sweep and everything below that.
package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/notice"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Options say what to sweep, and when.
type Options struct {
	// Dirs each lie in a repository. With none, every known repository is swept.
	Dirs       []string
	AllRepos   bool
	ConfigFile string
	// Schedule and Metrics override the settings, unless they are empty.
	Schedule, Metrics string
	DryRun            bool
}

// Settings is the user's config under the options.
type Settings struct {
	Config   *config.Config
	Schedule cronspec.Spec
	// Metrics is an absolute path, or empty.
	Metrics string
}

// Load reads the settings.
func (o Options) Load() (s Settings, err error) {
	if s.Config, err = sweep.LoadConfig(o.ConfigFile); err != nil {
		return s, err
	}
	if s.Schedule, err = cronspec.Parse(cmp.Or(o.Schedule, s.Config.Watch.Schedule)); err != nil {
		return s, fault.Usage("--schedule: %w", err)
	}
	if s.Metrics = s.Config.Watch.Metrics.Abs; o.Metrics != "" {
		s.Metrics, err = filepath.Abs(o.Metrics)
	}
	return s, err
}

// LoadChecked is Load for when someone is there to mend a metrics file that
// has no place. Later that is only reported, and the sweeps go on.
func (o Options) LoadChecked() (Settings, error) {
	s, err := o.Load()
	if err != nil || s.Metrics == "" {
		return s, err
	}
	if info, err := fsx.Stat(s.Metrics); err == nil && info.IsDir() {
		return s, fault.Usage("the metrics file %s is a directory: name a file in it, such as janitor.prom", s.Metrics)
	}
	if info, err := fsx.Stat(filepath.Dir(s.Metrics)); err != nil || !info.IsDir() {
		return s, fault.Usage("there is no directory %s for the metrics file: create it first", filepath.Dir(s.Metrics))
	}
	return s, nil
}

func (o Options) everyRepo() bool { return o.AllRepos || len(o.Dirs) == 0 }

// sweeper is what the timer's job and the watcher share.
type sweeper struct {
	Options
	settings Settings
	// unswept is the last audit of the kinds that are not reaped, for the metrics.
	unswept report.Report
	// notices is those of the last audit. A sweep without one has not tried to clear a disk.
	notices []report.Notice
}

func (s *sweeper) open(ctx context.Context, warn func(string)) (*kind.Env, error) {
	return sweep.Open(ctx, sweep.Options{Dirs: s.Dirs, AllRepos: s.everyRepo(), Config: s.settings.Config, Warn: warn})
}

func scan(ctx context.Context, env *kind.Env) *sweep.Plan {
	plan, _ := sweep.Prepare(ctx, env, sweep.Ask{}) // Only a name can be wrong.
	return plan
}

// apply also makes room where that is called for, if it may take the time.
func (s *sweeper) apply(ctx context.Context, plan *sweep.Plan, makeRoom bool) (*report.Report, error) {
	if s.DryRun {
		return plan.DryRun(), nil
	}
	r, err := plan.Apply(ctx, sweep.ApplyOptions{})
	if err != nil {
		return nil, err
	}
	if !makeRoom {
		r.Disks = plan.Disks()
	} else if r, err = plan.KeepFree(ctx, r); err != nil {
		r.Errors = append(r.Errors, report.Error{Kind: "disk", Message: err.Error()})
	}
	return r, nil
}

// publish says what needs a person, writes the metrics if they are wanted, and adds a failure of that
// to the errors of r. The kinds that are not reaped are the slow ones, so they are looked at again only with audit.
func (s *sweeper) publish(ctx context.Context, env *kind.Env, swept *sweep.Plan, r *report.Report, audit bool) {
	if audit {
		rest := env.Kinds.Where(func(k *kind.Kind) bool {
			return !k.OfTheJob && !k.EnabledBy(env.Config) && (s.settings.Metrics != "" || k.HasActivity)
		})
		fresh := env.Fresh()
		fresh.Broken = nil // The sweep has counted them.
		unswept := sweep.Scan(ctx, fresh, rest)
		s.unswept = *unswept.Audit(false)
		s.notices = append(notice.FullDisks(r.Disks), ofOrphans(ctx, env, swept, unswept)...)
	}
	if ctx.Err() != nil {
		return // The errors of an interrupted sweep say nothing about the machine.
	}
	r.Notices = append([]report.Notice{}, s.notices...)
	s.speak(ctx, env, r.Notices)
	if s.settings.Metrics == "" {
		return
	}
	all := *r
	all.Add(&s.unswept)
	err := fsx.Output(s.settings.Metrics, func(w io.Writer) error { return all.Write(w, report.Options{Format: report.Prometheus}) })
	if err != nil {
		r.Errors = append(r.Errors, report.Error{Kind: "metrics", Message: fmt.Sprintf("cannot write the metrics: %v", err)})
	}
}
