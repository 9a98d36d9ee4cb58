package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/schedule/daemon"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) scheduleCommand() *cobra.Command {
	return group(&cobra.Command{Use: "schedule", Short: "Have systemd, cron or launchd sweep for you", Example: "  janitor schedule install"},
		a.scheduleInstallCommand(), a.scheduleStatusCommand(), a.scheduleRemoveCommand(), a.scheduleRunCommand())
}

func managerFlag(cmd *cobra.Command, usage string) *string {
	var name string
	choiceFlag(cmd, &name, "with", usage, "systemd", "cron", "launchd")
	return &name
}

func (a *app) scheduleStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Say whether the job is installed and running",
		Long:    "Say whether the job is installed and running. The exit status is 1 if it is not.",
		Example: "  janitor schedule status\n  janitor schedule status --format json",
		Args:    cobra.NoArgs,
	}
	with, format := managerFlag(cmd, "count only a job of this `MANAGER`"), listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := sweep.LoadConfig(a.configFile)
		if err != nil {
			return err
		}
		user, err := store.OfUser()
		if err != nil {
			return err
		}
		status, err := service.Inspect(cmd.Context(), user, *with, settings.Watch.Settle.Duration)
		if err != nil {
			return err
		}
		if *format == report.JSON {
			err = printJSON(a.stdout, status)
		} else {
			a.printJobStatus(status)
		}
		if err == nil && (!status.Installed || len(status.Problems) > 0) {
			return fault.Silent(fault.StatusNegative)
		}
		return err
	}
	return cmd
}

func (a *app) printJobStatus(s service.Status) {
	ran := "It has not run yet."
	if !s.LastRun.IsZero() {
		ran = "It last ran " + human.Duration(time.Since(s.LastRun)) + " ago."
	}
	switch {
	case s.Unit != "":
		a.say("Installed: %s, as the packaged %s. %s", service.Describe(s.With, s.Watch, s.Schedule), s.Unit, ran)
	case s.Installed:
		a.say("Installed: %s. %s", service.Describe(s.With, s.Watch, s.Schedule), ran)
	case s.LastRun.IsZero():
		a.say("Not installed. Next: janitor schedule install")
	default:
		a.say("Not installed by janitor schedule install, but a watcher or another job swept %s ago.", human.Duration(time.Since(s.LastRun)))
	}
	for _, problem := range s.Problems {
		a.say("Problem: %s", problem)
	}
	if len(s.Problems) > 0 {
		a.say("Its output: %s. To mend it: %s", s.Logs, s.Mend())
	}
}

func (a *app) scheduleRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove", Short: "Stop and remove the job", Example: "  janitor schedule remove", Args: cobra.NoArgs}
	with := managerFlag(cmd, "remove it only from this `MANAGER`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		user, err := store.OfUser()
		if err != nil {
			return err
		}
		from, err := service.Remove(cmd.Context(), user, *with)
		if err != nil {
			return err
		}
		if len(from) == 0 {
			a.say("No job was installed.")
		} else {
			a.say("Removed the job from %s.", strings.Join(from, " and "))
		}
		if unit, ok := service.Packaged(); ok && (*with == "" || *with == "systemd") {
			a.say("The packaged %s stays enabled. To stop it: %s", unit.Name, unit.Disable())
		}
		return nil
	}
	return cmd
}

func (a *app) scheduleRunCommand() *cobra.Command {
	var opts daemon.Options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Sweep once, as the job does",
		Long: `Sweep once, as the job does: every known repository, or those given with -C.
It prints only errors. If the machine has slept since the last run, it first
waits for up to watch.settle, so that live runs can beat.`,
		Example: "  janitor schedule run --metrics /var/lib/prometheus/node-exporter/janitor.prom",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.fillUnattended(cmd, &opts); err != nil {
				return err
			}
			r, err := daemon.Once(cmd.Context(), opts, a.progress)
			if err != nil {
				return err
			}
			for _, e := range r.Errors {
				a.warn(e.Kind + ": " + e.Message)
			}
			if r.Incomplete() {
				return fault.Silent(fault.StatusIncomplete)
			}
			return nil
		},
	}
	metricsFlag(cmd, &opts)
	return cmd
}
