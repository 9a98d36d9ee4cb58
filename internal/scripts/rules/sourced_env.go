package rules

import (
	"path"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func sourcedEnv() *Rule {
	return &Rule{
		Name: "sourced-env", Area: robustness, Severity: report.Info, Effort: report.Small,
		Finds: "`source .env`",
		Notes: "`.env.local`, `prod.env` and a variable that holds such a name count too.",
		Impact: "The file runs as code, so a value with a space, a `$` or a command in it breaks the script or takes it " +
			"over.",
		Fix: "Read the file line by line, and export only the names that are expected.",
		Fires: []string{
			`set -a
source .env
set +a`,
			`. "$root/.env.local"`,
			`f="${ENV_FILE:-$root/.env}"
[ -f "$f" ] && . "$f"`,
		},
		Quiet: []string{
			`while IFS== read -r name value; do
  case $name in API_URL) export "$name=$value" ;; esac
done <.env`,
			`source ./env.sh`,
			`source .venv/bin/activate`,
			`. .env/bin/activate`,
			`echo "source .env"`,
			`. /etc/tool.env`,
		},
		script: checkSourcedEnv,
	}
}

func checkSourcedEnv(p *Pass, s *shell.Script) {
	for _, st := range s.Calls("source", ".") {
		if len(st.Args) == 0 {
			continue
		}
		// A "name.env" that a package installs is shell, written to be sourced.
		dir, name := path.Split(st.Resolve(st.Args[0]))
		if name == ".env" || strings.HasSuffix(name, ".env") && !strings.Contains(dir, "/etc/") || strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, "sh") {
			p.report(siteOf(st), "%s is run as shell code", brief(name))
		}
	}
}
