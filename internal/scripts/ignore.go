package scripts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

const ignoreMark = "janitor:ignore"

// ignores holds, by line, the words of the ignore comments that apply to it.
type ignores map[int][]string

// readIgnores gives a comment to its own line or, if it stands alone, to the next line of code.
func readIgnores(f *shell.File) ignores {
	var found ignores
	for _, c := range f.Comments {
		_, rest, ok := strings.Cut(c.Text, ignoreMark)
		if !ok || strings.HasPrefix(rest, "-") {
			continue
		}
		line := c.Line
		for c.Alone && line < min(len(f.Lines), c.Line+10) && noCode(f.Lines[line-1]) {
			line++
		}
		rest, _, _ = strings.Cut(rest, " -- ")
		words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(" \t,:=", r) })
		if len(words) == 0 {
			words = []string{""}
		}
		if found == nil {
			found = ignores{}
		}
		found[line] = append(found[line], words...)
	}
	return found
}

func noCode(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// at returns the words for a site's first and last line. Those between belong
// to other commands, whose comments are not about this one.
func (i ignores) at(s rule.Site) []string { return slices.Concat(i[s.Line], i[s.End]) }

// misspelt explains an ignore comment that names no rule at all.
func misspelt(words []string, name string, known []string) string {
	if len(words) == 0 || slices.ContainsFunc(words, func(w string) bool { return slices.Contains(known, w) }) {
		return ""
	}
	return fmt.Sprintf(" (the comment names no rule: write \"# %s %s\")", ignoreMark, name)
}
