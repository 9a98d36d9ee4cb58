// Package structure holds the rules on repeated code, and code that depends on where and how it is run.
// It imports facts, rule and shell, and no other group of rules.
package structure

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{tmuxServerMismatch(), bashSource(), pathClimb(), duplicateBlock(), trappedHelper()}
}
