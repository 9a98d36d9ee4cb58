package cli

import (
	"github.com/spf13/cobra"

	"github.com/janitor/janitor/audit"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope"
	"github.com/janitor/janitor/report"
)

// scopeFlags are those that every scope command takes.
type scopeFlags struct {
	*app
	opts scope.Options
}

func (a *app) scopeCommand() *cobra.Command {
	f := &scopeFlags{app: a}
	cmd := &cobra.Command{
		Use:   "scope",
		Short: "Keep an agent's changes inside its planned files",
		Long: `Keep an agent's changes inside the files that its task's contract plans. The
contract is in .egg-state/contracts/; without one, use --allow.`,
		Example: "  janitor scope show\n  janitor scope check --allow 'src/auth/*'\n  janitor scope install",
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.opts.Contract, "contract", "", "the contract's `FILE` (default: that of $EGG_PIPELINE_ID, else the only one)")
	flags.StringVar(&f.opts.Phase, "phase", "", "the `ID` of the plan's phase or slice (default: $EGG_SLICE_ID, else the one in progress)")
	flags.StringVar(&f.opts.Role, "role", "", "the agent's `ROLE` (default: $EGG_AGENT_ROLE, else coder)")
	flags.StringArrayVar(&f.opts.Allow, "allow", nil, "allow the files that match `PATTERN` (may be repeated)")
	return group(cmd, f.show(), f.check(), f.commit(), f.request(), f.approve(), f.deny(), f.install(), f.guard())
}

func (f *scopeFlags) registerBase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.opts.Base, "base", "", "the `REF` that the work will be merged into (default: the default branch)")
}

// dir checks the flags, and returns the directory to work in.
func (f *scopeFlags) dir(cmd *cobra.Command) (string, error) {
	for _, name := range []string{"contract", "phase", "role", "base"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return "", fault.Usage("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return f.oneDir()
}

// inProject makes a command's RunE of a function that needs the repository.
func (f *scopeFlags) inProject(run func(*cobra.Command, *scope.Project, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := f.dir(cmd)
		if err != nil {
			return err
		}
		project, err := scope.Open(cmd.Context(), dir, f.opts)
		if err != nil {
			return err
		}
		return run(cmd, project, args)
	}
}

func (f *scopeFlags) show() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Print the allowed patterns and where each comes from",
		Example: "  janitor scope show\n  janitor scope show --phase phase-2 --format json",
		Args:    cobra.NoArgs,
	}
	format := listFormat(cmd)
	cmd.RunE = f.inProject(func(cmd *cobra.Command, project *scope.Project, _ []string) error {
		s, err := project.Scope(cmd.Context())
		switch {
		case err != nil:
			return err
		case *format == report.JSON:
			return printJSON(f.stdout, struct {
				Schema     int             `json:"schema"`
				Contract   string          `json:"contract"`
				Phase      string          `json:"phase"`
				Role       string          `json:"role"`
				Restricted bool            `json:"restricted"`
				Reason     string          `json:"reason,omitempty"`
				Patterns   []scope.Allowed `json:"patterns"`
			}{report.Schema, s.Contract, s.Phase, s.Role, s.Unrestricted == "", s.Unrestricted, s.Patterns()})
		case s.Unrestricted != "":
			f.say("The scope is unrestricted: %s.", s.Unrestricted)
			return nil
		case s.Phase != "":
			f.say("Scope of %s in %s:", s.Phase, s.Contract)
		}
		var rows [][]string
		for _, a := range s.Patterns() {
			for i, source := range a.Sources {
				if rows = append(rows, []string{"", source}); i == 0 {
					rows[len(rows)-1][0] = a.Pattern
				}
			}
		}
		return printColumns(f.stdout, rows)
	})
	return cmd
}

func (f *scopeFlags) check() *cobra.Command {
	flags := reportFlags{failOn: report.Info}
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Report the changes that are out of scope",
		Long: `Report the changes that are out of scope: committed since the merge base, staged,
unstaged or untracked. The exit status is 1 if there are any.`,
		Example: "  janitor scope check\n  janitor scope check --base origin/release --format sarif",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := f.dir(cmd)
			if err != nil {
				return err
			}
			if err := flags.check(); err != nil {
				return err
			}
			o := f.opts
			r, err := audit.Scope(cmd.Context(), audit.ScopeOptions{
				Dir: dir, Contract: o.Contract, Phase: o.Phase, Role: o.Role, Allow: o.Allow, Base: o.Base, Warn: f.warn,
			})
			if err != nil {
				return err
			}
			return f.emit(r, flags)
		},
	}
	flags.register(cmd)
	f.registerBase(cmd)
	cmd.Flags().BoolVar(&flags.allRows, "all", false, "list every file, however many there are")
	return cmd
}
