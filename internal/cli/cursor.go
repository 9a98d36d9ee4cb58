package cli

import "github.com/spf13/cobra"

func (a *app) cursorCommand() *cobra.Command { return &cobra.Command{Use: "cursor", Hidden: true} }
