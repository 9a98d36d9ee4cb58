package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

// fewRows is how many like lines people are shown before a count of the rest.
const fewRows = 10

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [SWEEP] [TARGET...]",
		Short: "Restore what a sweep reaped",
		Long: `Restore the named sweep, or the last one that reaped something and has not been
undone. With TARGETs, restore only those, each from the latest sweep that has it;
the rest stays in the trash. The last part of a target will do, if only one fits.
Nothing is overwritten. What comes back gets a fresh lease; to pin it for longer, use "janitor keep".`,
		Example: "  janitor undo\n  janitor undo 41\n  janitor undo .claude/worktrees/fix-login",
		Args:    cobra.ArbitraryArgs, ValidArgsFunction: a.complete(offerTrash),
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		undone, err := a.undo(cmd.Context(), args)
		if undone == nil {
			return err
		}
		counts := map[reaper.Outcome]int{}
		var rows [][]string
		for _, it := range undone.Items {
			if counts[it.Outcome]++; counts[it.Outcome] <= fewRows {
				rows = append(rows, []string{string(it.Outcome), it.Kind, it.Target, it.Reason})
			}
		}
		if failed := counts[reaper.Failed]; failed > 0 {
			err = errors.Join(err, fmt.Errorf("could not restore %s; the trash still has what is needed. Mend the cause, then: %s undo %d",
				human.Count(failed, "item"), a.sweepOptions().Command(), undone.Sweep))
		}
		if *format == report.JSON {
			return errors.Join(err, printJSON(a.stdout, struct {
				Schema int `json:"schema"`
				*reaper.Undone
			}{report.Schema, undone}))
		}
		err = errors.Join(err, a.printTable(rows))
		if more := len(undone.Items) - len(rows); more > 0 {
			a.say("... and %d more.", more)
		}
		a.say("Restored %s of sweep %d.", human.Count(counts[reaper.Restored], "item"), undone.Sweep)
		return err
	}
	return cmd
}

func (a *app) undo(ctx context.Context, args []string) (*reaper.Undone, error) {
	const idLength = 16 // A finding's ID may be all digits.
	number := 0
	if _, err := strconv.Atoi(strings.Join(args[:min(len(args), 1)], "")); err == nil && len(args[0]) < idLength {
		numbers, err := sweepNumbers(args[:1])
		if err != nil {
			return nil, err
		}
		number, args = numbers[0], args[1:]
	}
	if len(args) == 0 {
		return reaper.Undo(ctx, a.reaperOptions(), number)
	}
	return reaper.UndoTargets(ctx, a.reaperOptions(), number, args...)
}
