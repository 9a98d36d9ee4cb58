// Package rules lists the rules of the script audit. It imports their groups, which are the packages below it.
package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/rules/failures"
	"github.com/janitor/janitor/internal/scripts/rules/hazards"
	"github.com/janitor/janitor/internal/scripts/rules/leaks"
	"github.com/janitor/janitor/internal/scripts/rules/structure"
	"github.com/janitor/janitor/internal/scripts/rules/values"
	"github.com/janitor/janitor/internal/scripts/rules/waits"
)

// All returns the rules in the order that a report gives findings of one severity.
func All() []*rule.Rule {
	return slices.Concat(hazards.Rules(), leaks.Rules(), failures.Rules(), values.Rules(), waits.Rules(), structure.Rules())
}
