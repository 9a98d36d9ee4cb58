package audit

import (
	"context"

	"github.com/janitor/janitor/internal/scope"
	"github.com/janitor/janitor/report"
)

// ScopeOptions say which changes to check, and against what. The zero value is
// the repository around the current directory, with the contract of
// $EGG_PIPELINE_ID, or else its only one.
type ScopeOptions struct {
	// Dir stands in for the current directory.
	Dir string
	// Contract names the contract's file.
	Contract string
	// Phase is the id of a phase of the plan. The default is $EGG_SLICE_ID, or else the one in progress.
	Phase string
	// Role is the agent's. The default is $EGG_AGENT_ROLE, or else "coder".
	Role string
	// Allow lists patterns that are allowed beside the contract's, or without one.
	Allow []string
	// Base is the branch that the work will be merged into. The default is the default branch.
	Base string
	// Warn, if set, gets messages for the user that are no part of the result.
	Warn func(message string)
}

// Scope reports each changed file that lies outside a task's planned files:
// committed since the merge base, staged, unstaged or untracked. A contract
// that cannot be read is an error, and never an empty report.
func Scope(ctx context.Context, opts ScopeOptions) (*report.Report, error) {
	project, err := scope.Open(ctx, opts.Dir, scope.Options{
		Contract: opts.Contract, Phase: opts.Phase, Role: opts.Role, Allow: opts.Allow, Base: opts.Base,
	})
	if err != nil {
		return nil, err
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	return project.Check(ctx, opts.Warn)
}
