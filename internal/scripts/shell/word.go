package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is one word of a command, with its quotes removed.
type Word struct {
	// Text spells every variable "${name}" and every other expansion "$()".
	Text string
	node *syntax.Word
}

// Part is literal text or one expansion.
type Part struct {
	Text   string
	Quoted bool
	// Literal is set for plain text.
	Literal bool
	// Var is the name of the variable, and Param the whole of its expansion.
	Var   string
	Param *syntax.ParamExp
	Subst *syntax.CmdSubst
}

// NewWord reads a word of the syntax tree, which may be nil.
func NewWord(node *syntax.Word) Word {
	w := Word{node: node}
	if node == nil {
		return w
	}
	if len(node.Parts) == 1 {
		if lit, ok := node.Parts[0].(*syntax.Lit); ok {
			w.Text = lit.Value
			return w
		}
	}
	var text strings.Builder
	w.Parts(func(p Part) bool {
		text.WriteString(p.Text)
		return true
	})
	w.Text = text.String()
	return w
}

// Parts yields the parts of the word in order.
func (w Word) Parts(yield func(Part) bool) {
	if w.node != nil {
		eachPart(w.node.Parts, false, yield)
	}
}

func eachPart(parts []syntax.WordPart, quoted bool, yield func(Part) bool) bool {
	for _, part := range parts {
		p := Part{Text: "$()", Quoted: quoted}
		switch n := part.(type) {
		case *syntax.DblQuoted:
			if !eachPart(n.Parts, true, yield) {
				return false
			}
			continue
		case *syntax.Lit:
			p.Text, p.Literal = n.Value, true
		case *syntax.SglQuoted:
			p.Text, p.Literal, p.Quoted = n.Value, true, true
		case *syntax.ParamExp:
			if n.Param != nil {
				p.Text, p.Var, p.Param = "${"+n.Param.Value+"}", n.Param.Value, n
			}
		case *syntax.CmdSubst:
			p.Subst = n
		}
		if p.Text != "" && !yield(p) {
			return false
		}
	}
	return true
}

// Sole returns the word's only part. It is the zero Part if there are several.
func (w Word) Sole() Part {
	var sole Part
	for p := range w.Parts {
		if sole.Text != "" {
			return Part{}
		}
		sole = p
	}
	return sole
}

// Literal reports whether the word has no expansion.
func (w Word) Literal() bool {
	for p := range w.Parts {
		if !p.Literal {
			return false
		}
	}
	return true
}

// Passed returns the word as a program gets it, without the backslashes that the shell takes out.
// It spells an expansion, and text in $'...', as "$()".
func (w Word) Passed() string {
	return w.passed(func(text *strings.Builder, _ syntax.WordPart) { text.WriteString("$()") })
}

// Code is Passed with each expansion as it is written, for a word that a shell is to read again. One between
// single quotes, as in "rm '$file'", is filled in before that, so it is taken out of them to stay an expansion.
func (w Word) Code() string {
	read, quotes := 0, 0
	return w.passed(func(text *strings.Builder, part syntax.WordPart) {
		quotes += strings.Count(text.String()[read:], "'")
		var open, shut string
		if quotes%2 == 1 {
			open, shut = `'"`, `"'`
		}
		text.WriteString(open)
		_ = syntax.NewPrinter().Print(text, part) // A Builder never fails.
		text.WriteString(shut)
		read = text.Len()
	})
}

func (w Word) passed(expansion func(*strings.Builder, syntax.WordPart)) string {
	var text strings.Builder
	if w.node != nil {
		writePassed(&text, w.node.Parts, false, expansion)
	}
	return text.String()
}

func writePassed(text *strings.Builder, parts []syntax.WordPart, quoted bool, expansion func(*strings.Builder, syntax.WordPart)) {
	for _, part := range parts {
		switch n := part.(type) {
		case *syntax.DblQuoted:
			writePassed(text, n.Parts, true, expansion)
		case *syntax.Lit:
			for i := 0; i < len(n.Value); i++ {
				if n.Value[i] == '\\' && i+1 < len(n.Value) && (!quoted || strings.IndexByte("$`\"\\", n.Value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(n.Value[i])
			}
		default:
			if single, ok := n.(*syntax.SglQuoted); ok && !single.Dollar {
				text.WriteString(single.Value)
			} else {
				expansion(text, n)
			}
		}
	}
}

func literal(text string) Word {
	return NewWord(&syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}})
}

// fields splits a value at its spaces, as the shell does when it expands a variable that has no quotes.
func (w Word) fields() (list []Word) {
	var parts []syntax.WordPart
	end := func() {
		if len(parts) > 0 {
			list, parts = append(list, NewWord(&syntax.Word{Parts: parts})), nil
		}
	}
	for p := range w.Parts {
		switch {
		case p.Param != nil:
			parts = append(parts, p.Param)
		case !p.Literal || len(p.Text) > longestCommand:
			return nil
		default:
			for i, text := range strings.Split(p.Text, " ") {
				if i > 0 {
					end()
				}
				if text != "" {
					parts = append(parts, &syntax.Lit{Value: text})
				}
			}
		}
	}
	end()
	return list
}

// longestCommand is the most text that is taken for a program and its options.
const longestCommand = 256

// Default returns the x of "${name:-x}" and its like.
func (p Part) Default() (Word, bool) {
	if p.Param != nil && p.Param.Exp != nil {
		switch p.Param.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			return NewWord(p.Param.Exp.Word), true
		}
	}
	return Word{}, false
}

// Required reports whether the part is "${name:?}", which stops the script on an empty value.
func (p Part) Required() bool {
	return p.Param != nil && p.Param.Exp != nil && p.Param.Exp.Op == syntax.ErrorUnsetOrNull
}

// Positional reports whether name is that of an argument: 1, 2, @ or *.
func Positional(name string) bool {
	return name == "@" || name == "*" || name != "" && name[0] >= '1' && name[0] <= '9'
}
