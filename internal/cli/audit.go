package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/audit"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/report"
)

func (a *app) auditCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "audit [KIND...]",
		Short: "Report what is left over, most urgent first",
		Long:  "Report what agent runs have left behind, most urgent first. Nothing is changed.\n\n" + describeKinds(leftovers.All()),
		Example: `  janitor audit
  janitor audit refs diffs --all
  janitor audit --format json --output audit.json --fail-on high`,
		ValidArgs: leftovers.All().Names(),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.audit(cmd.Context(), args, audit.ScriptOptions{}, flags)
		},
	}
	flags.register(cmd)
	flags.registerFailOn(cmd)
	cmd.Flags().BoolVar(&flags.allRows, "all", false, "list every item, the live and foreign ones too")
	cmd.AddCommand(a.auditScriptsCommand())
	return cmd
}

// scriptsKind is audited only when it is named, and has flags of its own.
const scriptsKind = "scripts"

// audit writes one report on the named kinds, or if none is named on all but scripts.
func (a *app) audit(ctx context.Context, names []string, scripts audit.ScriptOptions, flags reportFlags) (err error) {
	if err := flags.check(); err != nil {
		return err
	}
	leftovers := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == scriptsKind })
	r := &report.Report{}
	if len(names) == 0 || len(leftovers) > 0 {
		r, err = audit.Run(ctx, audit.Options{
			Dirs: a.dirs, AllRepos: a.allRepos, ConfigFile: a.configFile, Warn: a.warn, Progress: a.progress,
			Kinds: leftovers, All: flags.allRows,
		})
		if err != nil {
			return err
		}
	}
	if len(leftovers) < len(names) {
		if scripts.Dir, err = a.oneDir(); err != nil {
			return err
		}
		flags.width = scriptsWidth
		more, err := audit.Scripts(ctx, scripts)
		if err != nil {
			return err
		}
		if len(leftovers) == 0 {
			// Alone, it keeps its own order, which has tests and examples last.
			return a.emit(more, flags)
		}
		r.Add(more)
	}
	return a.emit(r, flags)
}

func describeKinds(all kind.List) string {
	var text strings.Builder
	text.WriteString("Kinds:\n")
	for _, k := range all {
		fmt.Fprintf(&text, "\n    %-10s %s", k.Name, k.Doc)
	}
	return text.String()
}
