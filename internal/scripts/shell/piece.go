package shell

import (
	"fmt"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// piece is a run of shell that is parsed on its own: a script, a fence or a heredoc.
type piece struct {
	text string
	line int // of the file, at which text starts
	zsh  bool
}

func (p *piece) lineOf(pos syntax.Pos) int { return p.line + max(int(pos.Line()), 1) - 1 }

func (p *piece) source(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(p.text))
	return p.text[min(int(n.Pos().Offset()), end):end]
}

func (p *piece) skipped() bool {
	if !strings.Contains(p.text, skipMark) {
		return false
	}
	for line := range strings.Lines(p.text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "#"); ok && strings.HasPrefix(strings.TrimSpace(rest), skipMark) {
			return true
		}
	}
	return false
}

// parse tries the likeliest dialect first, and keeps its error. Scripts that
// say "sh" often use bash's syntax, and the other way round for "((".
func (p *piece) parse() (*syntax.File, error) {
	dialects := []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX, syntax.LangMirBSDKorn, syntax.LangZsh}
	if p.zsh {
		dialects = []syntax.LangVariant{syntax.LangZsh, syntax.LangBash}
	}
	p.text = quoteLets(p.text)
	var first error
	for i, lang := range dialects {
		// The last two accept much that is simply broken in bash.
		if i >= 2 && !strings.Contains(strings.ToLower(p.text), strings.TrimPrefix(lang.String(), "m")) {
			continue
		}
		parser := syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true))
		tree, err := parser.Parse(shallowReader{strings.NewReader(p.text)}, "")
		if err == nil {
			return tree, checkDepth(tree)
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// quoteLets makes "let n++ # why" a plain command. The parser would take the comment for arithmetic.
func quoteLets(text string) string {
	if !strings.Contains(text, "let ") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if code := strings.TrimLeft(line, " \t"); strings.HasPrefix(code, "let ") && strings.Contains(code, "#") {
			line = `\` + code
		}
		out.WriteString(line)
	}
	return out.String()
}

type depthError struct{}

func (depthError) Error() string {
	return fmt.Sprintf("is nested over the limit of %d levels", MaxDepth)
}

// shallowReader stops the parser before it overflows the stack, which no
// recover could catch. The parser has no limit of its own, but it reads in
// small steps from wherever it has recursed to.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(buf []byte) (int, error) {
	const framesPerLevel = 25 // parentheses in arithmetic take the most
	var pc [1]uintptr
	if runtime.Callers(MaxDepth*framesPerLevel, pc[:]) > 0 {
		return 0, depthError{}
	}
	return r.text.Read(buf)
}

func checkDepth(tree *syntax.File) (err error) {
	depth := 0
	syntax.Walk(tree, func(n syntax.Node) bool {
		switch {
		case n == nil:
			depth--
		case depth == MaxDepth:
			err = depthError{}
			return false
		default:
			depth++
		}
		return true
	})
	return err
}
