// Package leaks holds the rules on jobs, files, locks and traps that a run leaves behind or shares by accident.
// It imports facts, rule and shell, and no other group of rules.
package leaks

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{resumingTrap(), expiredLocal(), unsafeLock(), leakedJob(), leakedResource(), replacedTrap(), fixedTempName()}
}
