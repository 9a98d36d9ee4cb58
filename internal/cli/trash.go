package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
)

func (a *app) trashCommand() *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List what can be restored",
		Example: "  janitor trash list\n  janitor trash list --format json",
		Args:    cobra.NoArgs,
	}
	format := listFormat(list)
	list.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.listSweeps(cmd.Context(), *format, sweep.Trash, a.showTrash)
	}
	empty := &cobra.Command{
		Use:   "empty [SWEEP...]",
		Short: "Delete the trash for good",
		Long: `Delete the named sweeps from the trash, or all of them, for good. A sweep that holds
unsaved work goes only if it is named. The next git gc frees their objects.`,
		Example: "  janitor trash empty\n  janitor trash empty 41",
		RunE:    a.emptyTrash,
	}
	return group(&cobra.Command{Use: "trash", Short: "List or empty the trash", Example: "  janitor trash list"}, list, empty)
}

func (a *app) showTrash(records []sweep.Record) error {
	if len(records) == 0 {
		a.say("The trash is empty.")
	}
	for _, r := range records {
		if r.State == store.Recorded {
			a.say("Sweep %d cannot be undone, and is only a record.", r.Sweep)
		} else {
			a.say("Sweep %d, %s, %s: %s undo %[1]d", r.Sweep, human.Size(r.Size), stateOf(r), a.sweepOptions().Command())
		}
		var rows [][]string
		for _, it := range r.Items[:min(len(r.Items), fewRows)] {
			rows = append(rows, []string{"  " + it.Kind, it.Target, it.Path})
		}
		if err := a.printTable(rows); err != nil {
			return err
		}
		if more := len(r.Items) - fewRows; more > 0 {
			a.say("  ... and %d more. --format json lists them all.", more)
		}
	}
	return nil
}

func (a *app) emptyTrash(cmd *cobra.Command, args []string) error {
	only, err := sweepNumbers(args)
	if err != nil {
		return err
	}
	env, err := a.open(cmd.Context())
	if err != nil {
		return err
	}
	emptied, err := sweep.Empty(cmd.Context(), env, only)
	if len(emptied.Sweeps)+len(emptied.Work) == 0 && err == nil {
		a.say("The trash is empty.")
	}
	a.sayEmptied(emptied)
	return errors.Join(append(slices.Clip(env.Broken), err)...)
}

func (a *app) sayEmptied(emptied sweep.Emptied) {
	var size int64
	for _, r := range emptied.Sweeps {
		size += r.Size
	}
	if len(emptied.Sweeps) > 0 {
		a.say("Emptied %s (%s).", human.Count(len(emptied.Sweeps), "sweep"), human.Size(size))
	}
	for _, n := range emptied.Work {
		a.say("Sweep %d stays: it may hold the only copy of someone's work. Restore it with %s undo %[1]d, or drop it with %[2]s trash empty %[1]d", n, a.sweepOptions().Command())
	}
}
