package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Escape spells out control characters, bidirectional overrides and invalid
// bytes, so that a name from outside cannot drive a terminal or forge a line.
func Escape(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unprintable) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unprintable(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(s[:n])
		}
		s = s[n:]
	}
	return b.String()
}

// EscapeLines is Escape for a message that has lines of its own.
func EscapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Escape(lines[i])
	}
	return strings.Join(lines, "\n")
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Quote makes s one word for a POSIX shell, with quotes only where needed.
func Quote(s string) string {
	special := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+./:,@", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return AlwaysQuote(s)
}

// Word is [Quote] for a command that a person pastes. What [Escape] would spell out
// is written as $'...', which bash and zsh read back as the same bytes.
func Word(s string) string {
	if Escape(s) == s {
		return Quote(s)
	}
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

// CommandLine joins the words of a command that a person pastes.
func CommandLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = Word(word)
	}
	return strings.Join(words, " ")
}

// AlwaysQuote wraps s in single quotes for a POSIX shell.
func AlwaysQuote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Nearest returns the candidate that takes the fewest edits to reach from word.
func Nearest(word string, candidates []string) string {
	best, bestCost := "", -1
	for _, c := range candidates {
		if cost := edits(strings.ToLower(word), c); bestCost < 0 || cost < bestCost {
			best, bestCost = c, cost
		}
	}
	return best
}

func edits(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			swap := diagonal
			if a[i] != b[j] {
				swap++
			}
			diagonal, row[j+1] = row[j+1], min(swap, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Tilde shortens the home directory to "~" in each word of text that starts
// with it. From a quote on it stays as it is, since a shell would not expand it.
func Tilde(text, home string) string {
	if len(home) < 2 || !strings.Contains(text, home) {
		return text
	}
	words, quoted := strings.Split(text, " "), false
	for i, word := range words {
		if rest, ok := strings.CutPrefix(word, home); ok && (rest == "" || rest[0] == '/') && !quoted {
			words[i] = "~" + rest
		}
		quoted = quoted || strings.HasPrefix(strings.TrimPrefix(word, "$"), "'")
	}
	return strings.Join(words, " ")
}

// Show makes text from outside fit for a screen: [Tilde], then [Escape].
func Show(text, home string) string { return Escape(Tilde(text, home)) }

// CutLeft shortens a name to width columns, and keeps its end.
func CutLeft(name string, width int) string {
	if over := runewidth.StringWidth(name) - width; over > 0 {
		return runewidth.TruncateLeft(name, over+1, "…")
	}
	return name
}
