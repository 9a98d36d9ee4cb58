package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) logCommand() *cobra.Command {
	return a.listSweeps(&cobra.Command{
		Use:     "log",
		Short:   "List the sweeps that reaped something, newest first",
		Example: "  janitor log\n  janitor --all-repos log --format json",
	}, sweep.Log, func(records []sweep.Record) error {
		if len(records) == 0 {
			a.say("No sweep has reaped anything here.")
			return nil
		}
		rows := [][]string{{"SWEEP", "TIME", "REAPED", "SIZE", "STATE"}}
		for _, r := range records {
			rows = append(rows, []string{strconv.Itoa(r.Sweep), r.Time.Local().Format(time.DateTime), countsOf(r), human.Size(r.Size), stateOf(r)})
		}
		return errors.Join(a.printTable(rows), a.printLosses(records))
	})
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

// listSweeps completes a command that prints past sweeps, as JSON or through show.
func (a *app) listSweeps(cmd *cobra.Command, list func(context.Context, *kind.Env) ([]sweep.Record, error), show func([]sweep.Record) error) *cobra.Command {
	format := listFormat(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		env, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		records, err := list(cmd.Context(), env)
		err = errors.Join(append(slices.Clip(env.Broken), err)...)
		if *format != report.JSON {
			return errors.Join(err, show(records))
		}
		return errors.Join(err, printJSON(a.stdout, struct {
			Schema int            `json:"schema"`
			Sweeps []sweep.Record `json:"sweeps"`
		}{report.Schema, records}))
	}
	return cmd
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
	return "restorable for " + human.Duration(time.Until(r.Expires))
}
