package cli

import (
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

func (a *app) stopCommand() *cobra.Command {
	var server, exitCommand string
	cmd := &cobra.Command{
		Use:   "stop SESSION",
		Short: "Stop one tmux session, as gently as it allows",
		Long: `Stop one tmux session and all that runs in its panes: type the agent's exit command
and wait up to 3 s, kill the session and wait up to 5 s, then SIGKILL what is left.
What had left the panes, such as a daemon, stays and is named. SESSION is an exact
name, or SERVER:SESSION. This cannot be undone.`,
		Example: `  janitor stop api-creator-claude
  janitor stop api-creator-claude --server agents
  janitor stop agents:repl --exit-command 'quit()'`,
		Args: exactly("SESSION"),
	}
	cmd.Flags().StringVar(&server, "server", "", "look only on the server that tmux -L `NAME` reaches (default: on all)")
	cmd.Flags().StringVar(&exitCommand, "exit-command", "", "type `TEXT` in place of the agent's exit command; '' types nothing")
	format := listFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		exits := tmuxctl.Exits{OfProcess: owner.ExitOfProcess, OfSession: agents.ExitOfSession}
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
		stopped, err := session.Stop(cmd.Context(), exits, owner.IsDaemon)
		if err != nil {
			return err
		}
		if *format == report.JSON {
			return printJSON(a.stdout, struct {
				Schema    int                `json:"schema"`
				Target    string             `json:"target"`
				Step      tmuxctl.Step       `json:"step"`
				Processes int                `json:"processes"`
				Remaining []tmuxctl.Survivor `json:"remaining,omitempty"`
			}{report.Schema, session.Target(), stopped.Step, stopped.Processes, stopped.Remaining})
		}
		step := map[tmuxctl.Step]string{tmuxctl.ExitCommand: "its exit command", tmuxctl.KillSession: "kill-session", tmuxctl.SigKill: "SIGKILL"}
		if len(stopped.Remaining) == 0 {
			a.say("Stopped %s with %s. Its processes are gone.", session.Target(), step[stopped.Step])
			return nil
		}
		a.say("Stopped %s with %s. These were started in it, had left its panes, and still run:", session.Target(), step[stopped.Step])
		a.saySurvivors(stopped.Remaining)
		return nil
	}
	return cmd
}

func (a *app) saySurvivors(survivors []tmuxctl.Survivor) {
	const shown = 10
	for _, s := range survivors[:min(len(survivors), shown)] {
		if s.Processes > 1 {
			a.say("  pid:%d  %s, and %d more below it", s.PID, s.Name, s.Processes-1)
		} else {
			a.say("  pid:%d  %s", s.PID, s.Name)
		}
	}
	if len(survivors) > shown {
		a.say("  and %d more", len(survivors)-shown)
	}
	a.say("To see which of them an agent leaked: janitor audit processes --all")
}
