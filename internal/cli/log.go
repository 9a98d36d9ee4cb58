package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [SWEEP|WORD]",
		Short:   "List the sweeps that reaped something, newest first",
		Long:    "List the sweeps that reaped something, newest first. With a sweep's number, list\nits items; with any other word, the items whose target has that word.",
		Example: "  janitor log\n  janitor log 41\n  janitor log oauth\n  janitor --all-repos log --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return a.listSweeps(cmd.Context(), *format, sweep.Log, a.showLog)
		}
		return a.listSweeps(cmd.Context(), *format, func(ctx context.Context, env *kind.Env) ([]sweep.Record, error) {
			records, err := sweep.Search(ctx, env, args[0])
			if err == nil && len(records) == 0 {
				err = fault.Negative("no sweep that is on record has %s: see janitor log", human.Word(args[0]))
			}
			return records, err
		}, a.showItems)
	}
	return cmd
}

func (a *app) showLog(records []sweep.Record) error {
	if len(records) == 0 {
		a.say("No sweep has reaped anything here.")
		return nil
	}
	rows := [][]string{{"SWEEP", "TIME", "REAPED", "SIZE", "STATE"}}
	for _, r := range records {
		rows = append(rows, []string{strconv.Itoa(r.Sweep), r.Time.Local().Format(time.DateTime), countsOf(r), human.Size(r.Size), stateOf(r)})
	}
	return errors.Join(a.printTable(rows), a.printLosses(records))
}

// showItems lists items of past sweeps, each with the way back if there is one.
func (a *app) showItems(records []sweep.Record) error {
	home := a.tableOptions().Home
	fates := map[string]string{"restored": "it has been restored", "dropped": "it has left the trash", "final": "it cannot be undone"}
	for _, r := range records {
		a.say("Sweep %d, %s, %s (%s)", r.Sweep, r.Time.Local().Format(time.DateTime), stateOf(r), countsOf(r))
		for _, it := range r.Items {
			back := fmt.Sprintf("%s undo %d %s", a.sweepOptions().Command(), r.Sweep, human.Word(it.Target))
			for _, line := range []string{fmt.Sprintf("  %s %s: %s", it.Kind, it.Target, it.Reason), "    " + cmp.Or(fates[it.Fate], back)} {
				a.say("%s", human.Tilde(line, home))
			}
		}
	}
	return nil
}

// printLosses names all that cannot come back.
func (a *app) printLosses(records []sweep.Record) error {
	var rows [][]string
	for _, r := range records {
		for _, loss := range r.Final {
			rows = append(rows, []string{strconv.Itoa(r.Sweep), loss.Kind, loss.Target, loss.Reason})
		}
	}
	if len(rows) > 0 {
		fmt.Fprintln(a.stdout, "\nCannot be undone:")
	}
	return a.printTable(rows)
}

// listSweeps prints past sweeps, as JSON or through show.
func (a *app) listSweeps(ctx context.Context, format report.Format, list func(context.Context, *kind.Env) ([]sweep.Record, error), show func([]sweep.Record) error) error {
	env, err := a.open(ctx)
	if err != nil {
		return err
	}
	records, err := list(ctx, env)
	err = errors.Join(append(slices.Clip(env.Broken), err)...)
	if format != report.JSON {
		return errors.Join(err, show(records))
	}
	return errors.Join(err, printJSON(a.stdout, struct {
		Schema int            `json:"schema"`
		Sweeps []sweep.Record `json:"sweeps"`
	}{report.Schema, records}))
}

func countsOf(r sweep.Record) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		parts = append(parts, fmt.Sprintf("%s: %d", name, r.Counts[name]))
	}
	return strings.Join(parts, ", ")
}

func stateOf(r sweep.Record) string {
	switch {
	case r.State != store.Restorable:
		return string(r.State)
	case r.Expires.IsZero():
		return "restorable until emptied"
	}
	return "restorable for " + human.Duration(time.Until(r.Expires).Round(time.Minute))
}
