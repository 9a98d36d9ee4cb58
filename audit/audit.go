// Package audit reports what agent runs have left behind, and the faults in
// scripts that cause it. It changes nothing that it reports on.
// Of the public packages it imports only report.
package audit

import (
	"context"

	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

// Options say what to audit. The zero value is every kind, for the repository
// around the current directory if there is one.
type Options struct {
	// Dirs each lie in a repository to audit.
	Dirs []string
	// AllRepos adds the repositories seen so far and those under the configured roots.
	AllRepos bool
	// ConfigFile replaces the user's config file.
	ConfigFile string
	// Kinds limits the audit to these kinds.
	Kinds []string
	// All also lists the items that are live or foreign.
	All bool
	// Warn, if set, gets messages for the user that are no part of the result.
	Warn func(message string)
	// Progress, if set, hears of slow work, and gets "" when that ends.
	Progress func(message string)
}

// Run audits. An error means that it could not start; what could not be read
// along the way is in the report's Errors.
func Run(ctx context.Context, opts Options) (*report.Report, error) {
	of, err := leftovers.All().Pick(opts.Kinds)
	if err != nil {
		return nil, err
	}
	env, err := sweep.Open(ctx, sweep.Options{
		Dirs: opts.Dirs, AllRepos: opts.AllRepos, ConfigFile: opts.ConfigFile, Warn: opts.Warn, Progress: opts.Progress,
	})
	if err != nil {
		return nil, err
	}
	return sweep.Scan(ctx, env, of).Audit(opts.All), nil
}
