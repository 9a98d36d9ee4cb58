package cli

import (
	"context"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/agents/hook"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func (a *app) skillCommand() *cobra.Command {
	var (
		skills                    string
		project, printOnly, force bool
	)
	install := &cobra.Command{
		Use:     "install",
		Short:   "Write a skill that sets up reviews with janitor",
		Long:    "Write " + hook.SkillName + "/SKILL.md, by default among the user's Claude Code skills.",
		Example: "  janitor skill install\n  janitor skill install --project\n  janitor skill install --skills-dir ~/.codex/skills",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if printOnly {
				_, err := io.WriteString(a.stdout, hook.Skill)
				return err
			}
			if skills == "" {
				dir, err := a.claudeDir(cmd.Context(), project)
				if err != nil {
					return err
				}
				skills = filepath.Join(dir, "skills")
			}
			file := filepath.Join(skills, hook.SkillName, "SKILL.md")
			have, err := fsx.ReadFile(file, hook.MaxSettings)
			if !force && !fsx.Missing(err) && string(fsx.CleanText(have)) != hook.Skill {
				return fault.Usage("%s was edited, or comes from another version: compare it with --print, and replace it with --force", file)
			}
			if err := hook.Save(file, []byte(hook.Skill)); err != nil {
				return err
			}
			a.say("The skill is in %s.", file)
			return nil
		},
	}
	flags := install.Flags()
	flags.BoolVar(&project, "project", false, "use this repository's .claude/skills")
	flags.StringVar(&skills, "skills-dir", "", "use this `DIR` of skills")
	flags.BoolVar(&printOnly, "print", false, "print the skill, and change nothing")
	flags.BoolVar(&force, "force", false, "replace a skill that differs")
	install.MarkFlagsMutuallyExclusive("project", "skills-dir")
	return group(&cobra.Command{Use: "skill", Short: "Install the agent skill", Example: "  janitor skill install"}, install)
}

// claudeDir is Claude Code's directory for the user, or for the project.
func (a *app) claudeDir(ctx context.Context, project bool) (string, error) {
	if !project {
		return agents.Claude.Dir.Path()
	}
	top, err := a.projectTop(ctx)
	return filepath.Join(top, agents.Claude.ProjectDir), err
}
