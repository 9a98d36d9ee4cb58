package shell

import "strings"

// Python is a program embedded in a script, cut into logical lines.
type Python struct {
	Stmt  *Stmt
	Lines []PyLine
}

// PyLine is one Python statement, or the head of a block.
type PyLine struct {
	Line int
	// Code has no comments, and every string is reduced to "".
	Code   string
	indent int
}

// maxBlock bounds the look into one block, so that deep nesting stays cheap.
const maxBlock = 2000

// Body returns the statements under the block that line i opens.
func (p *Python) Body(i int) []PyLine {
	end := i + 1
	for end < len(p.Lines) && end-i < maxBlock && p.Lines[end].indent > p.Lines[i].indent {
		end++
	}
	return p.Lines[i+1 : end]
}

// Keyword returns the first word of the line.
func (l PyLine) Keyword() string { return leadingName(l.Code) }

func (f *File) addPython(st *Stmt, line int, text string) {
	lex := pyLexer{text: text, line: line, fresh: true}
	lex.run()
	f.Python = append(f.Python, &Python{Stmt: st, Lines: lex.lines})
	f.Comments = append(f.Comments, lex.comments...)
}

// pyLexer knows Python's strings, comments, brackets and indentation. It
// accepts anything, since a heredoc may be a template with holes in it.
type pyLexer struct {
	text     string
	line     int
	brackets int
	fresh    bool // only indentation so far on this line
	current  PyLine
	code     []byte
	lines    []PyLine
	comments []Comment
}

func (l *pyLexer) run() {
	for l.text != "" {
		c, width := l.text[0], 1
		switch {
		case c == '\n':
			if l.line++; l.brackets == 0 {
				l.flush()
				l.current.indent, l.fresh = 0, true
			}
		case c == '\\' && strings.HasPrefix(l.text, "\\\n"):
			l.line, width = l.line+1, 2
		case c == '#':
			comment, _, _ := strings.Cut(l.text, "\n")
			l.comments = append(l.comments, Comment{Line: l.line, Text: comment[1:], Alone: l.fresh})
			width = len(comment)
		case (c == ' ' || c == '\t') && len(l.code) == 0:
			if l.fresh {
				l.current.indent++
			}
		case c == '"' || c == '\'':
			l.emit('"', '"')
			width = stringWidth(l.text)
			l.line += strings.Count(l.text[:width], "\n")
		case c == ';' && l.brackets == 0:
			l.flush()
		case c == ':' && l.brackets == 0 && !strings.HasPrefix(l.text, ":=") && opensBlock(l.code):
			// What follows on the line is the block's body.
			l.flush()
			l.current.indent++
		default:
			switch c {
			case '(', '[', '{':
				l.brackets++
			case ')', ']', '}':
				l.brackets = max(0, l.brackets-1)
			}
			l.emit(c)
		}
		l.text = l.text[width:]
	}
	l.flush()
}

func (l *pyLexer) emit(code ...byte) {
	if len(l.code) == 0 {
		l.current.Line = l.line
	}
	l.code, l.fresh = append(l.code, code...), false
}

func (l *pyLexer) flush() {
	if len(l.code) > 0 {
		l.current.Code = strings.TrimSpace(string(l.code))
		l.lines, l.code = append(l.lines, l.current), l.code[:0]
	}
}

func opensBlock(code []byte) bool {
	switch leadingName(string(code[:min(len(code), 8)])) {
	case "if", "elif", "else", "while", "for", "try", "except", "finally", "with", "def", "class", "async":
		return true
	}
	return false
}

// stringWidth measures the string that text starts with.
func stringWidth(text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		case text[i] == '\n' && len(quote) == 1:
			return i
		}
	}
	return len(text)
}
