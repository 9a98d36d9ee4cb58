package cli

import "github.com/spf13/cobra"

func (a *app) scopeCommand() *cobra.Command { return &cobra.Command{Use: "scope", Hidden: true} }
