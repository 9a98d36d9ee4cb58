package values

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a value that should be a number, and is not, to what the script does with it.

type harm int

const (
	// cleaned is for a value that is cut down or checked before it is used.
	cleaned harm = iota
	// shown is also for a test whose error gives the right answer, as "is it more than 0" does.
	shown
	misjudged
	aborts
)

// harmOf takes the statement that prints the value. What a function prints is taken to be computed with.
func harmOf(value *shell.Stmt) (worst harm) {
	at := facts.Whole(value)
	if at.Role != shell.Subst {
		return aborts
	}
	set := at.Parent
	if len(set.Sets) == 0 || set.Sets[0].Value.Sole().Subst == nil {
		return harmIn(set, func(text string) bool { return strings.Contains(text, value.Source(value.Stmt)) })
	}
	name := set.Sets[0].Name
	mentions := func(text string) bool {
		return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) }), name)
	}
	for _, use := range facts.FirstFew(facts.ReadersAfter(set.Sets[0])) {
		if !slices.Contains(use.Reaching(name), set.Sets[0]) {
			continue
		}
		if facts.Matches(use) && use.IsTest() || facts.ContainsAny(use.Source(use.Stmt), "${"+name+"%", "${"+name+"#", "${"+name+"/") || filtersInto(use, name) {
			break
		}
		// Arithmetic under "is it more than 0" is never reached.
		if !slices.ContainsFunc(facts.Conditions(use, nil), func(c *shell.Stmt) bool { return c.Index > set.Index && slices.Contains(c.Reads, name) }) {
			worst = max(worst, harmIn(use, mentions))
		}
	}
	return worst
}

// filtersInto knows the echo of n=$(echo "$n" | tr -d '\n').
func filtersInto(use *shell.Stmt, name string) bool {
	pipe := use.Pipeline()
	return pipe != use && pipe.Role == shell.Subst && slices.ContainsFunc(pipe.Parent.Sets, func(a *shell.Assign) bool { return a.Name == name })
}

// harmIn judges one statement. holds reports whether a piece of its text has the value.
func harmIn(use *shell.Stmt, holds func(string) bool) harm {
	worst := shown
	if use.Cmd == nil || use.Last > use.Index && use.Name == "" && !facts.OnlyAssigns(use) {
		return worst
	}
	syntax.Walk(use.Cmd, func(n syntax.Node) bool {
		if sum, ok := n.(*syntax.ArithmExp); ok && holds(use.Source(sum)) {
			worst = aborts
		}
		return worst != aborts
	})
	for i, w := range use.Args {
		if w.Text != "--argjson" || i+2 >= len(use.Args) {
			continue
		}
		if json := use.Args[i+2].Sole(); holds(json.Text) || json.Subst != nil && holds(use.Source(json.Subst)) {
			return aborts
		}
	}
	if use.IsTest() && facts.ContainsAny(strings.ReplaceAll(use.Source(use.Cmd), `"`, ""), "-eq 0", "= 0") {
		return max(worst, misjudged)
	}
	return worst
}
