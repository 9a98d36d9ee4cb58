package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is shell code that shares variables and functions. The fences of one
// SKILL.md make one script.
type Script struct {
	File *File
	// Within is the heredoc that holds the script, or nil.
	Within *Heredoc
	// Shell is the interpreter that its "#!" line, file name or fence names, or "".
	Shell string
	// Stmts lists every statement, each before those inside it.
	Stmts    []*Stmt
	Funcs    map[string]*Stmt
	Heredocs []*Heredoc

	defined  map[string][]*Stmt
	calls    map[string][]*Stmt
	readers  map[string][]*Stmt
	assigns  map[string][]*Assign
	nodes    map[*syntax.Stmt]*Stmt
	commands []*Stmt
	options  options
}

func newScript(f *File, within *Heredoc) *Script {
	s := &Script{
		File: f, Within: within, Funcs: map[string]*Stmt{}, calls: map[string][]*Stmt{}, defined: map[string][]*Stmt{},
		readers: map[string][]*Stmt{}, assigns: map[string][]*Assign{}, nodes: map[*syntax.Stmt]*Stmt{},
	}
	f.Scripts = append(f.Scripts, s)
	return s
}

// Calls returns the statements that run one of the commands, by name and then in order.
func (s *Script) Calls(names ...string) []*Stmt {
	if len(names) == 1 {
		return s.calls[names[0]]
	}
	var all []*Stmt
	for _, name := range names {
		all = append(all, s.calls[name]...)
	}
	return all
}

// Definitions returns every declaration of a function. Funcs has only the last.
func (s *Script) Definitions(name string) []*Stmt { return s.defined[name] }

// Substituted returns every statement in a command substitution, which may be in code that a string holds.
func (s *Script) Substituted(subst *syntax.CmdSubst) []*Stmt {
	if subst == nil || len(subst.Stmts) == 0 {
		return nil
	}
	first, last := s.nodes[subst.Stmts[0]], s.nodes[subst.Stmts[len(subst.Stmts)-1]]
	if first == nil || last == nil {
		return nil
	}
	return first.Script.Stmts[first.Index : last.Last+1]
}

func (s *Script) add(p piece) error {
	name, flags := Interpreter(p.text)
	if p.zsh = p.zsh && name == "" || name == "zsh"; p.zsh {
		name = "zsh"
	}
	tree, err := p.parse()
	if err != nil {
		return err
	}
	if name != "" {
		s.Shell = name
	}
	s.options.initial.apply(flags)
	b := builder{script: s, piece: &p}
	syntax.Walk(tree, b.visit)
	b.link(tree.Stmts, Body)
	return nil
}

// finish indexes the statements, and reads the code that they embed.
func (s *Script) finish() {
	for _, st := range s.Stmts {
		if st.Name != "" {
			s.calls[st.Name] = append(s.calls[st.Name], st)
		}
		if name := st.Declares(); name != "" {
			s.Funcs[name], s.defined[name] = st, append(s.defined[name], st)
		}
		for _, name := range st.Reads {
			s.readers[name] = append(s.readers[name], st)
		}
		for _, a := range st.Sets {
			s.assigns[a.Name] = append(s.assigns[a.Name], a)
		}
	}
	s.options.index(s)
	for _, st := range s.Stmts {
		s.readEmbedded(st)
	}
}

// builder flattens a syntax tree into a script.
type builder struct {
	script *Script
	piece  *piece
	stack  []syntax.Node
	at     *Stmt
}

func (b *builder) visit(node syntax.Node) bool {
	if node == nil {
		b.leave(b.stack[len(b.stack)-1])
		b.stack = b.stack[:len(b.stack)-1]
		return true
	}
	switch n := node.(type) {
	case *syntax.Lit:
		return false
	case *syntax.Comment:
		b.comment(n)
		return false
	case *syntax.Stmt:
		b.enter(n)
	case *syntax.CallExpr:
		b.at.setCall(n.Args)
	case *syntax.TestClause:
		b.at.Name = "[["
	case *syntax.ArithmCmd, *syntax.LetClause:
		b.at.Name = "(("
	case *syntax.DeclClause:
		b.at.Name = n.Variant.Value
	}
	if b.at != nil {
		b.at.noteVariables(node)
	}
	b.stack = append(b.stack, node)
	return true
}

func (b *builder) enter(n *syntax.Stmt) {
	s := &Stmt{Stmt: n, Script: b.script, Index: len(b.script.Stmts), Line: b.piece.lineOf(n.Pos()), Parent: b.at, piece: b.piece}
	if b.at != nil {
		s.Func = b.at.Func
		if _, ok := b.at.Cmd.(*syntax.FuncDecl); ok {
			s.Func = b.at
		}
	}
	b.script.Stmts = append(b.script.Stmts, s)
	b.script.nodes[n], b.at = s, s
}

func (b *builder) leave(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Stmt:
		b.at.Last = len(b.script.Stmts) - 1
		b.at = b.at.Parent
	case *syntax.Block:
		b.link(n.Stmts, Body)
	case *syntax.Subshell:
		b.link(n.Stmts, Body)
	case *syntax.CaseItem:
		b.link(n.Stmts, Body)
	case *syntax.ForClause:
		b.link(n.Do, Body)
	case *syntax.IfClause:
		b.link(n.Cond, Cond)
		b.link(n.Then, Body)
	case *syntax.WhileClause:
		b.link(n.Cond, Cond)
		b.link(n.Do, Body)
	case *syntax.CmdSubst:
		b.link(n.Stmts, Subst)
	case *syntax.ProcSubst:
		b.link(n.Stmts, Subst)
	case *syntax.BinaryCmd:
		b.script.nodes[n.X].Role, b.script.nodes[n.Y].Role = Left, Right
	}
}

func (b *builder) link(list []*syntax.Stmt, role Role) {
	var prev *Stmt
	for _, n := range list {
		s := b.script.nodes[n]
		if s.Role, s.Prev, s.first = role, prev, b.script.nodes[list[0]]; prev != nil {
			prev.Next = s
		}
		prev = s
	}
}

func (b *builder) comment(c *syntax.Comment) {
	before := strings.TrimRight(b.piece.text[:min(int(c.Hash.Offset()), len(b.piece.text))], " \t")
	f := b.script.File
	f.Comments = append(f.Comments, Comment{
		Line: b.piece.lineOf(c.Hash), Text: strings.TrimSuffix(c.Text, "\n"), Alone: before == "" || strings.HasSuffix(before, "\n"),
	})
}

// Between returns the part of a list in source order whose Index is from first to last.
func Between(list []*Stmt, first, last int) []*Stmt {
	byIndex := func(s *Stmt, index int) int { return s.Index - index }
	from, _ := slices.BinarySearchFunc(list, first, byIndex)
	to, _ := slices.BinarySearchFunc(list, last+1, byIndex)
	return list[from:max(from, to)]
}
