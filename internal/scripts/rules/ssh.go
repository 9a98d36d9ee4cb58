package rules

import (
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads ssh's command line.

const (
	sshValued = "BbcDEeFIiJLlmOopQRSWw"
	// With one of these, ssh sends no input: it is told so, or it runs no command.
	sshInputless = "nfNGOQV"
)

// sshReadsInput reads the options on both sides of the host, and not those of the remote command.
// It is false where a variable may hold more of them.
func sshReadsInput(s *shell.Stmt) bool {
	var words []string
	for _, w := range head(s.Args) {
		if text := s.Resolve(w); w.Sole().Var != "" && strings.HasPrefix(text, "-") {
			words = append(words, strings.Fields(text)...)
		} else {
			words = append(words, text)
		}
	}
	for i, hasHost := 0, false; i < len(words) && words[i] != "--"; i++ {
		letters, isOption := strings.CutPrefix(words[i], "-")
		if !isOption {
			if strings.HasPrefix(letters, "$") && nameHas(letters, "opts", "options", "args", "flags") {
				return false
			}
			if hasHost {
				break
			}
			hasHost = true
			continue
		}
		if at := strings.IndexAny(letters, sshValued); at >= 0 {
			value := letters[at+1:]
			if letters = letters[:at+1]; value == "" && i+1 < len(words) {
				i++
				value = words[i]
			}
			if setting := strings.ToLower(strings.NewReplacer(" ", "", "=", "").Replace(value)); letters[at] == 'o' &&
				oneOf(setting, "stdinnullyes", "sessiontypenone") {
				return false
			}
		}
		if strings.ContainsAny(letters, sshInputless) {
			return false
		}
	}
	return true
}
