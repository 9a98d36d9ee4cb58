package cli

import "github.com/spf13/cobra"

func (a *app) auditScriptsCommand() *cobra.Command {
	return &cobra.Command{Use: "scripts", Hidden: true}
}
