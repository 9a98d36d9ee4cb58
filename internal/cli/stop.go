package cli

import (
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

func (a *app) stopCommand() *cobra.Command {
	var server, exitCommand string
	cmd := &cobra.Command{
		Use:   "stop SESSION",
		Short: "Stop one tmux session, as gently as it allows",
		Long: `Stop one tmux session, and make sure that its processes are gone: type the agent's
exit command and wait up to 3 s, kill the session and wait up to 5 s, then SIGKILL
what is left. SESSION is an exact name, or SERVER:SESSION. This cannot be undone.`,
		Example: `  janitor stop api-creator-claude
  janitor stop api-creator-claude --server agents
  janitor stop agents:repl --exit-command 'quit()'`,
		Args: exactly("SESSION"),
	}
	cmd.Flags().StringVar(&server, "server", "", "look only on the server that tmux -L `NAME` reaches (default: on all)")
	cmd.Flags().StringVar(&exitCommand, "exit-command", "", "type `TEXT` in place of the agent's exit command; '' types nothing")
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		exits := tmuxctl.Exits{OfProcess: agents.ExitOfProcess, OfSession: agents.ExitOfSession}
		switch {
		case cmd.Flags().Changed("server") && server == "":
			return fault.Usage("--server is empty: give it a name, such as default")
		case strings.ContainsFunc(exitCommand, unicode.IsControl):
			return fault.Usage("--exit-command has a control character: give it one line of text")
		case cmd.Flags().Changed("exit-command"):
			exits.Given = &exitCommand
		}
		session, err := tmuxctl.Find(cmd.Context(), server, args[0])
		if err != nil {
			return err
		}
		stopped, err := session.Stop(cmd.Context(), exits)
		if err != nil {
			return err
		}
		if *format == report.JSON {
			return printJSON(a.stdout, struct {
				Schema    int          `json:"schema"`
				Target    string       `json:"target"`
				Step      tmuxctl.Step `json:"step"`
				Processes int          `json:"processes"`
			}{report.Schema, session.Target(), stopped.Step, stopped.Processes})
		}
		step := map[tmuxctl.Step]string{tmuxctl.ExitCommand: "its exit command", tmuxctl.KillSession: "kill-session", tmuxctl.SigKill: "SIGKILL"}
		a.say("Stopped %s with %s. Its processes are gone.", session.Target(), step[stopped.Step])
		return nil
	}
	return cmd
}
