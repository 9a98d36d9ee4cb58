// Package values holds the rules on values and patterns that are not what the script takes them for.
// It imports facts, rule and shell, and no other group of rules.
package values

import "github.com/janitor/janitor/internal/scripts/rule"

// Rules returns the rules of this group.
func Rules() []*rule.Rule {
	return []*rule.Rule{pollutedValue(), brokenPattern(), brokenList(), ignoredFalse(), sourcedEnv(), unvalidatedInput()}
}
