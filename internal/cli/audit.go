package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/janitor/janitor/audit"
	"github.com/janitor/janitor/internal/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kinds"
)

func (a *app) auditCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "audit [KIND...]",
		Short: "Report what is left over, most urgent first",
		Long:  "Report what agent runs have left behind, most urgent first. Nothing is changed.\n\n" + describeKinds(kinds.All()),
		Example: `  janitor audit
  janitor audit refs diffs --all
  janitor audit --format json --output audit.json --fail-on high`,
		ValidArgs: kinds.Names(kinds.All()),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "scripts") {
				return fault.Usage("scripts are audited on their own: janitor audit scripts")
			}
			if err := flags.check(); err != nil {
				return err
			}
			r, err := audit.Run(cmd.Context(), audit.Options{
				Dirs: a.dirs, AllRepos: a.allRepos, ConfigFile: a.configFile, Warn: a.warn, Progress: a.progress,
				Kinds: args, All: flags.allRows,
			})
			if err != nil {
				return err
			}
			return a.emit(r, flags)
		},
	}
	flags.register(cmd)
	flags.registerFailOn(cmd)
	cmd.Flags().BoolVar(&flags.allRows, "all", false, "list every item, the live and foreign ones too")
	cmd.AddCommand(a.auditScriptsCommand())
	return cmd
}

func describeKinds(all []*kind.Kind) string {
	var text strings.Builder
	text.WriteString("Kinds:\n")
	for _, k := range all {
		fmt.Fprintf(&text, "\n    %-10s %s", k.Name, k.Doc)
	}
	return text.String()
}
