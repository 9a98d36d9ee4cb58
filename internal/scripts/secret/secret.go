// Package secret decides what a report may quote of a script. No list of the shapes of secrets would be whole, so it
// knows what is harmless, and masks the rest. Of this module it imports only shell.
package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// Mask stands for text that may be a secret.
const Mask = "***"

type patterns struct {
	// hint matches a word near which even plain text may be a secret.
	hint *regexp.Regexp
	// option matches the name of an option, without a value that is joined to it.
	option *regexp.Regexp
	// expansion matches what shell.Word spells in place of one.
	expansion *regexp.Regexp
	// natural matches a run of letters and digits that a person would write, and a generator of keys would not.
	natural *regexp.Regexp
}

var shapes = sync.OnceValue(func() patterns {
	return patterns{
		hint:      regexp.MustCompile(`(?i)key(\b|_)|token|secret|passw|passphrase|pass(\b|_)|_pwd?\b|\bpw\b|auth|bearer|cred|login`),
		option:    regexp.MustCompile(`^(--[a-z][a-z-]{0,30}(=|$)|-[a-zA-Z0-9])`),
		expansion: regexp.MustCompile(`\$\{[^}]*\}|\$\(\)`),
		natural:   regexp.MustCompile(`^([a-z]{1,20}\d?|([A-Z][a-z]{2,12}){1,3}|[A-Z]{1,8}|\d{1,5}[a-z]?)$`),
	}
})

// literal returns the text of a word without its expansions.
func literal(word string) string { return shapes().expansion.ReplaceAllString(word, "/") }

func runsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '_' || r < 128 && !shell.IsNameByte(byte(r)) })
}

// plain reports whether a word is a name, a path or a pattern. A setting, a sentence and an address with a user are not.
func plain(word string) bool {
	// An exact target of tmux is "=session:=window".
	text := strings.ReplaceAll(strings.TrimPrefix(literal(word), "="), ":=", ":")
	for _, run := range runsOf(text) {
		if !shapes().natural.MatchString(run) {
			return false
		}
	}
	return len(runsOf(text)) == 0 || !strings.ContainsAny(text, "=@ \t\n")
}

// Hide returns a name, a path or a command line up to where a secret may start: at a word that is not plain, or after an
// option or a word such as "login".
func Hide(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		option := shapes().option.FindString(word)
		switch {
		case option != "" && option != word:
			return strings.Join(append(words[:i], option+Mask), " ")
		case !plain(word):
			return strings.Join(append(words[:i], Mask), " ")
		case i+1 < len(words) && (option != "" || shapes().hint.MatchString(word)):
			return strings.Join(append(words[:i+1], Mask), " ")
		}
	}
	return text
}
