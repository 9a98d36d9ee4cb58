package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain TARGET",
		Short: "Show the evidence and the verdict for one item",
		Long: `Show the evidence and the verdict for one item, and the rest of its session. TARGET is
a ref, a path, port:N, pid:N, session:ID, SERVER:SESSION, a run, or the id of a finding.`,
		Example: `  janitor explain port:5173
  janitor explain --diff .claude/worktrees/fix-login
  janitor explain 2183-Ab12Cd`,
		Args: exactly("TARGET"), ValidArgsFunction: a.complete(offerItems),
	}
	format := listFormat(cmd)
	diff := cmd.Flags().Bool("diff", false, "print the unsaved work of a worktree, also one in the trash, as a patch")
	cmd.MarkFlagsMutuallyExclusive("diff", "format")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		env, err := a.open(cmd.Context(), args...)
		switch {
		case err != nil:
			return err
		case *diff:
			return a.explainDiff(cmd.Context(), env, args[0])
		case sweep.IsSession(args[0]) && *format != report.JSON:
			return a.explainSession(cmd.Context(), env, args[0])
		}
		return a.explain(cmd.Context(), env, args[0], *format)
	}
	return cmd
}

func (a *app) explain(ctx context.Context, env *kind.Env, target string, format report.Format) error {
	found, err := sweep.Find(ctx, env, target)
	if fault.Status(err) == fault.StatusNegative {
		return a.explainPast(ctx, env, target, format, err)
	} else if err != nil {
		return err
	}
	r := found.Audit(true)
	if format == report.JSON {
		return a.emit(r, reportFlags{format: report.JSON})
	}
	gap, session := "", ""
	for n := range found.Wanted {
		fmt.Fprintln(a.stdout, gap+human.Escape(n.Target))
		if err := printColumns(a.stdout, evidence(n, found.Finding(n), env.Now, a.tableOptions().Home)); err != nil {
			return err
		}
		gap, session = "\n", n.Session
	}
	if session != "" {
		a.explainRest(ctx, kind.SessionPrefix+session)
	}
	if r.Incomplete() {
		return fault.Silent(fault.StatusIncomplete)
	}
	return nil
}

// explainDiff shows a terminal the control characters, and gives anything else a patch that applies.
func (a *app) explainDiff(ctx context.Context, env *kind.Env, target string) error {
	patch, err := sweep.Diff(ctx, env, target)
	if err == nil && len(patch) == 0 {
		a.warn("it has no changed or untracked file")
	}
	if _, shown := terminal(a.stdout); shown {
		for line := range strings.Lines(string(patch)) {
			a.say("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
		}
	} else if err == nil {
		_, err = a.stdout.Write(patch)
	}
	return err
}

// explainPast says which sweep has taken what is not there. It is still a negative answer.
func (a *app) explainPast(ctx context.Context, env *kind.Env, target string, format report.Format, unknown error) error {
	records, _ := sweep.Whereabouts(ctx, env, target) // The log says what cannot be read.
	if len(records) == 0 {
		return unknown
	}
	gone := fault.Negative("%s is gone: sweep %d took it", human.Word(target), records[0].Sweep)
	if format == report.JSON {
		return gone
	}
	return errors.Join(a.showItems(records), gone)
}

// explainRest follows the answer about one item, and does not change its exit status.
func (a *app) explainRest(ctx context.Context, session string) {
	fmt.Fprintln(a.stdout)
	env, err := a.open(ctx, session)
	if err == nil {
		err = a.explainSession(ctx, env, session)
	}
	if err != nil {
		a.warn(err.Error())
	}
}

func (a *app) explainSession(ctx context.Context, env *kind.Env, target string) error {
	s, err := sweep.FindSession(ctx, env, target)
	if err != nil {
		return err
	}
	if s.Life.State == owner.Gone {
		// The verdicts that matter are those of a reap, for which nothing waits.
		hurried, err := sweep.Prepare(ctx, env, sweep.Ask{Names: []string{s.Target()}})
		if err != nil {
			return err
		}
		s.Nodes = slices.Collect(hurried.Wanted)
	}
	row, home := rowOfSession(s), a.tableOptions().Home
	fmt.Fprintln(a.stdout, human.Escape(s.Target()))
	rows := [][]string{
		{"  agent", s.Agent}, {"  state", row.State}, {"  reason", s.Life.Reason}, {"  directory", human.Tilde(s.Dir, home)},
		{"  size", human.Amount(row.Disk, row.Memory)}, {"  ports", portsText(row.Ports)},
	}
	if s.Life.State == owner.Gone {
		rows = append(rows, []string{"  fix", env.Reach.Program + " reap " + human.Word(s.Target())})
		if slices.ContainsFunc(s.Nodes, func(n *plan.Node) bool { return n.Verdict == report.Held }) {
			rows = append(rows, []string{"  by force", env.Reach.Program + " reap --force " + human.Word(s.Target())})
		}
	}
	if err := printColumns(a.stdout, slices.DeleteFunc(rows, func(r []string) bool { return r[1] == "" })); err != nil {
		return err
	}
	for _, n := range s.Nodes {
		fmt.Fprintln(a.stdout)
		a.say("  %s", human.Tilde(fmt.Sprintf("%s %s (%s, %s)", n.Kind.Name, n.Target, standing(n), human.Size(n.Size())), home))
		a.say("    %s", human.Tilde(n.Reason, home))
	}
	return nil
}

func standing(n *plan.Node) string {
	if n.Waits() {
		return "waits"
	}
	return string(n.Verdict)
}

func evidence(n *plan.Node, it report.Finding, now time.Time, home string) (rows [][]string) {
	add := func(name, value string, known bool) {
		if known && value != "" {
			rows = append(rows, []string{"  " + name, human.Tilde(value, home)})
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
