package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file reads find's command line.

// NamesSought returns the last pattern that a find holds names against. It is empty if there is none.
func NamesSought(find *shell.Stmt) (pattern shell.Word) {
	for i, w := range find.Args[:max(0, len(find.Args)-1)] {
		if OneOf(w.Text, "-name", "-iname", "-path", "-regex") {
			pattern = find.Args[i+1]
		}
	}
	return pattern
}

// FindStarts returns the directories that a find searches.
func FindStarts(find *shell.Stmt) []shell.Word {
	starts := slices.DeleteFunc(slices.Clone(find.Args), func(w shell.Word) bool { return OneOf(w.Text, "", "-H", "-L", "-P") })
	if end := slices.IndexFunc(starts, func(w shell.Word) bool { return strings.ContainsAny(w.Text[:1], `-(!\`) }); end >= 0 {
		return starts[:end]
	}
	return starts
}

// FindDeletes reports whether what a find lists is removed: by itself, or by xargs.
func FindDeletes(find *shell.Stmt) bool {
	return find.Has("-delete") || slices.ContainsFunc(Head(find.Pipeline().Tree()), func(s *shell.Stmt) bool {
		return slices.ContainsFunc(s.Commands(), func(d *shell.Stmt) bool { return d.Name == "rm" && d.Feeder != nil })
	})
}
