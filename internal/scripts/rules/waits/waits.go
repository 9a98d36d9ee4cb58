// Package waits holds the rules on loops and sleeps that hang, spin or waste time.
// It imports facts, rule and shell, and no other group of rules.
package waits

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{spinningLoop(), busyWait(), sleepAfterSpawn(), fixedSleep(), coarsePoll()}
}
