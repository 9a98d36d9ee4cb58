package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Origin says how a variable got a value.
type Origin int

// The origins.
const (
	Assigned Origin = iota // name=value
	Counted                // by arithmetic
	Iterated               // for name in
	Read                   // by read, getopts or mapfile
	Declared               // local name
)

// Assign is one place that gives a variable a value.
type Assign struct {
	Name   string
	Stmt   *Stmt
	Origin Origin
	Value  Word
	// List holds the elements of an array, or the items of a for.
	List   []Word
	Append bool
}

// nearby bounds how many assignments a question about one variable looks at,
// which keeps the audit linear in a script that reuses a name throughout.
const nearby = 16

func (s *Stmt) noteVariables(node syntax.Node) {
	set := func(a Assign) {
		a.Stmt = s
		s.Sets = append(s.Sets, &a)
	}
	switch n := node.(type) {
	case *syntax.ParamExp:
		if n.Param == nil {
			return
		}
		s.read(n.Param.Value)
		if n.Exp != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
			set(Assign{Name: n.Param.Value, Value: NewWord(n.Exp.Word)})
		}
	case *syntax.Assign:
		if n.Name == nil || n.Naked && s.Is("export", "readonly") {
			return
		}
		a := Assign{Name: n.Name.Value, Value: NewWord(n.Value), Append: n.Append}
		if n.Naked {
			a.Origin = Declared
		}
		if n.Array != nil {
			for _, e := range n.Array.Elems {
				a.List = append(a.List, NewWord(e.Value))
			}
		}
		set(a)
	case *syntax.WordIter:
		a := Assign{Name: n.Name.Value, Origin: Iterated}
		for _, item := range n.Items {
			a.List = append(a.List, NewWord(item))
		}
		set(a)
	case *syntax.CallExpr:
		if s.Name == "let" && len(s.Args) > 0 {
			s.Name = "(("
			set(Assign{Name: leadingName(s.Args[0].Text), Origin: Counted})
		}
		if s.Is("read", "getopts", "mapfile", "readarray") {
			for _, w := range s.Args {
				if syntax.ValidName(w.Text) {
					set(Assign{Name: w.Text, Origin: Read})
				}
			}
		}
	case *syntax.ArithmExp:
		s.operand(n.X)
	case *syntax.ArithmCmd:
		s.operand(n.X)
	case *syntax.ParenArithm:
		s.operand(n.X)
	case *syntax.LetClause:
		for _, x := range n.Exprs {
			// The parser leaves a quoted expression as a word.
			if w, ok := x.(*syntax.Word); ok {
				if name := leadingName(NewWord(w).Text); name != "" {
					set(Assign{Name: name, Origin: Counted})
				}
			}
		}
	case *syntax.UnaryArithm:
		if name := s.operand(n.X); name != "" && (n.Op == syntax.Inc || n.Op == syntax.Dec) {
			set(Assign{Name: name, Origin: Counted})
		}
	case *syntax.BinaryArithm:
		s.operand(n.Y)
		if name := s.operand(n.X); name != "" &&
			slices.Contains([]syntax.BinAritOperator{syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn}, n.Op) {
			set(Assign{Name: name, Origin: Counted})
		}
	}
}

// operand notes a bare name in arithmetic, and returns it.
func (s *Stmt) operand(x syntax.ArithmExpr) string {
	if w, ok := x.(*syntax.Word); ok && w != nil && syntax.ValidName(w.Lit()) {
		s.read(w.Lit())
		return w.Lit()
	}
	return ""
}

func (s *Stmt) read(name string) {
	if !slices.Contains(s.Reads[max(0, len(s.Reads)-nearby):], name) {
		s.Reads = append(s.Reads, name)
	}
}

func leadingName(text string) string {
	n := 0
	for n < len(text) && IsNameByte(text[n]) {
		n++
	}
	return text[:n]
}

// IsNameByte reports whether c can be part of a variable's name.
func IsNameByte(c byte) bool {
	return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// Readers returns the statements that use a variable, in order.
func (s *Script) Readers(name string) []*Stmt { return s.readers[name] }

// Assigns returns the places that set a variable, in order.
func (s *Script) Assigns(name string) []*Assign { return s.assigns[name] }

// Reaching returns the assignments whose value a variable may hold at s,
// nearest first. It goes by the text: it follows no call and no jump.
func (s *Stmt) Reaching(name string) []*Assign {
	if s.Quoted != nil {
		if own := s.Quoted.Reaching(name); len(own) > 0 {
			return own
		}
	}
	all := s.Script.assigns[name]
	end, _ := slices.BinarySearchFunc(all, s.Index, func(a *Assign, index int) int { return a.Stmt.Index - index })
	var own, others []*Assign
	for _, a := range slices.Backward(all[max(0, end-nearby):end]) {
		switch {
		case a.Stmt.Contains(s) && a.Origin != Iterated:
			// x=$(f "$x") reads the earlier x.
		case a.Stmt.Func == s.Func && a.Stmt.excludes(s):
		case a.Stmt.Func == s.Func:
			own = append(own, a)
			if !a.Append && (a.Stmt.Parent == nil || a.Stmt.Role == Body && a.Stmt.precedes(s) || a.Stmt.Contains(s)) {
				return own
			}
		case !a.local():
			others = append(others, a)
		}
	}
	if len(own) > 0 {
		return own
	}
	for _, a := range all[end:min(end+nearby, len(all))] {
		if a.Stmt.Func != s.Func && !a.local() {
			others = append(others, a)
		}
	}
	return others
}

func (a *Assign) local() bool {
	return a.Stmt.Func != nil && a.Stmt.Is("local", "declare", "typeset")
}

// excludes reports whether s is on one branch of an if or a case and other on a later one, with no loop to come round again.
func (s *Stmt) excludes(other *Stmt) bool {
	for s.Parent != nil && !s.Parent.Contains(other) {
		s = s.Parent
	}
	choice := s.Parent
	if choice == nil || choice == other || s.Role != Body {
		return false
	}
	switch choice.Cmd.(type) {
	case *syntax.IfClause, *syntax.CaseClause:
		for other.Parent != choice {
			other = other.Parent
		}
		return other.first != s.first && other.Role != Subst && choice.Loop() == nil && !s.Script.File.Mentions(";&")
	}
	return false
}

// precedes reports whether s has always run by the time that other does.
func (s *Stmt) precedes(other *Stmt) bool {
	switch s.Parent.Cmd.(type) {
	case *syntax.IfClause, *syntax.CaseClause:
		for next, n := s.Next, 0; next != nil && n < nearby; next, n = next.Next, n+1 {
			if next.Contains(other) {
				return true
			}
		}
		return false
	}
	return s.Parent.Contains(other)
}

// Resolve returns the text of a word at s, with each variable that has one
// known value, or a default, replaced by it.
func (s *Stmt) Resolve(w Word) string {
	budget := nearby
	return s.resolve(w, &budget)
}

func (s *Stmt) resolve(w Word, budget *int) string {
	var text []byte
	for p := range w.Parts {
		if p.Var != "" && *budget > 0 {
			*budget--
			fallback, hasDefault := p.Default()
			if from := s.Reaching(p.Var); len(from) == 1 && from[0].Value.Text != "" && (p.Param.Exp == nil || hasDefault || p.Required()) {
				p.Text = from[0].Stmt.resolve(from[0].Value, budget)
			} else if fallback.Text != "" {
				p.Text = s.resolve(fallback, budget)
			}
		}
		text = append(text, p.Text...)
	}
	return string(text)
}
