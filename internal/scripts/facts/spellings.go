package facts

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file lists the texts that a word may have.

// MarkingOwn spells as ownMark what comes from $$ or mktemp.
func MarkingOwn(at *shell.Stmt, part shell.Part) string {
	if part.Var == "$" || TracePart(at, part).Has(func(s *shell.Stmt) bool { return s.Name == "mktemp" }) {
		return OwnMark
	}
	return part.Text
}

// OwnMark stands, in a spelling, for a piece that no other run can share.
const OwnMark = "\x00"

// Spellings returns the texts that a word may have. unknown spells an expansion that the script does not fix.
func Spellings(at *shell.Stmt, w shell.Word, unknown func(*shell.Stmt, shell.Part) string) []string {
	s := speller{unknown: unknown, left: Steps / 2}
	return s.word(at, w)
}

type speller struct {
	unknown func(*shell.Stmt, shell.Part) string
	left    int
}

func (s *speller) word(at *shell.Stmt, w shell.Word) []string {
	texts := []string{""}
	for part := range w.Parts {
		var longer []string
		for _, end := range s.part(at, part) {
			for _, start := range texts {
				longer = append(longer, start+end)
			}
		}
		if texts = longer[:min(len(longer), CallersRead)]; len(texts[0]) > 1024 {
			break
		}
	}
	return texts
}

func (s *speller) part(at *shell.Stmt, part shell.Part) (texts []string) {
	if part.Literal {
		return []string{part.Text}
	}
	if s.left--; s.left < 0 {
		return []string{part.Text}
	}
	fallback, hasDefault := part.Default()
	if part.Var != "" && part.Param.Repl == nil && (part.Param.Exp == nil || hasDefault || part.Required()) {
		for call, w := range Passed(at, part.Var) {
			texts = append(texts, s.word(call, w)...)
		}
		for _, a := range at.Reaching(part.Var) {
			for _, w := range append(slices.Clip(a.List[:min(len(a.List), CallersRead)]), a.Value) {
				if w.Text != "" {
					texts = append(texts, s.word(a.Stmt, w)...)
				}
			}
		}
		if len(texts) == 0 && fallback.Text != "" {
			return s.word(at, fallback)
		}
	}
	for i, text := range texts {
		// A variable's name says more than the "$1" or "$(...)" that it holds.
		if text == "$()" || len(text) == len("${1}") && strings.HasPrefix(text, "${") && shell.Positional(text[2:3]) {
			texts[i] = part.Text
		}
	}
	if len(texts) == 0 {
		return []string{s.unknown(at, part)}
	}
	return texts
}

// AsWritten spells an expansion as the script does.
func AsWritten(_ *shell.Stmt, part shell.Part) string { return part.Text }
