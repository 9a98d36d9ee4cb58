// Package hazards holds the rules on commands that can destroy work, or hit what belongs to someone else.
// It imports facts, rule and shell, and no other group of rules.
package hazards

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{forcedRemoval(), unguardedDelete(), unverifiedPid(), tmuxPrefixTarget(), discardedChanges(), uncheckedCd()}
}
