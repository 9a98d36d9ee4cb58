package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/audit"
	"github.com/janitor/janitor/internal/base/fault"
)

// scriptsWidth keeps the long reasons and fixes of scripts readable in a pipe, a file or the log of a CI job.
const scriptsWidth = 100

func (a *app) auditScriptsCommand() *cobra.Command {
	var (
		flags reportFlags
		opts  audit.ScriptOptions
	)
	cmd := &cobra.Command{
		Use:   "scripts [KIND...]",
		Short: "Find the faults in shell scripts and skills that make runs leak",
		Long: `Find the faults in shell scripts and skills that make runs leak: kills by
name, forced removals, unsafe locks, missing clean-up and the like. Nothing is run
or changed.

It reads *.sh, *.bash and *.zsh, files with a shell's #! line and no extension,
the Python in their heredocs, and the shell fences of SKILL.md. It covers the
whole repository, or else the current directory, and honours .gitignore. It skips
vendored directories and ranks tests, examples and archives last, unless --path
names them.

"# janitor:ignore RULE" silences a line. A baseline is an earlier report in JSON.
Any KIND is audited too, in the same report.`,
		Example: `  janitor audit scripts
  janitor audit scripts --path skills --format markdown --output audit.md
  janitor audit scripts --format json --output baseline.json
  janitor audit scripts --baseline baseline.json --fail-on medium`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("baseline") && opts.Baseline == "" {
				return fault.Usage("--baseline is empty: give it a file")
			}
			if sameFile(opts.Baseline, flags.output) {
				return fault.Usage("--output would replace the baseline with the new findings alone. To renew it, leave out --baseline")
			}
			return a.audit(cmd.Context(), append(args, scriptsKind), opts, flags)
		},
	}
	flags.register(cmd)
	flags.registerFailOn(cmd)
	cmd.Flags().StringArrayVar(&opts.Paths, "path", nil, "audit only the file or directory `PATH` (may be repeated)")
	cmd.Flags().StringVar(&opts.Baseline, "baseline", "", "leave out the findings in `FILE`, a report written with --format json")
	cmd.Flags().BoolVar(&flags.allRows, "all", false, "list every finding: the info ones too, and however many a rule has")
	return cmd
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
