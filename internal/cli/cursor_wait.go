package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/wait/cursorwait"
)

func (a *app) cursorWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait --for TYPE... [--loop] -- COMMAND...",
		Short: "Give a polling command a durable cursor",
		Long: `Run COMMAND with "--since CURSOR" appended, unless it has a --since already. Its
output, signals and exit status are passed through.

COMMAND prints JSON with data.cursor, and exits 0 on a match, 1 on a timeout, 2 on a
transient error and 3 on a permanent one. After 0 or 1 the cursor is stored, once the
output has been delivered: a crash may repeat a message, and cannot lose one.
Without a usable role, COMMAND runs with no cursor.`,
		Example: `  janitor cursor wait --for ACK --for NACK --loop -- bus wait --for ACK --for NACK --json`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch dash := cmd.ArgsLenAtDash(); {
			case len(args) == 0:
				return errors.New("give the command to run, after --")
			case dash != 0:
				return fmt.Errorf("%q does not come after --. Put -- before the command; for several types, repeat --for", args[0])
			}
			return nil
		},
	}
	readKey := a.cursorFlags(cmd)
	loop := cmd.Flags().Bool("loop", false, "poll again after a timeout and, with back-off, after a transient error")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key, err := readKey()
		if err != nil {
			return err
		}
		opts := cursorwait.Options{Key: &key, Command: args, Loop: *loop, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr, Warn: a.warn}
		if _, err := key.Path(); err != nil {
			opts.Key = nil
			a.warn(cursorFault(err).Error() + ". Polling with no cursor, so messages between polls are missed")
		}
		status, err := cursorwait.Run(cmd.Context(), opts)
		if err != nil {
			return fault.WithStatus(status, err)
		}
		return fault.Silent(status)
	}
	return cmd
}
