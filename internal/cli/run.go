package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/markers"
	"github.com/janitor/janitor/report"
)

const ownRunHelp = `With no RUN it is the run of "janitor run exec" that this command is part of, or
else the one that this agent session began.`

func (a *app) runCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "run",
		Short:   "Begin, keep alive and end review runs",
		Example: "  eval \"$(janitor run begin --pr 7)\"\n  janitor run touch \"$RUN\"\n  janitor run end \"$RUN\"",
	}, a.runBeginCommand(), a.runTouchCommand(), a.runEndCommand(), a.runShowCommand(), a.runListCommand(), a.runExecCommand(), a.runAdoptCommand())
}

func (a *app) openRuns(ctx context.Context) (*markers.Repo, error) {
	dir, err := a.oneDir()
	if err != nil {
		return nil, err
	}
	return a.openRunsIn(ctx, dir)
}

func (a *app) openRunsIn(ctx context.Context, dir string) (*markers.Repo, error) {
	return markers.Open(ctx, markers.Options{Dir: dir, ConfigFile: a.configFile, Warn: a.warn})
}

// namedRun is a run and a directory of its repository.
type namedRun struct{ dir, key string }

// errNoOwnRun is an agent session that has no run, or none any more.
var errNoOwnRun = errors.New("this agent session has no run: it has ended or was reaped. See janitor log, or begin one: janitor run begin --pr N")

// namedRuns returns the run in args, or else the caller's own.
func (a *app) namedRuns(args []string) ([]namedRun, error) {
	dir, err := a.oneDir()
	if err != nil || len(args) > 0 {
		return []namedRun{{dir, strings.Join(args, "")}}, err
	}
	if mark := os.Getenv("RUNMARK"); dir == "" && filepath.Base(mark) == os.Getenv("RUN") {
		if commonDir := filepath.Dir(filepath.Dir(mark)); lease.Dir(commonDir) == filepath.Dir(mark) {
			return []namedRun{{git.MainDir(commonDir), filepath.Base(mark)}}, nil
		}
	}
	session := hook.Session()
	if session == "" {
		return nil, fault.Usage(`name the run, as in "$RUN": this is not an agent session. See janitor run list`)
	}
	here := ""
	if repo, err := git.Locate(dir); err == nil {
		here = repo.CommonDir
	}
	user, err := store.OfUser()
	if err != nil {
		return nil, err
	}
	runs, err := hook.Runs(user, session, here)
	var named []namedRun
	for _, r := range runs {
		if dir == "" || r.CommonDir == here {
			named = append(named, namedRun{git.MainDir(r.CommonDir), r.Key.String()})
		}
	}
	if err == nil && len(named) == 0 {
		err = fault.Negative("%w", errNoOwnRun)
	}
	return named, err
}

// oneRun is namedRuns for a command that must not guess: subagents share their session.
func (a *app) oneRun(ctx context.Context, args []string) (*markers.Repo, string, error) {
	named, err := a.namedRuns(args)
	if err != nil {
		return nil, "", err
	}
	if len(named) > 1 {
		var keys []string
		for _, n := range named {
			keys = append(keys, n.key)
		}
		return nil, "", fault.Usage("this agent session has several runs: name one of %s", strings.Join(keys, ", "))
	}
	repo, err := a.openRunsIn(ctx, named[0].dir)
	return repo, named[0].key, err
}

func (a *app) runTouchCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "touch [RUN]",
		Short:   "Renew a run's lease",
		Long:    "Renew a run's lease. Exit 1 if the run is gone.\n" + ownRunHelp,
		Example: `  janitor run touch "$RUN"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			named, err := a.namedRuns(args)
			if err != nil {
				return err
			}
			for _, n := range named {
				repo, touchErr := a.openRunsIn(cmd.Context(), n.dir)
				if touchErr == nil {
					touchErr = repo.Touch(cmd.Context(), n.key)
				}
				err = errors.Join(err, touchErr)
			}
			return err
		},
	}
}

func (a *app) runEndCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "end [RUN]",
		Short:   "Remove a run's diff, refs and marker",
		Long:    "Remove a run's diff, refs and marker, for good. A run that is gone is no error.\n" + ownRunHelp,
		Example: `  janitor run end "$RUN"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			repo, key, err := a.oneRun(cmd.Context(), args)
			if errors.Is(err, errNoOwnRun) {
				return nil
			} else if err != nil {
				return err
			}
			return repo.End(cmd.Context(), key)
		},
	}
}

func (a *app) runShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [RUN]",
		Short:   "Print a run's variables again",
		Long:    "Print a run's variables again, as \"run begin\" did. Exit 1 if the run is gone.\n" + ownRunHelp,
		Example: "  eval \"$(janitor run show 2183-Ab12Cd)\"\n  janitor run show --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	format := variablesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, key, err := a.oneRun(cmd.Context(), args)
		if err != nil {
			return err
		}
		status, err := repo.Show(cmd.Context(), key)
		if err != nil {
			return err
		}
		if status.Verdict != report.Live {
			a.warn(fmt.Sprintf("run %s is %s: %s", key, status.Verdict, status.Reason))
		}
		if *format == variablesJSON {
			return printJSON(a.stdout, status)
		}
		return printVariables(a.stdout, status.Run)
	}
	return cmd
}

func (a *app) runListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this repository's runs and their verdicts",
		Example: "  janitor run list\n  janitor run list --format json",
		Args:    cobra.NoArgs,
	}
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		repo, err := a.openRuns(cmd.Context())
		if err != nil {
			return err
		}
		runs, err := repo.List(cmd.Context())
		if err != nil {
			return err
		}
		rows := [][]string{{"RUN", "VERDICT", "HEARTBEAT", "REASON"}}
		for _, r := range runs {
			rows = append(rows, []string{r.Key, string(r.Verdict), human.Duration(time.Since(r.Heartbeat)) + " ago", r.Reason})
			if r.Verdict == report.Unknown {
				err = fault.Silent(fault.StatusIncomplete)
			}
		}
		switch {
		case *format == report.JSON:
			return errors.Join(printJSON(a.stdout, struct {
				Schema int              `json:"schema"`
				Runs   []markers.Status `json:"runs"`
			}{report.Schema, runs}), err)
		case len(runs) == 0:
			a.say("No runs.")
			return nil
		}
		return errors.Join(a.printTable(rows), err)
	}
	return cmd
}
