package cli

import (
	"context"
	"io"
	"path/filepath"
	"slices"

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
	var names []string
	for _, s := range hook.Skills() {
		names = append(names, s.Name)
	}
	install := &cobra.Command{
		Use:   "install [NAME]",
		Short: "Write the skills that have an agent use janitor",
		Long: `Write NAME/SKILL.md, by default for both skills and among the user's Claude Code
skills. janitor-review sets up reviews, and janitor-cleanup ends a session's own servers.`,
		Example:   "  janitor skill install\n  janitor skill install --project janitor-cleanup\n  janitor skill install --skills-dir ~/.codex/skills",
		ValidArgs: names,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen := slices.DeleteFunc(hook.Skills(), func(s hook.Skill) bool { return len(args) > 0 && s.Name != args[0] })
			if printOnly {
				_, err := io.WriteString(a.stdout, chosen[0].Text)
				return err
			}
			if skills == "" {
				dir, err := a.claudeDir(cmd.Context(), project)
				if err != nil {
					return err
				}
				skills = filepath.Join(dir, "skills")
			}
			return a.writeSkills(skills, chosen, force)
		},
	}
	flags := install.Flags()
	flags.BoolVar(&project, "project", false, "use this repository's .claude/skills")
	flags.StringVar(&skills, "skills-dir", "", "use this `DIR` of skills")
	flags.BoolVar(&printOnly, "print", false, "print the skill, by default "+names[0]+", and change nothing")
	flags.BoolVar(&force, "force", false, "replace a skill that differs")
	install.MarkFlagsMutuallyExclusive("project", "skills-dir")
	return group(&cobra.Command{Use: "skill", Short: "Install the agent skills", Example: "  janitor skill install"}, install)
}

// writeSkills writes none if one would replace a file that differs.
func (a *app) writeSkills(dir string, skills []hook.Skill, force bool) error {
	fileOf := func(s hook.Skill) string { return filepath.Join(dir, s.Name, "SKILL.md") }
	for _, s := range skills {
		have, err := fsx.ReadFile(fileOf(s), hook.MaxSettings)
		if !force && !fsx.Missing(err) && string(fsx.CleanText(have)) != s.Text {
			return fault.Usage("%s was edited, or comes from another version: compare it with --print %s, and replace it with --force", fileOf(s), s.Name)
		}
	}
	for _, s := range skills {
		if err := hook.Save(fileOf(s), []byte(s.Text)); err != nil {
			return err
		}
		a.say("The skill is in %s.", fileOf(s))
	}
	return nil
}

// claudeDir is Claude Code's directory for the user, or for the project.
func (a *app) claudeDir(ctx context.Context, project bool) (string, error) {
	if !project {
		return agents.Claude.Dir.Path()
	}
	top, err := a.projectTop(ctx)
	return filepath.Join(top, agents.Claude.ProjectDir), err
}
