// Package failures holds the rules on failures that end a script by accident, or that it never sees.
// It imports facts, rule and shell, and no other group of rules.
package failures

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{accidentalExit(), unreachedHandler(), reversedStatus(), swallowedException(), maskedStatus(), silentFailure()}
}
