package audit

import (
	"context"

	"github.com/janitor/janitor/internal/scripts"
	"github.com/janitor/janitor/report"
)

// ScriptOptions say which scripts to audit. The zero value is all of the
// repository around the current directory, or else that directory.
type ScriptOptions struct {
	// Dir stands in for the current directory.
	Dir string
	// Paths limits the audit to these files and directories, taken from Dir.
	Paths []string
	// Baseline names an earlier report in JSON, whose findings are left out.
	Baseline string
}

// Scripts audits shell scripts and SKILL.md files for the faults that make
// runs leak. It runs none of them. An error means that it could not start; a
// file that could not be read or parsed is in the report's Errors.
func Scripts(ctx context.Context, opts ScriptOptions) (*report.Report, error) {
	return scripts.Audit(ctx, scripts.Options{Dir: opts.Dir, Paths: opts.Paths, Baseline: opts.Baseline})
}
