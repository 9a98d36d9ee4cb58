package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) sessionCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "session",
		Short: "See all that one agent has left",
		Long:  "A session is one conversation of an agent. session:ID is a target of explain, reap and keep.",
		Example: `  janitor session list
  janitor explain session:3f2a
  janitor reap session:3f2a`,
	},
		a.sessionListCommand(),
		a.sessionExecCommand(),
	)
}

func (a *app) sessionListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the sessions that have left something, or are running",
		Example: "  janitor session list\n  janitor session list --format json",
		Args:    cobra.NoArgs,
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.listSessions(cmd.Context(), *format) }
	return cmd
}

type sessionRow struct {
	ID        string   `json:"id"`
	Agent     string   `json:"agent"`
	State     string   `json:"state"`
	Directory string   `json:"directory"`
	Disk      int64    `json:"disk_bytes"`
	Memory    int64    `json:"memory_bytes"`
	Ports     []int    `json:"ports"`
	Targets   []string `json:"targets"`
}

func rowOfSession(s *sweep.Session) sessionRow {
	sum := plan.Sum(s.Nodes...)
	row := sessionRow{s.ID, s.Agent, "unknown", s.Dir, sum.Disk, sum.Memory, []int{}, []string{}}
	switch s.Life.State {
	case owner.Alive:
		row.State = "running"
	case owner.Gone:
		row.State = "ended"
	}
	for _, n := range s.Nodes {
		row.Ports, row.Targets = append(row.Ports, n.Ports...), append(row.Targets, n.Target)
	}
	slices.Sort(row.Ports)
	row.Ports = slices.Compact(row.Ports)
	return row
}

func (a *app) listSessions(ctx context.Context, format report.Format) error {
	env, stop, err := a.openMachine(ctx)
	defer stop()
	if err != nil {
		return err
	}
	_, sessions, missed := sweep.Sessions(ctx, env)
	stop()
	rows := make([]sessionRow, len(sessions))
	for i, s := range sessions {
		rows[i] = rowOfSession(s)
	}
	switch {
	case format == report.JSON:
		err = printJSON(a.stdout, struct {
			Sessions []sessionRow `json:"sessions"`
		}{rows})
	case len(rows) > 0:
		err = a.printSessions(rows, env.Reach.Program)
	case missed == nil:
		a.say("No session is running, and none has left anything.")
	}
	if err == nil && missed != nil {
		return fmt.Errorf("there may be more: %w", missed)
	}
	return err
}

func (a *app) printSessions(rows []sessionRow, program string) error {
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.ID
	}
	short := human.Abbreviate(ids)
	table := [][]string{{"SESSION", "AGENT", "STATE", "ITEMS", "DISK", "MEMORY", "PORTS", "DIRECTORY"}}
	for _, r := range rows {
		table = append(table, []string{
			short[r.ID], r.Agent, r.State, strconv.Itoa(len(r.Targets)), human.Size(r.Disk), human.Size(r.Memory),
			portsText(r.Ports), human.Show(r.Directory, a.tableOptions().Home),
		})
	}
	if err := a.printTable(table); err != nil {
		return err
	}
	if i := slices.IndexFunc(rows, func(r sessionRow) bool { return r.State == "ended" }); i >= 0 {
		target := human.Word(kind.SessionPrefix + short[rows[i].ID])
		fmt.Fprintf(a.stdout, "\nSee one:    %s explain %s\nClear it:   %[1]s reap %[2]s\n", program, target)
	}
	return nil
}

func portsText(ports []int) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = ":" + strconv.Itoa(port)
	}
	return strings.Join(texts, " ")
}
