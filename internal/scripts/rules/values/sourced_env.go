package values

import (
	"path"
	"strings"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// sourcedEnv finds `source .env`.
//
// `.env.local`, `prod.env` and a variable that holds such a name count too.
func sourcedEnv() *rule.Rule {
	return &rule.Rule{
		Name: "sourced-env", Area: rule.Robustness, Severity: report.Info, Effort: report.Small,
		Impact: "The file runs as code, so a value with a space, a `$` or a command in it breaks the script or takes it " +
			"over.",
		Fix:    "Read the file line by line, and export only the names that are expected.",
		Script: checkSourcedEnv,
	}
}

func checkSourcedEnv(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Calls("source", ".") {
		if len(st.Args) == 0 {
			continue
		}
		// A "name.env" that a package installs is shell, written to be sourced.
		dir, name := path.Split(st.Resolve(st.Args[0]))
		if name == ".env" || strings.HasSuffix(name, ".env") && !strings.Contains(dir, "/etc/") || strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, "sh") {
			p.Report(rule.SiteOf(st), "%s is run as shell code", rule.Brief(name))
		}
	}
}
