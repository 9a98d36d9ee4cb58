package cli

import (
	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sweep"
)

func (a *app) keepCommand() *cobra.Command {
	var (
		length  durationFlag
		release bool
	)
	cmd := &cobra.Command{
		Use:   "keep TARGET",
		Short: "Hold an item, so that no sweep reaps it",
		Long:  "Hold an item, so that no sweep reaps it. TARGET is as for explain. A run, or its\nmarker, stands for its refs and its diff too.",
		Example: `  janitor keep refs/cr/pr2183-review
  janitor keep 2183-Ab12Cd --for 3d
  janitor keep 2183-Ab12Cd --release`,
		Args: exactly("TARGET"), ValidArgsFunction: a.complete(offerItems),
		RunE: func(cmd *cobra.Command, args []string) error {
			env, err := a.open(cmd.Context(), args...)
			if err != nil {
				return err
			}
			if release {
				names, err := sweep.Release(cmd.Context(), env, args[0])
				for _, name := range names {
					a.say("Released %s.", name)
				}
				if len(names) == 0 && err == nil {
					a.say("%s has no hold.", args[0])
				}
				return err
			}
			names, err := sweep.Keep(cmd.Context(), env, args[0], length.Duration)
			for _, name := range names {
				if length.Duration > 0 {
					a.say("Keeping %s for %s.", name, &length)
				} else {
					a.say("Keeping %s until: %s keep --release %s", name, a.sweepOptions().Command(), human.Word(name))
				}
			}
			return err
		},
	}
	cmd.Flags().Var(&length, "for", "hold it for this long, such as 12h or 3d (default: until released)")
	cmd.Flags().BoolVar(&release, "release", false, "end the hold")
	cmd.MarkFlagsMutuallyExclusive("for", "release")
	return cmd
}
