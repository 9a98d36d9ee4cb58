package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads find's command line.

// namesSought returns the last pattern that a find holds names against. It is empty if there is none.
func namesSought(find *shell.Stmt) (pattern shell.Word) {
	for i, w := range find.Args[:max(0, len(find.Args)-1)] {
		if oneOf(w.Text, "-name", "-iname", "-path", "-regex") {
			pattern = find.Args[i+1]
		}
	}
	return pattern
}

// findStarts returns the directories that a find searches.
func findStarts(find *shell.Stmt) []shell.Word {
	starts := slices.DeleteFunc(slices.Clone(find.Args), func(w shell.Word) bool { return oneOf(w.Text, "", "-H", "-L", "-P") })
	if end := slices.IndexFunc(starts, func(w shell.Word) bool { return strings.ContainsAny(w.Text[:1], `-(!\`) }); end >= 0 {
		return starts[:end]
	}
	return starts
}

// findDeletes reports whether what a find lists is removed: by itself, or by xargs.
func findDeletes(find *shell.Stmt) bool {
	return find.Has("-delete") || slices.ContainsFunc(head(find.Pipeline().Tree()), func(s *shell.Stmt) bool {
		return slices.ContainsFunc(s.Deeds(), func(d *shell.Stmt) bool { return d.Name == "rm" && d.Feeder != nil })
	})
}
