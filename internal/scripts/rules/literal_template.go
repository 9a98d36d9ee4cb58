package rules

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func literalTemplate() *Rule {
	return &Rule{
		Name: "literal-template", Area: portability, Severity: report.Medium, Effort: report.Trivial, Idiom: true,
		Finds:  "a `mktemp` template with text after its Xs, which on macOS is a fixed name",
		Notes:  "macOS fills in only Xs at the very end. With `-t` it adds its own, and a template that holds the process id is unique anyway.",
		Lesser: "an EXIT trap removes the file, the name has a variable in it, the script goes on without the file, or it is plainly for Linux",
		Impact: "A second run at the same time fails, and once a killed run has left the file behind, so does every later one.",
		Fix:    "End the template with its Xs. If the extension matters, make a directory with `mktemp -d` and name the file in it.",
		Fires: []string{
			`prompt=$(mktemp /tmp/prompt-XXXXXX.md)`,
			`template="${TMPDIR:-/tmp}/answer.XXXXX.json"
answer=$(mktemp "$template") || exit`,
		},
		Mild: []string{
			`unit=$(mktemp /tmp/agent-XXXXXX.service)
systemctl --user link "$unit"`,
			`prompt=$(mktemp /tmp/prompt-XXXXXX.md)
trap 'rm -f "$prompt"' EXIT`,
			`prompt=$(mktemp "/tmp/$task-XXXXXX.md")`,
			`prompt=$(mktemp /tmp/prompt-XXXXXX.md || true)`,
		},
		Quiet: []string{
			`prompt=$(mktemp /tmp/prompt-XXXXXX)`,
			`prompt=$(mktemp -t prompt.XXXXXX.md)`,
			`prompt=$(mktemp "/tmp/prompt-$$-XXXXXX.md")`,
			`prompt=$(mktemp /tmp/prompt-XXXXXX.md) || prompt=/tmp/prompt-$$.md`,
		},
		script: checkLiteralTemplate,
	}
}

func checkLiteralTemplate(p *Pass, s *shell.Script) {
	forLinux := len(s.Calls("mktemp")) > 0 && s.File.Mentions("date -d", "/mnt/", "/proc/", "systemctl", "apt-get", "Ubuntu") && !s.File.Mentions("Darwin", "darwin", "macOS", "BSD")
	for _, st := range s.Calls("mktemp") {
		operands := st.Operands()
		if len(operands) != 1 || st.Flag("tp") || containsAny(st.Source(st.Cmd), " --") {
			continue
		}
		template := st.Resolve(operands[0])
		if name := path.Base(template); strings.Contains(name, "XXX") && !strings.HasSuffix(name, "X") && !containsAny(template, "${$}", "${RANDOM}") {
			a := assignmentOf(st)
			if a != nil && hasFallback(a) {
				continue
			}
			p.report(siteOf(st), "on macOS every run gets the same name, %s, and fails if it exists", brief(name)).
				mildIf(forLinux || strings.Contains(name, "$") || st.Role == shell.Left || a != nil && p.traps(s).covers(a, st))
		}
	}
}

// hasFallback knows `name=$(...) || name=other`.
func hasFallback(a *shell.Assign) bool {
	if a.Stmt.Role != shell.Left || a.Stmt.Parent.Op() != syntax.OrStmt {
		return false
	}
	_, other := sides(a.Stmt.Parent)
	return len(other.Sets) > 0 && other.Sets[0].Name == a.Name && other.Sets[0].Value.Text != ""
}
