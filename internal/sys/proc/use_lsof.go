package proc

import (
	"strconv"
	"strings"
)

// parseLsof reads the output of `lsof -F pRcfn0`: fields that end in NUL, each
// with a letter in front that says what it is. It is built on every system so
// that every system tests it.
func parseLsof(out string) []Use {
	var (
		uses       []Use
		descriptor string
	)
	for field := range strings.SplitSeq(out, "\x00") {
		if field = strings.TrimLeft(field, "\n"); field == "" {
			continue
		}
		letter, value := field[0], field[1:]
		if pid, err := strconv.Atoi(value); letter == 'p' && err == nil {
			uses, descriptor = append(uses, Use{PID: pid}), ""
		}
		if len(uses) == 0 {
			continue
		}
		switch u := &uses[len(uses)-1]; {
		case letter == 'c':
			u.Name = unescapeLsof(value)
		case letter == 'R':
			u.Parent, _ = strconv.Atoi(value)
		case letter == 'f':
			descriptor = value
		case letter != 'n' || !strings.HasPrefix(value, "/"):
		case descriptor == "cwd":
			u.Dir = unescapeLsof(value)
		default:
			u.Files = append(u.Files, unescapeLsof(value))
			// lsof calls the program and whatever else is mapped "txt".
			if descriptor == "0" || descriptor == "1" || descriptor == "2" || descriptor == "txt" {
				u.Given = append(u.Given, unescapeLsof(value))
			}
		}
	}
	return uses
}

// unescapeLsof undoes the C escapes that lsof writes for bytes outside ASCII.
func unescapeLsof(s string) string {
	var b strings.Builder
	for s != "" {
		if value, multibyte, rest, err := strconv.UnquoteChar(s, 0); s[0] == '\\' && err == nil && !multibyte {
			b.WriteByte(byte(value))
			s = rest
		} else {
			b.WriteByte(s[0])
			s = s[1:]
		}
	}
	return b.String()
}
