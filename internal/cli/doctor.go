package cli

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/doctor"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what janitor can and cannot see on this machine",
		Long: `Show what janitor can and cannot see on this machine, the versions of the programs
that it works with, and the state of its config, schedule and hooks. The output
has no path, name or setting of yours, so it is safe to paste into a bug report.
The exit status is 3 if janitor is blind to something that a verdict needs.`,
		Example: "  janitor doctor\n  janitor doctor --format json",
		Args:    cobra.NoArgs,
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), *format) }
	return cmd
}

type diagnosis struct {
	Version string         `json:"version"`
	System  string         `json:"system"`
	Blind   bool           `json:"blind"`
	Checks  []doctor.Check `json:"checks"`
}

func (a *app) doctor(ctx context.Context, format report.Format) error {
	d := diagnosis{Version: Version(), System: doctor.System(), Checks: slices.Concat(doctor.Sight(ctx), doctor.Programs(ctx), doctor.Engines(ctx), a.checkUpkeep(ctx))}
	d.Blind = slices.ContainsFunc(d.Checks, func(c doctor.Check) bool { return c.State == doctor.Blind })
	if format != report.JSON {
		a.printDiagnosis(d)
	} else if err := printJSON(a.stdout, d); err != nil {
		return err
	}
	if d.Blind {
		return fault.Silent(fault.StatusIncomplete)
	}
	return nil
}

func (a *app) printDiagnosis(d diagnosis) {
	a.say("janitor %s on %s", d.Version, d.System)
	for _, c := range d.Checks {
		a.say("%-5s  %-8s  %s", c.State, c.Name, c.Text)
		if c.WayOut != "" {
			a.say("%17s-> %s", "", c.WayOut)
		}
	}
	if runtime.GOOS == "darwin" {
		a.say("janitor's tests have never run on a Mac. Please send us this output, whatever it says.")
	}
}

// checkUpkeep quotes no error, as one may quote a file. The way out is a command that shows it.
func (a *app) checkUpkeep(ctx context.Context) []doctor.Check {
	config := doctor.Check{Name: "config", State: doctor.OK, Text: "is valid"}
	schedule := doctor.Check{Name: "schedule", State: doctor.Note, Text: "cannot tell", WayOut: "janitor schedule status"}
	settings, err := sweep.LoadConfig(a.configFile)
	if err != nil {
		config = doctor.Check{Name: "config", State: doctor.Note, Text: "has an error, so nothing is swept", WayOut: "to see its line: janitor status"}
	} else if user, err := store.OfUser(); err == nil {
		switch status, err := service.Inspect(ctx, user, "", settings.Watch.Settle.Duration); {
		case err != nil:
		case len(status.Problems) > 0:
			schedule.Text = "is installed with " + status.With + ", and does not work"
		case !status.Installed:
			schedule.Text, schedule.WayOut = "is not installed", "janitor setup"
		default:
			schedule.State = doctor.OK
			schedule.Text, schedule.WayOut = describeSchedule(status, nil)
		}
	}
	return []doctor.Check{config, schedule, checkHooks()}
}

func checkHooks() doctor.Check {
	sites, err := hook.Present()
	if err != nil {
		return doctor.Check{Name: "hooks", State: doctor.Note, Text: "cannot tell", WayOut: "janitor hook install"}
	}
	text, mend := describeHooks(sites, nil)
	if i := slices.IndexFunc(sites, func(site hook.Site) bool { return site.Check() != nil }); i >= 0 {
		return doctor.Check{Name: "hooks", State: doctor.Note, Text: text, WayOut: cmp.Or(mend, "janitor hook install --agent "+sites[i].Agent.Name)}
	}
	return doctor.Check{Name: "hooks", State: doctor.OK, Text: text}
}
