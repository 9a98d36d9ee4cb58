package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Role is the place of a statement in its parent.
type Role int

// The roles.
const (
	Body  Role = iota // in a list of commands
	Cond              // the condition of an if, while or until
	Left              // before &&, || or |
	Right             // after one of them
	Subst             // in $(...) or <(...)
)

// Stmt is a statement that knows where it is.
type Stmt struct {
	*syntax.Stmt
	Script *Script
	// Index is the place in Script.Stmts, and Last that of the last statement inside this one.
	Index, Last int
	Line        int
	Role        Role
	// Parent is nil at the top. Prev and Next are the neighbours in one list of commands.
	Parent, Prev, Next *Stmt
	// Func is the declaration of the function around the statement, or nil.
	Func *Stmt
	// Name is the base name of the command, past wrappers such as sudo. It is
	// "[[", "((" or "local" and its like for those, and empty for other compounds.
	Name string
	Args []Word
	// Reads names the variables that the statement's own words use.
	Reads []string
	// Sets lists what it assigns.
	Sets []*Assign
	// Feeder is the xargs or the find that gives a command its arguments, and Quoted is a command as it stands in its string.
	Feeder, Quoted *Stmt

	// program is the word that Name comes from.
	program  Word
	commands []*Stmt
	piece    *piece
	// first is the first statement in its list of commands.
	first *Stmt
}

// Tree returns the statement and all inside it, in source order.
func (s *Stmt) Tree() []*Stmt { return s.Script.Stmts[s.Index : s.Last+1] }

// Inside returns Tree without the statement itself.
func (s *Stmt) Inside() []*Stmt { return s.Tree()[1:] }

// Contains reports whether other is in Tree.
func (s *Stmt) Contains(other *Stmt) bool { return s.Index <= other.Index && other.Index <= s.Last }

// SameFence reports whether two statements of a script run in one shell. Only those of a skill may not.
func (s *Stmt) SameFence(other *Stmt) bool { return s.piece == other.piece }

// Piece returns the script, fence or heredoc that the statement's positions are in, and the line of the file that it starts at.
func (s *Stmt) Piece() (text string, line int) { return s.piece.text, s.piece.line }

// Source returns the text of a node of this statement.
func (s *Stmt) Source(n syntax.Node) string { return s.piece.source(n) }

// LineOf returns the line in the file of a position in this statement.
func (s *Stmt) LineOf(pos syntax.Pos) int { return s.piece.lineOf(pos) }

// EndLine is the last line of the command, without its heredocs.
func (s *Stmt) EndLine() int {
	if s.Cmd == nil {
		return s.Line
	}
	return max(s.Line, s.LineOf(s.Cmd.End()))
}

// Is reports whether the command has one of the names.
func (s *Stmt) Is(names ...string) bool { return slices.Contains(names, s.Name) }

// Has reports whether one of the words is an argument.
func (s *Stmt) Has(words ...string) bool {
	return slices.ContainsFunc(s.Args, func(w Word) bool { return slices.Contains(words, w.Text) })
}

// Flag reports whether one of the letters is among the short options.
func (s *Stmt) Flag(letters string) bool {
	return slices.ContainsFunc(s.Args, func(w Word) bool {
		options := w.Text
		if !w.Literal() {
			options, _, _ = strings.Cut(options, "$") // A value may be joined to the last, as in -ti:$port.
		}
		return len(options) > 1 && options[0] == '-' && options[1] != '-' && strings.ContainsAny(options, letters)
	})
}

// Operands returns the arguments that are not options.
func (s *Stmt) Operands() []Word {
	return slices.DeleteFunc(slices.Clone(s.Args), func(w Word) bool { return strings.HasPrefix(w.Text, "-") })
}

// TrapAction returns what a trap is to run. The statement must have an argument.
func (s *Stmt) TrapAction() Word {
	if s.Args[0].Text == "--" && len(s.Args) > 1 {
		return s.Args[1]
	}
	return s.Args[0]
}

// Op is the operator of a statement that joins two others, and otherwise 0.
func (s *Stmt) Op() syntax.BinCmdOperator {
	if b, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return b.Op
	}
	return 0
}

// IsPipe reports whether the statement joins two others with a pipe.
func (s *Stmt) IsPipe() bool { return s.Op() == syntax.Pipe || s.Op() == syntax.PipeAll }

// Pipeline returns the whole pipeline that the statement is a stage of, or the statement itself.
func (s *Stmt) Pipeline() *Stmt {
	for s.Parent != nil && s.Parent.IsPipe() {
		s = s.Parent
	}
	return s
}

// Forks reports whether the statement runs in a process of its own: in parentheses, in the background or as a stage of a pipe.
func (s *Stmt) Forks() bool {
	_, parenthesized := s.Cmd.(*syntax.Subshell)
	return parenthesized || s.Background || s.Parent != nil && s.Parent.IsPipe()
}

// IsTest reports whether the statement compares or examines values.
func (s *Stmt) IsTest() bool {
	_, isCase := s.Cmd.(*syntax.CaseClause)
	return isCase || s.Is("[", "[[", "test", "((")
}

// IsLoop reports whether the statement is a for, while or until.
func (s *Stmt) IsLoop() bool {
	switch s.Cmd.(type) {
	case *syntax.ForClause, *syntax.WhileClause:
		return true
	}
	return false
}

// Loop returns the nearest loop around the statement in its function, or nil.
func (s *Stmt) Loop() *Stmt {
	for p := s.Parent; p != nil && p != s.Func; p = p.Parent {
		if p.IsLoop() {
			return p
		}
	}
	return nil
}

// Declares returns the name of the function that the statement defines, or "".
func (s *Stmt) Declares() string {
	if s != nil {
		if d, ok := s.Cmd.(*syntax.FuncDecl); ok && d.Name != nil {
			return d.Name.Value
		}
	}
	return ""
}

// Checked reports whether the script looks at the statement's exit status.
func (s *Stmt) Checked() bool {
	for ; s != nil; s = s.Parent {
		switch {
		case s.Role == Cond, s.Role == Left && !s.Parent.IsPipe():
			return true
		case s.Next != nil:
			return slices.ContainsFunc(s.Next.Tree()[:min(2, len(s.Next.Tree()))], func(n *Stmt) bool {
				return slices.Contains(n.Reads, "?")
			})
		case s.Role == Left, s.Parent == s.Func:
			return false
		}
	}
	return false
}

// passesOn knows a script's own wrapper for dry runs, as in "run git ...".
func (s *Stmt) passesOn() bool {
	return s.Is("run", "_run", "run_cmd", "execute", "exec_cmd", "dry_run", "maybe") && len(s.Args) > 1 && slices.Contains(programs, s.Args[0].Text)
}

// setCall finds the command in the words of a call.
func (s *Stmt) setCall(words []*syntax.Word) {
	args := make([]Word, len(words))
	for i, w := range words {
		args[i] = NewWord(w)
	}
	s.setCommand(args)
}

func (s *Stmt) setCommand(args []Word) {
	for len(args) > 0 {
		s.program, s.Name, s.Args = args[0], strings.TrimPrefix(path.Base(args[0].Text), `\`), args[1:]
		if !s.Is("sudo", "doas", "env", "command", "builtin", "exec", "nohup", "setsid", "nice", "timeout") && !s.passesOn() ||
			s.Name == "command" && len(s.Args) > 0 && strings.EqualFold(s.Args[0].Text, "-v") {
			return
		}
		for args = args[1:]; len(args) > 0; args = args[1:] {
			if t := args[0].Text; len(args) > 1 && slices.Contains([]string{"-u", "-g", "-k", "-s"}, t) {
				args = args[1:]
			} else if t == "" || t[0] != '-' && !strings.Contains(t, "=") && (t[0] < '0' || t[0] > '9') {
				break
			}
		}
	}
}
