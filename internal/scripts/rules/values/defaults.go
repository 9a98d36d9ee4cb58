package values

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file is part of polluted-value, and finds a default that adds to a value which is set.

// checkBraces finds ${json:-{}}, which ends at the first brace and leaves the second as text. A template's {{name}} is gone by then.
func checkBraces(p *rule.Pass, st *shell.Stmt) {
	for w := range facts.OperandsAndFiles(st) {
		open := ""
		for part := range w.Parts {
			if open != "" && part.Literal && strings.HasPrefix(part.Text, "}") {
				p.Report(rule.SiteOf(st), "the default ends at the first }, so whenever $%s is set it gets a second } and is no longer JSON", open).
					Fix = "Quote the default: `${json:-\"{}\"}`."
				return
			}
			if fallback, _ := part.Default(); strings.HasPrefix(fallback.Text, "{") && !facts.ContainsAny(fallback.Text, "}", "{{") {
				open = part.Var
			} else {
				open = ""
			}
		}
	}
}

// checkHalves finds ${x:+a}${x:-b}, which is meant as "a or else b".
func checkHalves(p *rule.Pass, st *shell.Stmt) {
	for w := range facts.Words(st) {
		ifSet := ""
		for part := range w.Parts {
			if fallback, _ := part.Default(); fallback.Text != "" && part.Var == ifSet {
				p.Report(rule.SiteOf(st), "whenever $%s is set, both halves are filled in, and the second prints its value", ifSet).
					Fix = "Choose between the two texts with an `if`."
				return
			}
			if ifSet = ""; part.Var != "" && part.Param.Exp != nil && part.Param.Exp.Op == syntax.AlternateUnsetOrNull {
				// A first half that ends in a space or a sign is a label for the value.
				if half := shell.NewWord(part.Param.Exp.Word).Text; half == strings.TrimRight(half, " ,-/:=#_.@") {
					ifSet = part.Var
				}
			}
		}
	}
}
