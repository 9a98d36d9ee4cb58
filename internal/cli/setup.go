package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/schedule/daemon"
	"github.com/janitor/janitor/internal/schedule/service"
	"github.com/janitor/janitor/internal/setup"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

type setupOptions struct{ yes, printOnly, remove bool }

func (a *app) setupCommand() *cobra.Command {
	var opts setupOptions
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Keep this machine clean: settings, schedule and hooks in one step",
		Long: `Show a plan and ask, then add to the config where to look, what to reap and a
budget for the trash, and install the schedule and the hooks of the agents that
are here. All that you have set stays, and a second run changes nothing.

Whether sweeps may end processes and tmux sessions is a question of its own,
which --yes does not answer.`,
		Example: "  janitor setup\n  janitor setup --print\n  janitor setup --remove",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.setup(cmd.Context(), opts) },
	}
	cmd.Flags().BoolVarP(&opts.yes, "yes", "y", false, "follow the plan without asking")
	cmd.Flags().BoolVar(&opts.printOnly, "print", false, "show the plan, and change nothing")
	cmd.Flags().BoolVar(&opts.remove, "remove", false, "take out what setup has put in")
	return cmd
}

func (a *app) setup(ctx context.Context, opts setupOptions) error {
	switch {
	case len(a.dirs) > 0:
		return fault.Usage("setup is for the whole machine: leave out -C, and name directories in the setting roots")
	case !opts.yes && !opts.printOnly && !a.interactive():
		return fault.Usage("setup asks first, and there is no terminal: pass --print to see the plan, or --yes to follow it")
	}
	plan, err := a.planSetup(ctx, opts.remove)
	if a.progress(""); err != nil {
		return err
	}
	a.printPlan(plan)
	if opts.printOnly {
		if err := plan.Err(); err != nil {
			return fault.WithStatus(fault.StatusIncomplete, err)
		}
		return nil
	}
	if !opts.yes {
		if err := a.askAboutSetup(ctx, plan); err != nil {
			return err
		}
	}
	err = plan.Apply(ctx)
	for _, step := range plan.Steps {
		for _, line := range step.Afterwards {
			a.sayWrapped("", line)
		}
	}
	if err != nil {
		return fault.WithStatus(fault.StatusIncomplete, fmt.Errorf("%w\nWhat could be done is done, and another run takes up the rest", err))
	}
	a.printSetupResult(plan, opts)
	return nil
}

func (a *app) planSetup(ctx context.Context, remove bool) (*setup.Plan, error) {
	user, err := store.OfUser()
	if err != nil {
		return nil, fault.Usage("%w", err)
	}
	if remove {
		return setup.NewRemoval(user)
	}
	unattended := daemon.Options{ConfigFile: a.configFile}
	settings, err := unattended.LoadChecked()
	if err != nil {
		return nil, err
	}
	a.progress("looking for repositories")
	return setup.NewPlan(ctx, setup.Options{User: user, ConfigFile: a.configFile, Config: settings.Config, Job: func() (service.Spec, error) {
		spec, err := jobSpec(unattended, settings, nil, false)
		return spec, cmp.Or(err, git.Check(ctx))
	}})
}

func (a *app) askAboutSetup(ctx context.Context, plan *setup.Plan) error {
	if plan.Changes() {
		if yes, err := a.confirm(ctx, "Make these changes?"); err != nil {
			return err
		} else if !yes {
			return fault.Negative("nothing was changed")
		}
	}
	if len(plan.Ending()) == 0 {
		return nil
	}
	a.sayWrapped("", "Sweeps can also end what dead agents have left running ("+strings.Join(plan.Ending(), ", ")+"). That cannot be undone.")
	yes, err := a.confirm(ctx, "End it unattended?")
	if yes {
		plan.AllowEnding()
	}
	return err
}

func (a *app) printSetupResult(plan *setup.Plan, opts setupOptions) {
	switch {
	case opts.remove && plan.Changes():
		a.say("Removed. What is in the trash stays there.")
	case opts.remove:
		a.say("Nothing of setup's is left to remove.")
	case plan.Changes():
		a.say("Set up. To take it all out: janitor setup --remove")
	default:
		a.say("Already set up: nothing was changed.")
	}
	if keys := plan.Ending(); len(keys) > 0 && opts.yes {
		a.sayWrapped("", "Still off, as ending what runs cannot be undone: "+strings.Join(keys, ", ")+". To be asked, run janitor setup on a terminal.")
	}
}

func (a *app) printPlan(plan *setup.Plan) {
	const whatWidth = 24 // That of the longest setting.
	for _, step := range plan.Steps {
		rows := step.Rows
		if step.Err != nil {
			rows = append(slices.Clip(rows), setup.Row{Action: "cannot", What: strings.ReplaceAll(step.Err.Error(), "\n", "; ")})
		}
		if len(rows) == 0 {
			continue
		}
		width := 0
		for _, row := range rows {
			width = max(width, len(row.Action))
		}
		a.sayWrapped("", step.Title)
		for _, row := range rows {
			label := fmt.Sprintf("  %-*s ", width, row.Action)
			if row.Why != "" && len(row.What) < whatWidth {
				a.sayWrapped(label+runewidth.FillRight(human.Escape(row.What), whatWidth+1), row.Why)
			} else if a.sayWrapped(label, row.What); row.Why != "" {
				a.sayWrapped(strings.Repeat(" ", len(label)+2), row.Why)
			}
		}
		fmt.Fprintln(a.stdout)
	}
}

// sayWrapped prints text after a label, and breaks it between words where the terminal ends.
func (a *app) sayWrapped(label, text string) {
	home, _ := fsx.Home() // Without one, nothing is shortened.
	width, indent := a.tableWidth(), strings.Repeat(" ", runewidth.StringWidth(label))
	words := strings.Split(human.Show(text, home), " ")
	line := label + words[0]
	for _, word := range words[1:] {
		if width > 0 && runewidth.StringWidth(line+" "+word) > width {
			fmt.Fprintln(a.stdout, line)
			line = indent + word
		} else {
			line += " " + word
		}
	}
	fmt.Fprintln(a.stdout, line)
}
