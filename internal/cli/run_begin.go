package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/markers"
)

type variablesFormat string

const (
	variablesShell variablesFormat = "sh"
	variablesJSON  variablesFormat = "json"
)

func variablesFlag(cmd *cobra.Command) *variablesFormat {
	format := variablesShell
	choiceFlag(cmd, &format, "format", "`FORMAT` of the variables", variablesShell, variablesJSON)
	return &format
}

func printVariables(w io.Writer, run markers.Run) error {
	var text strings.Builder
	for _, pair := range run.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		text.WriteString(name + "=" + human.AlwaysQuote(value) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func beginFlags(cmd *cobra.Command, opts *markers.BeginOptions) {
	flags := cmd.Flags()
	flags.Var(decimalFlag{&opts.PR}, "pr", "number `N` of the pull request or merge request")
	flags.StringVar(&opts.Remote, "remote", "", "`NAME` or URL to fetch from (default: the remote that has the pull request)")
	flags.StringVar(&opts.Base, "base", "", "`BRANCH` that the pull request is aimed at (default: detected)")
	flags.StringVar(&opts.Head, "head", "", "exit 1 unless the head is this `SHA`")
	flags.BoolVar(&opts.NoFetch, "no-fetch", false, "make only the marker and the names")
	_ = cmd.MarkFlagRequired("pr")
}

func (a *app) begin(cmd *cobra.Command, opts markers.BeginOptions) (*markers.Repo, markers.Run, error) {
	if cmd.Flags().Changed("head") && opts.Head == "" {
		return nil, markers.Run{}, fault.Usage("--head is empty: give it the SHA to expect, or leave it out")
	}
	ctx := cmd.Context()
	if !signal.Ignored(syscall.SIGHUP) {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	repo, err := a.openRuns(ctx)
	if err != nil {
		return nil, markers.Run{}, err
	}
	run, err := repo.Begin(ctx, opts)
	return repo, run, err
}

func (a *app) runBeginCommand() *cobra.Command {
	var opts markers.BeginOptions
	cmd := &cobra.Command{
		Use:   "begin --pr N",
		Short: "Do the whole step before a review",
		Long: `Sweep this repository's dead runs, create a marker, pin the pull request's head
and base, write its diff, and print RUN, SID, RUNMARK, PRREF, BASEREF, DIFFPATH,
HEAD_SHA and BASE_SHA. After any failure, nothing is left behind.`,
		Example: `  vars=$(janitor run begin --pr 7) && eval "$vars"
  janitor run begin --pr 7 --owner-pid $$ --head 3f2a9c1 --format json`,
		Args: cobra.NoArgs,
	}
	beginFlags(cmd, &opts)
	cmd.Flags().Var(decimalFlag{&opts.OwnerPID}, "owner-pid", "the run lives and dies with the process `PID` (default: the agent that runs this, or else heartbeats)")
	format := variablesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A reader that has gone must be an error that rolls back, not a signal that kills.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		repo, run, err := a.begin(cmd, opts)
		if err != nil {
			return err
		}
		if *format == variablesJSON {
			err = printJSON(a.stdout, run)
		} else {
			err = printVariables(a.stdout, run)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("cannot print the variables, so the run was not begun: %w", err),
				repo.End(context.WithoutCancel(cmd.Context()), run.Key))
		}
		return nil
	}
	return cmd
}
