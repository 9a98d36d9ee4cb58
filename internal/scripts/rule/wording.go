package rule

import (
	"strings"

	"github.com/janitor/janitor/internal/scripts/secret"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// Brief shortens text from a script for use in a reason, and hides what may be a secret.
func Brief(text string) string {
	const most = 60
	text, _, cut := strings.Cut(text, "\n")
	text = secret.Hide(text)
	if runes := []rune(text[:min(len(text), 4*most+4)]); len(runes) > most {
		text, cut = string(runes[:most]), true
	}
	if cut {
		return text + "..."
	}
	return text
}

// ExitFix returns a fix that exits, unless the step is a skill's, and so may be typed into a shell that exit would close.
func ExitFix(fix string, step *shell.Stmt) string {
	if step.Script.File.Skill && step.Script.Within == nil {
		return "Join the steps that depend on it with `&&`, so that a failure skips them."
	}
	return fix
}
