package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope"
	"github.com/janitor/janitor/internal/scope/githook"
	"github.com/janitor/janitor/internal/sys/fsx"
)

func (f *scopeFlags) install() *cobra.Command {
	var server, remove bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add the git hook that warns of, then blocks, pushes out of scope",
		Long: `Add a pre-push hook that warns of each file that is out of scope, and then blocks
it. The hook keeps the flags given here. A hook that is already there still runs.

A pre-push hook guards against accidents and is no security boundary: whoever
pushes can skip it. On a server, --pre-receive adds one that they cannot.`,
		Example: `  janitor scope install
  janitor -C /srv/git/project.git scope install --pre-receive
  janitor scope install --remove`,
		Args: cobra.NoArgs,
		RunE: f.inProject(func(cmd *cobra.Command, project *scope.Project, _ []string) error {
			name := githook.PrePush
			if server {
				name = githook.PreReceive
			}
			path, err := githook.Path(cmd.Context(), project.Repo.Repo, name)
			switch {
			case err != nil:
				return err
			case remove:
				return f.removeHook(path)
			case !server && project.Repo.WorkTree == "":
				return fault.Usage("%s is bare: to guard the pushes that it receives, pass --pre-receive", project.Repo.GitDir)
			}
			if _, err := project.Scope(cmd.Context()); err != nil {
				return err
			}
			kept, err := githook.Install(path, project.Flags())
			if err != nil {
				return err
			}
			if f.say("Installed %s.", path); kept != "" {
				f.say("The hook that was there runs first, and is now %s.", kept)
			}
			if !strings.HasPrefix(path, project.Repo.CommonDir+"/") && !strings.HasPrefix(path, project.Repo.Dir()+"/") {
				f.warn("core.hooksPath lies outside the repository, so the hook guards every repository that shares it")
			}
			return nil
		}),
	}
	f.registerBase(cmd)
	cmd.Flags().BoolVar(&server, "pre-receive", false, "guard the pushes that this repository receives")
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the hook, and put back the one that was there before")
	return cmd
}

func (f *scopeFlags) removeHook(path string) error {
	removed, err := githook.Remove(path)
	switch {
	case err != nil:
	case removed:
		f.say("Removed the scope guard from %s.", path)
	default:
		f.say("There is no scope guard in %s.", path)
	}
	return err
}

// maxPushInput leaves room for a push of some 400,000 refs.
const maxPushInput = 64 << 20

// guard is what installed hooks call, so its arguments can never change.
func (f *scopeFlags) guard() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "guard pre-push REMOTE [URL] | pre-receive",
		Short:   "Judge a push, as a git hook",
		Example: `  janitor scope guard pre-push "$@"`,
		Hidden:  true,
		RunE: f.inProject(func(cmd *cobra.Command, project *scope.Project, args []string) error {
			var remote string
			if len(args) > 1 && args[0] == githook.PrePush && args[1] != "" {
				remote = args[1]
			} else if len(args) != 1 || args[0] != githook.PreReceive {
				return fault.Usage("guard takes pre-push and the hook's arguments, or pre-receive")
			}
			input, err := fsx.ReadAll(cmd.Context(), f.stdin, maxPushInput)
			if err != nil {
				return fmt.Errorf("cannot read the list of pushed refs: %w", err)
			}
			return project.Guard(cmd.Context(), remote, string(input), f.stderr)
		}),
	}
	f.registerBase(cmd)
	return cmd
}
