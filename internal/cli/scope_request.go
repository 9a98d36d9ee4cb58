package cli

import (
	"github.com/spf13/cobra"

	"github.com/janitor/janitor/internal/scope"
	"github.com/janitor/janitor/internal/scope/ledger"
)

func (f *scopeFlags) request() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "request PATH --reason TEXT",
		Short:   "Ask for one file beyond the plan, and print the request's id",
		Example: "  janitor scope request go.mod --reason 'the login form needs a new library'",
		Args:    exactly("PATH"),
		RunE: f.inProject(func(cmd *cobra.Command, project *scope.Project, args []string) error {
			r, err := project.Request(cmd.Context(), args[0], reason)
			if err != nil {
				return err
			}
			if f.say("%s", r.ID); r.State == ledger.Approved {
				f.warn(string(r.Path) + " has been approved already")
			} else {
				f.warn(string(r.Path) + " is requested. It now waits for a person, who sees it in janitor audit")
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "the `TEXT` that says why the task needs the file")
	_ = cmd.MarkFlagRequired("reason")
	return cmd
}

func (f *scopeFlags) approve() *cobra.Command {
	return f.decide("approve", "Allow the file that a request asks for", ledger.Approved)
}

func (f *scopeFlags) deny() *cobra.Command {
	return f.decide("deny", "Refuse a request, or take its approval back", ledger.Denied)
}

func (f *scopeFlags) decide(name, short string, state ledger.State) *cobra.Command {
	return &cobra.Command{
		Use:     name + " ID",
		Short:   short,
		Example: "  janitor audit scope\n  janitor scope " + name + " req-k3x7m2qa",
		Args:    exactly("ID"),
		RunE: f.inProject(func(cmd *cobra.Command, project *scope.Project, args []string) error {
			r, err := project.Decide(cmd.Context(), args[0], state)
			if err == nil {
				f.say("Request %s for %s is %s.", r.ID, r.Path, r.State)
			}
			return err
		}),
	}
}
