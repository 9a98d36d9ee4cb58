package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/child"
	"github.com/janitor/janitor/markers"
)

func (a *app) runExecCommand() *cobra.Command {
	var opts markers.BeginOptions
	cmd := &cobra.Command{
		Use:   "exec --pr N -- COMMAND...",
		Short: "Run a command inside a run",
		Long: `Begin a run, run COMMAND with the run's variables in its environment, end the run,
and exit as COMMAND did. COMMAND inherits a lock that keeps the run alive for as
long as it lives, even if janitor is killed.`,
		Example: `  janitor run exec --pr 7 -- sh -c 'wc -l "$DIFFPATH"'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the command to run, after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.OwnerPID = os.Getpid()
			repo, run, err := a.begin(cmd, opts)
			if err != nil {
				return err
			}
			status, err := a.execIn(cmd.Context(), run, args)
			if lease.Held(run.Marker) {
				a.warn(fmt.Sprintf("run %s lives on in a process that the command started; a sweep will reap it after that ends", run.Key))
			} else if endErr := repo.End(context.WithoutCancel(cmd.Context()), run.Key); endErr != nil {
				a.warn(endErr.Error())
			}
			if err != nil {
				return fault.WithStatus(status, err)
			}
			return fault.Silent(status)
		},
	}
	beginFlags(cmd, &opts)
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (a *app) execIn(ctx context.Context, run markers.Run, args []string) (status int, _ error) {
	lock, err := lease.Hold(ctx, run.Marker)
	if err != nil {
		return fault.StatusIncomplete, err
	}
	defer lock.Close()
	if ctx.Err() != nil {
		return fault.StatusIncomplete, context.Cause(ctx)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	cmd.Env = append(os.Environ(), run.Environ()...)
	// Scripts reuse descriptors 3 to 9 freely, which would drop the lock.
	cmd.ExtraFiles = append(make([]*os.File, 7), lock)
	result, err := child.Run(cmd)
	if err != nil && result.Status == fault.StatusDone {
		return fault.StatusIncomplete, err
	}
	return result.Status, err
}
