package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/schedule/daemon"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/git"
)

func (a *app) scheduleInstallCommand() *cobra.Command {
	var (
		opts             daemon.Options
		watch, printOnly bool
	)
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install the job, or bring it up to date",
		Long: `Install a job that sweeps every known repository, or those given with -C.
It sees the same git, tmux, temp dirs and config as this shell.`,
		Example: `  janitor schedule install
  janitor schedule install --watch
  janitor schedule install --with cron --schedule @hourly --print`,
		Args: cobra.NoArgs,
	}
	with := managerFlag(cmd, "use this `MANAGER`, and not the best one here")
	scheduleFlag(cmd, &opts)
	metricsFlag(cmd, &opts)
	cmd.Flags().BoolVar(&watch, "watch", false, "install the watcher as a service, in place of a timer")
	cmd.Flags().BoolVar(&printOnly, "print", false, "show the files, and install nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if err := a.fillUnattended(cmd, &opts); err != nil {
			return err
		}
		settings, err := opts.LoadChecked()
		if err != nil {
			return err
		}
		// This also makes the repository at hand a known one.
		env, err := sweep.Open(ctx, sweep.Options{Dirs: a.dirs, Config: settings.Config, Warn: a.warn})
		if err != nil {
			return err
		}
		if err := errors.Join(append(env.Broken, git.Check(ctx))...); err != nil {
			return err
		}
		spec, err := jobSpec(opts, settings, env, watch)
		if err != nil {
			return err
		}
		manager, err := service.Pick(ctx, env.User, *with, watch)
		if err != nil {
			return err
		}
		if printOnly {
			return a.printJob(manager, spec)
		}
		changed, err := service.Install(ctx, env.User, manager, spec)
		if err != nil {
			return err
		}
		if what := service.Describe(manager.Name, watch, spec.Schedule.String()); !changed {
			a.say("Already installed: %s.", what)
		} else if a.say("Installed: %s.", what); manager.Name == "systemd" {
			a.say("To have it run while you are logged out: loginctl enable-linger")
		}
		return nil
	}
	return cmd
}

func jobSpec(opts daemon.Options, settings daemon.Settings, env *kind.Env, watch bool) (spec service.Spec, err error) {
	spec = service.Spec{Args: []string{"schedule", "run"}, Schedule: settings.Schedule, Watch: watch}
	if watch {
		if spec.Args = []string{"watch"}; opts.Schedule != "" {
			spec.Args = append(spec.Args, "--schedule", settings.Schedule.String())
		}
	}
	if named := cmp.Or(opts.ConfigFile, os.Getenv("JANITOR_CONFIG")); named != "" {
		spec.Args = append(spec.Args, "--config", cmp.Or(settings.Config.File, named))
	}
	if opts.Metrics != "" {
		spec.Args = append(spec.Args, "--metrics", settings.Metrics)
	}
	if len(opts.Dirs) > 0 {
		for _, repo := range env.Repos {
			spec.Args = append(spec.Args, "-C", git.MainDir(repo.Git.CommonDir)) // A linked worktree may not last.
		}
		if opts.AllRepos {
			spec.Args = append(spec.Args, "--all-repos")
		}
	}
	if spec.Program, err = service.Program(); err == nil {
		spec.Env, err = service.Environment(settings.Config)
	}
	return spec, err
}

// printJob names the files only if there are several, so that a single one can be redirected.
func (a *app) printJob(manager service.Manager, spec service.Spec) error {
	files, err := manager.Render(spec)
	for i, f := range files {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		if len(files) > 1 {
			a.say("# %s", f.Path)
		}
		fmt.Fprint(a.stdout, f.Content)
	}
	return err
}
