package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// maxAgentFile bounds a settings file or a skill.
const maxAgentFile = hook.MaxSettings

// agentDir is Claude Code's directory for the user, or for the project.
func (a *app) agentDir(ctx context.Context, project bool) (string, error) {
	if !project {
		return agents.Claude.Dir.Path()
	}
	_, repo, err := sweep.OpenOne(ctx, a.sweepOptions())
	if err != nil {
		return "", err
	}
	if repo.Git.WorkTree == "" {
		return "", fault.Usage("--project needs a work tree: change to one, or pass -C DIR")
	}
	return filepath.Join(repo.Git.WorkTree, agents.Claude.ProjectDir), nil
}

func (a *app) hookInstallCommand() *cobra.Command {
	var (
		file                       string
		project, printOnly, remove bool
	)
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Add the hook to Claude Code's settings",
		Long:    "Add the hook to Claude Code's settings, by default the user's. All else in the\nfile stays, and a second install changes nothing.",
		Example: "  janitor hook install\n  janitor hook install --project --print\n  janitor hook install --remove",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if file == "" {
				dir, err := a.agentDir(cmd.Context(), project)
				if err != nil {
					return err
				}
				file = filepath.Join(dir, "settings.json")
			}
			command, outcome := hook.Hook(), "The hook is in %s."
			if remove {
				command, outcome = "", "The hook is not in %s."
			} else if project {
				command = hook.PortableHook // The file is shared with other machines.
			}
			before, err := fsx.ReadFile(file, maxAgentFile)
			if err != nil && !fsx.Missing(err) {
				return err
			}
			after, err := hook.WithHook(before, command)
			switch {
			case err != nil:
				return fault.Usage("%s: %w. Nothing was changed: mend the file, and run this again", file, err)
			case printOnly:
				_, err = a.stdout.Write(after)
				return err
			case !bytes.Equal(before, after):
				if err := hook.Save(file, after); err != nil {
					return fmt.Errorf("cannot change the settings: %w", err)
				}
			}
			a.say(outcome, file)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&project, "project", false, "use this repository's .claude/settings.json")
	flags.StringVar(&file, "settings", "", "use this settings `FILE`")
	flags.BoolVar(&printOnly, "print", false, "print the new settings, and change nothing")
	flags.BoolVar(&remove, "remove", false, "take the hook out again")
	cmd.MarkFlagsMutuallyExclusive("project", "settings")
	return cmd
}
