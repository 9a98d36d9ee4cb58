package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope"
	"github.com/janitor/janitor/internal/sweep"
)

func (f *scopeFlags) commit() *cobra.Command {
	var paragraphs []string
	cmd := &cobra.Command{
		Use:   "commit -m MESSAGE",
		Short: "Commit what is in scope, and move the rest to the trash",
		Long: `Commit every change that is in scope, and move the rest to the trash. That work
never expires: "janitor audit" shows it until "janitor undo" restores it or
"janitor trash empty SWEEP" drops it. Ignored files stay where they are.`,
		Example: "  janitor scope commit -m 'Save the work of task-1-1'",
		Args:    cobra.NoArgs,
		RunE: f.inProject(func(cmd *cobra.Command, project *scope.Project, _ []string) error {
			message := strings.Join(paragraphs, "\n\n")
			if strings.TrimSpace(message) == "" {
				return fault.Usage("the message is empty: give -m some text")
			}
			env, repo, err := sweep.OpenOne(cmd.Context(), f.sweepOptions())
			if err != nil {
				return err
			}
			done, err := project.Commit(cmd.Context(), message, trashOf(cmd.Context(), env, repo), f.warn)
			if err == nil || done.Commit != "" {
				f.showCommitted(done)
			}
			return err
		}),
	}
	cmd.Flags().StringArrayVarP(&paragraphs, "message", "m", nil, "the commit's `MESSAGE`; each further one is a paragraph")
	_ = cmd.MarkFlagRequired("message")
	return cmd
}

func trashOf(ctx context.Context, env *kind.Env, repo *kind.Repo) scope.Trash {
	return scope.Trash{
		SetAside: func(items []*kind.Item) (int, error) { return sweep.SetAside(ctx, env, repo, items) },
		Undo: func(n int) error {
			undone, err := sweep.Undo(context.WithoutCancel(ctx), env, n)
			for _, it := range undone.Items {
				if it.Is(kind.Failed) {
					return errors.New(it.Target + ": " + it.Outcome().Reason)
				}
			}
			return err
		},
	}
}

func (f *scopeFlags) showCommitted(done scope.Committed) {
	if done.Commit == "" {
		f.say("Nothing in scope to commit.")
	} else {
		f.say("Committed %s as %.12s.", human.Count(done.Files, "file"), done.Commit)
	}
	if len(done.Aside) == 0 {
		return
	}
	f.say("Set aside %s out of scope. Restore: janitor undo %d", human.Count(len(done.Aside), "file"), done.Sweep)
	for _, name := range done.Aside[:min(len(done.Aside), fewRows)] {
		f.say("  %s", name)
	}
	if more := len(done.Aside) - fewRows; more > 0 {
		f.say("  ... and %d more: see janitor audit scope", more)
	}
}
