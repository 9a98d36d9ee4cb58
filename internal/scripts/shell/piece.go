package shell

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"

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
	// Tcl programs begin as a shell script that hands the file over.
	if start := p.text[:min(len(p.text), 1024)]; strings.Contains(start, "\\\nexec wish") || strings.Contains(start, "\\\nexec tclsh") {
		return true
	}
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

// maxRepairs bounds how often one piece is parsed again.
const maxRepairs = 20

// parse tries the likeliest dialect first, and keeps its error. It leaves in text what it parsed.
func (p *piece) parse() (*syntax.File, error) {
	likeliest, others := syntax.LangBash, []syntax.LangVariant{syntax.LangPOSIX}
	// These accept much that is simply broken in bash, so the text must give a reason.
	for _, lang := range []syntax.LangVariant{syntax.LangMirBSDKorn, syntax.LangZsh} {
		if strings.Contains(p.text, strings.TrimPrefix(lang.String(), "m")) {
			others = append(others, lang)
		}
	}
	if p.zsh {
		likeliest, others = syntax.LangZsh, []syntax.LangVariant{syntax.LangBash}
	}
	original := p.text
	tree, err := p.parseAs(likeliest)
	for range maxRepairs {
		if at, _, refused := refusal(err); !refused || !p.repair(int(at.Line())) {
			break
		}
		tree, err = p.parseAs(likeliest)
	}
	if _, _, refused := refusal(err); refused {
		p.text = original
		for _, lang := range others {
			if tree, otherErr := p.parseAs(lang); otherErr == nil {
				return tree, nil
			}
		}
	}
	return tree, err
}

func (p *piece) parseAs(lang syntax.LangVariant) (*syntax.File, error) {
	parser := syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true))
	tree, err := parser.Parse(shallowReader{strings.NewReader(p.text)}, "")
	if err != nil {
		return nil, err
	}
	return tree, checkDepth(tree)
}

// refusal says where and why the parser gave up.
func refusal(err error) (at syntax.Pos, why string, ok bool) {
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		return e.Pos, e.Text, true
	}
	if e, ok := errors.AsType[syntax.LangError](err); ok {
		return e.Pos, "this shell has no " + e.Feature, true
	}
	return at, "", false
}

// These match a key without quotes: after a name, and as an entry of a table.
var (
	bareKey   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w)\[([^][@*"'][^]["']*)\]`) })
	bareEntry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s(])\[([^]["']+)\]=`) })
)

func quoteEntries(line string) string {
	return bareEntry().ReplaceAllString(strings.ReplaceAll(line, "]+=", "]="), `$1["$2"]=`)
}

var defaultedLength = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\$\{#\w+(\[[@*]\])?):-\d*\}`) })

// zshFlags matches an expansion that only zsh can make, such as ${(%):-%x}. Bash minds it only if it comes to it.
var zshFlags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\([^()]+\)[^{}]*\}`) })

// repair respells what bash accepts and the parser does not: a comment after "let", a subshell right after "$(",
// an array key without quotes or with "+=", a default for a length, and zsh's flags.
func (p *piece) repair(number int) bool {
	lines := strings.Split(p.text, "\n")
	if number < 1 || number > len(lines) {
		return false
	}
	old := lines[number-1]
	quoted := quoteEntries(old)
	line := bareKey().ReplaceAllString(quoted, `$1["$2"]`)
	line = defaultedLength().ReplaceAllString(line, "$1}")
	line = zshFlags().ReplaceAllLiteralString(line, "${ZSH_EXPANSION}")
	if code := strings.TrimLeft(old, " \t"); strings.HasPrefix(code, "let ") && strings.Contains(code, "#") {
		line = `\` + code
	} else if line == old {
		line = strings.Replace(old, "$((", "$( (", 1)
	}
	if strings.HasPrefix(strings.TrimSpace(old), "[") && quoted != old {
		// A table may have more rows than there are repairs.
		for i := number; i < len(lines) && !strings.HasPrefix(strings.TrimSpace(lines[i]), ")"); i++ {
			lines[i] = quoteEntries(lines[i])
		}
	}
	lines[number-1] = line
	p.text = strings.Join(lines, "\n")
	return line != old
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
