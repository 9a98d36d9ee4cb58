package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/reaper"
	"github.com/janitor/janitor/report"
)

// fewRows is how many like lines people are shown before a count of the rest.
const fewRows = 10

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [SWEEP]",
		Short: "Restore what a sweep reaped",
		Long: `Restore the named sweep, or the last one that reaped something and has not been
undone. Nothing is overwritten. What comes back gets a fresh lease; to pin it for
longer, use "janitor keep".`,
		Example: "  janitor undo\n  janitor undo 41",
		Args:    cobra.MaximumNArgs(1),
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		numbers, err := sweepNumbers(args)
		if err != nil {
			return err
		}
		undone, err := reaper.Undo(cmd.Context(), a.reaperOptions(), append(numbers, 0)[0])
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
			err = errors.Join(err, fmt.Errorf("could not restore %s; the trash still has what is needed. Mend the cause, then: janitor undo %d",
				human.Count(failed, "item"), undone.Sweep))
		}
		if *format == report.JSON {
			return errors.Join(err, printJSON(a.stdout, struct {
				Schema int `json:"schema"`
				*reaper.Undone
			}{report.Schema, undone}))
		}
		err = errors.Join(err, printColumns(a.stdout, rows))
		if more := len(undone.Items) - len(rows); more > 0 {
			a.say("... and %d more.", more)
		}
		a.say("Restored %s of sweep %d.", human.Count(counts[reaper.Restored], "item"), undone.Sweep)
		return err
	}
	return cmd
}
