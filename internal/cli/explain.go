package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain TARGET",
		Short: "Show the evidence and the verdict for one item",
		Long:  "Show the evidence and the verdict for one item. TARGET is a ref, a path,\nSERVER:SESSION, a run, or the id of a finding.",
		Example: `  janitor explain refs/cr/pr2183-Ab12Cd
  janitor explain 2183-Ab12Cd`,
		Args: exactly("TARGET"), ValidArgsFunction: a.complete(offerItems),
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		env, err := a.open(cmd.Context(), args...)
		if err != nil {
			return err
		}
		found, err := sweep.Find(cmd.Context(), env, args[0])
		if err != nil {
			return err
		}
		r := found.Audit(true)
		if *format == report.JSON {
			return a.emit(r, reportFlags{format: report.JSON})
		}
		gap := ""
		for n := range found.Wanted {
			fmt.Fprintln(a.stdout, gap+human.Escape(n.Target))
			if err := printColumns(a.stdout, evidence(n, found.Finding(n), env.Now)); err != nil {
				return err
			}
			gap = "\n"
		}
		if r.Incomplete() {
			return fault.Silent(fault.StatusIncomplete)
		}
		return nil
	}
	return cmd
}

func evidence(n *plan.Node, it report.Finding, now time.Time) (rows [][]string) {
	add := func(name, value string, known bool) {
		if known && value != "" {
			rows = append(rows, []string{"  " + name, value})
		}
	}
	add("verdict", string(it.Verdict), true)
	add("reason", it.Reason, true)
	add("kind", it.Kind+" ("+it.Rule+")", true)
	add("repository", it.Repo, true)
	add("run", it.Run, true)
	add("owner", it.Owner, true)
	add("object", n.OID, true)
	add("last sign of life", human.Duration(time.Duration(it.Age)*time.Second)+" ago", it.Age > 0)
	add("lease ends", "in "+human.Duration(time.Unix(n.Due, 0).Sub(now)), n.Due > 0)
	add("size", human.Size(it.Size), it.Size > 0)
	for _, name := range slices.Sorted(maps.Keys(it.Details)) {
		add(name, it.Details[name], true)
	}
	add("fix", it.Fix, true)
	return rows
}
