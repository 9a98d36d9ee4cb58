package rules

import (
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file splits a jq filter into tokens. The Go library that parses jq takes too long to start.

// jqTokens returns the words, fields, variables and signs of a filter. Each stretch of a string's text is one `"`,
// and what a string fills in stands between "(" and ")".
func jqTokens(filter string) (tokens []string) {
	// resume has, for each open parenthesis, whether a string goes on after it.
	var resume []bool
	for inString := false; filter != ""; {
		size := 1
		switch c := filter[0]; {
		case inString && strings.HasPrefix(filter, `\(`):
			tokens, resume, inString, size = append(tokens, "("), append(resume, true), false, 2
		case inString && c == '\\':
			size = 2
		case c == '"':
			tokens, inString = append(tokens, `"`), !inString
		case inString, c == ' ', c == '\t', c == '\n':
		case c == '#':
			comment, _, _ := strings.Cut(filter, "\n")
			size = len(comment)
		default:
			size = jqTokenSize(filter)
			tokens = append(tokens, filter[:size])
			if c == '(' {
				resume = append(resume, false)
			} else if last := len(resume) - 1; c == ')' && last >= 0 {
				inString, resume = resume[last], resume[:last]
			}
		}
		filter = filter[min(size, len(filter)):]
	}
	return tokens
}

func jqTokenSize(text string) int {
	if len(text) > 1 && oneOf(text[:2], "//", "==", "!=") {
		return 2
	}
	size := 1
	if first := text[0]; first == '$' || first == '.' || shell.IsNameByte(first) {
		number := '0' <= first && first <= '9'
		for size < len(text) && (shell.IsNameByte(text[size]) || number && text[size] == '+' && (text[size-1] == 'e' || text[size-1] == 'E')) {
			size++
		}
	}
	return size
}
