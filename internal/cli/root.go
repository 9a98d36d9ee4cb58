package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/base/fault"
)

// version is set by the linker in a release.
var version string

// Version is the release, or else the module version that `go install` recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Root returns the command tree, for generating manual pages and completions.
func Root() *cobra.Command { return new(app).root("") }

// root builds the commands, or only those that a line with this first argument can reach.
func (a *app) root(first string) *cobra.Command {
	root := &cobra.Command{
		Use:   "janitor",
		Short: "Reap what dead agent runs leave behind, and report the rest",
		Long: `janitor gives back the disk and memory that killed coding agents leave behind:
worktrees, build directories, scratch, processes, branches, refs and more. It removes
only what is provably dead and of an exact known shape, and it can undo that.

Exit status: 0 done, 1 a negative answer, 2 bad usage or config, 3 could not finish.`,
		Example: `  janitor status                       # where did my disk and memory go?
  janitor clean                        # get them back
  janitor undo                         # bring back what that took
  janitor setup                        # stay clean
  eval "$(janitor run begin --pr 7)"   # before a review`,
		Version:           Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	flags := root.PersistentFlags()
	flags.StringArrayVarP(&a.dirs, "dir", "C", nil, "work on the repository that holds `DIR`, or on those that it holds (may be repeated)")
	flags.StringVar(&a.configFile, "config", "", "read settings from `FILE`")
	flags.BoolVar(&a.allRepos, "all-repos", false, "work on every repository seen so far, and those under the configured roots")
	_ = root.MarkPersistentFlagDirname("dir")
	// These two run before every review, so they do not pay for building the rest.
	switch first {
	case "reap":
		return group(root, a.reapCommand())
	case "run":
		return group(root, a.runCommand())
	}
	return group(root,
		a.statusCommand(),
		a.cleanCommand(),
		a.setupCommand(),
		a.doctorCommand(),
		a.auditCommand(),
		a.reapCommand(),
		a.explainCommand(),
		a.sessionCommand(),
		a.keepCommand(),
		a.undoCommand(),
		a.logCommand(),
		a.trashCommand(),
		a.runCommand(),
		a.cursorCommand(),
		a.stopCommand(),
		a.watchCommand(),
		a.scheduleCommand(),
		a.hookCommand(),
		a.skillCommand(),
		a.scopeCommand(),
	)
}

// group makes cmd a parent, for which a missing or unknown subcommand is an error.
func group(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(subcommands...)
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q. Did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return fmt.Errorf("unknown command %q", args[0])
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.HasParent() {
			return cmd.Help()
		}
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(fault.Silent(fault.StatusUsage), cmd.Help())
	}
	return cmd
}

// execute takes any error from before a command starts as a usage error.
func (a *app) execute(ctx context.Context, args []string) error {
	root := a.root(strings.Join(args[:min(len(args), 1)], ""))
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), a.checkFlags(cmd))
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = fault.Usage("%w\nSee: %s --help", err, cmd.CommandPath())
	}
	if err != nil && cmd.CommandPath() == "janitor hook" {
		return fault.WithStatus(fault.StatusDone, err) // Status 2 would block the agent's tool call.
	}
	return err
}
