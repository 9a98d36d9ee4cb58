package ignore

import "strings"

// bytewise makes each byte a character, since to git a "?" is one byte.
func bytewise(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// translate rewrites a line from git's syntax to that of filepath.Match, which
// go-git uses. There "[!a]" would be the class of "!" and "a".
func translate(line string) string {
	var out strings.Builder
	// From end on, the line is spaces.
	for end, i := len(strings.TrimRight(line, " ")), 0; i < end; {
		text, n := line[i:i+1], 1
		switch rest := line[i:]; {
		case strings.HasPrefix(rest, `\*`):
			text, n = "[*]", 2 // go-git refuses two stars in a row, even so.
		case rest[0] == '\\' && len(rest) > 1:
			text, n = rest[:2], 2
		case strings.HasPrefix(rest, "***"):
			text = ""
		case rest[0] == '[':
			text, n = class(rest)
		}
		out.WriteString(text)
		i += n
	}
	return out.String()
}

// class translates the class that text starts with, and says how long it was.
// One that git does not understand is left open, and so matches nothing.
func class(text string) (_ string, length int) {
	out, i := []byte("["), 1
	if strings.HasPrefix(text, "[!") || strings.HasPrefix(text, "[^") {
		out, i = append(out, '^'), 2
	}
	for first, mayRange := i, false; i < len(text); i++ {
		switch c, rest := text[i], text[i+1:]; {
		case c == ']' && i > first:
			return string(out) + "]", i + 1
		case c == '[' && strings.HasPrefix(rest, ":") && strings.HasPrefix(rest[min(len(":alpha"), len(rest)):], ":]"),
			strings.HasPrefix(text[i:], "[:xdigit:]"):
			name, _, _ := strings.Cut(rest[1:], ":]")
			if named(name) == "" {
				return "[", len(text)
			}
			out, i, mayRange = append(out, named(name)...), i+len("[::]")+len(name)-1, false
		case c == '-' && mayRange && len(rest) > 0 && rest[0] != ']':
			if i++; text[i] == '\\' && i+1 < len(text) {
				i++
			}
			out, mayRange = append(out, '-', '\\', text[i]), false
		case c == '\\' && len(rest) > 0:
			i++
			out, mayRange = append(out, '\\', text[i]), true
		case strings.IndexByte("]-*", c) >= 0:
			out, mayRange = append(out, '\\', c), true
		default:
			out, mayRange = append(out, c), true
		}
	}
	return "[", len(text)
}

// named gives the members of a POSIX class.
func named(name string) string {
	return map[string]string{
		"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": " \t", "cntrl": "\x00-\x1f\x7f", "digit": "0-9", "graph": "!-~",
		"lower": "a-z", "print": " -~", "punct": "!-.:-@[-`{-~", "space": " \t\n\r", "upper": "A-Z", "xdigit": "0-9a-fA-F",
	}[name]
}
