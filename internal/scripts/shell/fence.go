package shell

import (
	"regexp"
	"strings"
	"sync"
)

// fences returns the shell fences of a Markdown document.
func fences(lines []string) []piece {
	var pieces []piece
	for i := 0; i < len(lines); i++ {
		// A fence may sit in a list or a quotation.
		opening := strings.TrimLeft(lines[i], " \t>-*+.0123456789")
		if !strings.HasPrefix(opening, "```") && !strings.HasPrefix(opening, "~~~") {
			continue
		}
		info := strings.TrimLeft(opening, opening[:1])
		if opening[0] == '`' && strings.Contains(info, "`") {
			continue // a code span
		}
		mark, margin := opening[:len(opening)-len(info)], lines[i][:len(lines[i])-len(opening)]
		first := i + 1
		var body []string
		for i++; i < len(lines); i++ {
			line := outdent(lines[i], margin)
			if t := strings.TrimSpace(line); strings.HasPrefix(t, mark) && strings.Trim(t, mark[:1]) == "" {
				break
			}
			body = append(body, strings.TrimRight(line, " \t"))
		}
		lang := language(info)
		session := lang == "console" || lang == "shell-session"
		if !session && lang != "shell" && lang != "shellscript" && !IsShell(lang) {
			continue
		}
		if session || len(body) > 0 && strings.HasPrefix(body[0], "$ ") {
			keepTyped(body)
		}
		pieces = append(pieces, piece{text: fillPlaceholders(strings.Join(body, "\n") + "\n"), line: first + 1, zsh: lang == "zsh"})
	}
	return pieces
}

func language(info string) string {
	words := strings.FieldsFunc(strings.ToLower(info), func(r rune) bool { return strings.ContainsRune(" \t{}.,:", r) })
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

func outdent(line, margin string) string {
	n := 0
	for n < len(margin) && n < len(line) && (line[n] == ' ' || line[n] == margin[n] && (line[n] == '\t' || line[n] == '>')) {
		n++
	}
	return line[n:]
}

// keepTyped blanks the output in a transcript, and drops its prompts.
func keepTyped(body []string) {
	continued := false
	for i, line := range body {
		typed, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			typed, ok = strings.CutPrefix(line, "> ")
		}
		if !ok && !continued {
			typed = ""
		}
		body[i], continued = typed, strings.HasSuffix(typed, `\`)
	}
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<+\pL(?:[\pL\d _./|:,#@&'-]*[\pL\d._])?>`)
})

// fillPlaceholders turns "<pr number>" into the plain word "_pr_number_".
func fillPlaceholders(text string) string {
	return placeholder().ReplaceAllStringFunc(text, func(m string) string {
		if strings.HasPrefix(m, "<<") {
			return m
		}
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune("<> |#&'", r) {
				return '_'
			}
			return r
		}, m)
	})
}
