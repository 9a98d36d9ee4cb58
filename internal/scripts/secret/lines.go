package secret

import (
	"cmp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// Lines returns the lines of a file as a report may show them: without comments, and with each literal masked that may be a
// secret. A line that was not read as code is masked whole.
func Lines(f *shell.File) []string {
	lines := make([]string, len(f.Lines))
	for i, line := range f.Lines {
		if strings.TrimSpace(line) != "" {
			lines[i] = Mask
		}
	}
	// A script in a heredoc comes after the one that holds it, and so takes the place of the masked heredoc.
	for _, script := range f.Scripts {
		for rest := script.Stmts; len(rest) > 0; {
			var edits []edit
			first := rest[0]
			for ; len(rest) > 0 && rest[0].SameFence(first); rest = rest[1:] {
				edits = append(edits, editsOf(rest[0])...)
			}
			text, line := first.Piece()
			copy(lines[min(line-1, len(lines)):], strings.Split(strings.TrimSuffix(apply(text, edits), "\n"), "\n"))
		}
	}
	for _, c := range f.Comments {
		if c.Line <= len(lines) {
			lines[c.Line-1] = withoutComment(lines[c.Line-1], c)
		}
	}
	for _, py := range f.Python {
		showPython(lines, f.Lines, py)
	}
	return lines
}

// edit replaces a range of bytes.
type edit struct {
	from, to int
	text     string
}

// apply keeps each line in its place: every line of a range that has several gets the replacement.
func apply(text string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		from, to := max(done, e.from), min(e.to, len(text))
		if from >= to {
			continue
		}
		lines := strings.Split(text[from:to], "\n")
		for i, line := range lines {
			if strings.TrimSpace(line) != "" {
				lines[i] = e.text
			}
		}
		out.WriteString(text[done:from] + strings.Join(lines, "\n"))
		done = to
	}
	return out.String() + text[done:]
}

func withoutComment(line string, c shell.Comment) string {
	if at := strings.LastIndex(line, "#"+strings.TrimRight(c.Text, " \t\\")); at >= 0 {
		return strings.TrimRight(line[:at], " \t")
	}
	return line
}

// showPython puts in the code of a program, which has no strings, wherever a line holds nothing else.
func showPython(lines, original []string, py *shell.Python) {
	for i, l := range py.Lines {
		if l.Line <= py.Stmt.Line || l.Line > len(lines) {
			continue
		}
		code := strings.ReplaceAll(l.Code, `""`, `"`+Mask+`"`)
		if len(py.Body(i)) > 0 {
			code += ":"
		}
		if i > 0 && py.Lines[i-1].Line == l.Line {
			lines[l.Line-1] += " " + code
		} else {
			line := original[l.Line-1]
			lines[l.Line-1] = line[:len(line)-len(strings.TrimLeft(line, " \t"))] + code
		}
	}
}
