package facts

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a value back through variables, pipes and functions.

// Trail is where a value may have come from.
type Trail struct {
	// Commands are those whose output may be in the value, and files the paths that it may have been read from.
	Commands []*shell.Stmt
	Files    []string
	// Uses lists the variables that carried it.
	Uses []Use
	left int
	// shallow is set if the files are not wanted.
	shallow bool
}

// Use is a variable at the statement that reads it.
type Use struct {
	At   *shell.Stmt
	Name string
}

// Trace follows words back from the statement that has them.
func Trace(at *shell.Stmt, list ...shell.Word) *Trail {
	t := &Trail{left: Steps}
	for _, w := range list {
		t.word(at, w)
	}
	return t
}

// TraceArgs follows what a command works on: its operands, and what xargs or find gives it.
func TraceArgs(st *shell.Stmt) *Trail {
	t := Trace(st, st.Args...)
	for from := st.Feeder; from != nil; from = from.Feeder {
		if from.Name == "find" {
			t.Commands = append(t.Commands, from)
		} else if len(from.Args) > 1 && from.Args[0].Text == "-a" {
			t.file(from, from.Args[1])
		} else {
			t.input(from)
		}
	}
	return t
}

func (t *Trail) Has(test func(*shell.Stmt) bool) bool { return slices.ContainsFunc(t.Commands, test) }

// ExaminedBy reports whether a statement that passes the test has read the value on its way.
func (t *Trail) ExaminedBy(test func(*shell.Stmt) bool) bool {
	return slices.ContainsFunc(t.Uses, func(u Use) bool {
		if u.At.Quoted != nil && Earlier(u.At.Quoted, Window, func(s *shell.Stmt) bool { return slices.Contains(s.Reads, u.Name) && test(s) }) {
			return true
		}
		from, _ := ScopeOf(u.At)
		readers := shell.Between(u.At.Script.Readers(u.Name), max(from, u.At.Index-Window), u.At.Index-1)
		return slices.ContainsFunc(readers[max(0, len(readers)-Steps/2):], test)
	})
}

func (t *Trail) word(at *shell.Stmt, w shell.Word) {
	for part := range w.Parts {
		t.part(at, part)
	}
}

func (t *Trail) part(at *shell.Stmt, part shell.Part) {
	t.output(at.Script.Substituted(part.Subst))
	if part.Var == "" || t.left <= 0 || slices.Contains(t.Uses, Use{at, part.Var}) {
		return
	}
	t.left--
	t.Uses = append(t.Uses, Use{at, part.Var})
	for call, w := range Passed(at, part.Var) {
		t.word(call, w)
	}
	if set := resetArgs(at, part.Var); set != nil {
		for _, w := range Head(set.Args) {
			t.word(set, w)
		}
	}
	for _, a := range at.Reaching(part.Var) {
		if a.Origin == shell.Read {
			t.input(a.Stmt)
		}
		t.word(a.Stmt, a.Value)
		for _, w := range Head(a.List) {
			t.word(a.Stmt, w)
		}
	}
}

// resetArgs returns the `set -- ...` shortly before at that gives a positional parameter its value, or nil.
func resetArgs(at *shell.Stmt, name string) *shell.Stmt {
	if !shell.Positional(name) {
		return nil
	}
	for _, set := range slices.Backward(shell.Between(at.Script.Calls("set"), at.Index-NextSteps, at.Index-1)) {
		if set.Has("--") && set.Func == at.Func && !set.Contains(at) && LeadsTo(set, at) {
			return set
		}
	}
	return nil
}

// output follows what a run of statements writes to standard output.
func (t *Trail) output(list []*shell.Stmt) {
	list = Head(list)
	for i := 0; i < len(list) && t.left > 0; i++ {
		st := list[i]
		if st.Role == shell.Cond || st.Output() != "" || ToStderr(st) || st.Role == shell.Subst && st.Parent != list[0].Parent {
			i += st.Last - st.Index
			continue
		}
		t.Commands = append(t.Commands, st)
		t.redirected(st)
		code, inline := st.InlinePython()
		switch fn := st.Script.Funcs[st.Name]; {
		case fn != nil:
			t.left--
			t.output(fn.Inside())
		case st.Is("echo", "printf"):
			for _, w := range st.Args {
				t.word(st, w)
			}
		case st.Name == "find" && slices.ContainsFunc(st.Commands(), func(d *shell.Stmt) bool { return d.Name == "cat" }):
			t.file(st, NamesSought(st))
		case inline && opensState(code.Text):
			t.file(st, st.Args[len(st.Args)-1])
		case st.Is("cat", "head", "tail", "cut", "jq", "yq", "awk", "sed", "grep") && st.Role != shell.Right:
			if operands := st.Operands(); len(operands) > 0 {
				t.file(st, operands[len(operands)-1])
			}
		}
	}
}

// opensState reports whether Python code takes a value from a file, and does not look at the process itself.
func opensState(code string) bool {
	return strings.Contains(code, "open(") && !ContainsAny(code, "/proc", "psutil", "subprocess")
}

// input follows what a statement reads from standard input.
func (t *Trail) input(st *shell.Stmt) {
	if st.Quoted != nil {
		st = st.Quoted
	}
	for s := st; s != nil && s != st.Func; s = s.Parent {
		if t.redirected(s) {
			return
		}
		if s.Role == shell.Right && s.Parent.IsPipe() {
			t.output(s.Script.Stmts[s.Parent.Index+1 : s.Index])
			return
		}
	}
	for _, call := range Callers(st.Func) {
		if t.left--; t.left > 0 {
			t.input(call)
		}
	}
}

func (t *Trail) redirected(st *shell.Stmt) (found bool) {
	for _, r := range st.Redirs {
		switch sub, isCommand := Substitution(r.Word); {
		case r.Op == syntax.WordHdoc:
			t.word(st, shell.NewWord(r.Word))
		case r.Op != syntax.RdrIn:
			continue
		case isCommand:
			t.output(st.Script.Substituted(&syntax.CmdSubst{Stmts: sub.Stmts}))
		default:
			t.file(st, shell.NewWord(r.Word))
		}
		found = true
	}
	return found
}

// Substitution returns the <(...) that a word starts with.
func Substitution(w *syntax.Word) (*syntax.ProcSubst, bool) {
	if w == nil || len(w.Parts) == 0 {
		return nil, false
	}
	sub, ok := w.Parts[0].(*syntax.ProcSubst)
	return sub, ok
}

func (t *Trail) file(at *shell.Stmt, w shell.Word) {
	var writer *shell.Stmt
	justWritten := func(s *shell.Stmt) bool {
		writer = s
		return s.Output() == w.Text && LeadsTo(s, at)
	}
	switch t.left--; {
	case t.shallow:
	case Earlier(at, LookBack/4, justWritten):
		t.Commands = append(t.Commands, Head(writer.Pipeline().Tree())...)
	default:
		t.Files = append(t.Files, Spellings(at, w, MarkingOwn)...)
	}
}

// TracePart looks only a few steps back, and at no file.
func TracePart(at *shell.Stmt, part shell.Part) *Trail {
	t := &Trail{left: Steps / 4, shallow: true}
	t.part(at, part)
	return t
}

// Callers returns the first few calls of a function, which may be nil.
func Callers(fn *shell.Stmt) []*shell.Stmt {
	if fn == nil {
		return nil
	}
	calls := fn.Script.Calls(fn.Declares())
	return calls[:min(len(calls), CallersRead)]
}

// Capturing returns the first call of a function that passes the test and whose output a variable takes, or nil.
func Capturing(fn *shell.Stmt, test func(call *shell.Stmt) bool) *shell.Stmt {
	for _, call := range Callers(fn) {
		if call.Role == shell.Subst && len(call.Parent.Sets) > 0 && test(call) {
			return call
		}
	}
	return nil
}

// Passed yields what callers give for a positional parameter of the function around at.
func Passed(at *shell.Stmt, name string) func(func(*shell.Stmt, shell.Word) bool) {
	return func(yield func(*shell.Stmt, shell.Word) bool) {
		if !shell.Positional(name) || len(name) > 1 {
			return
		}
		for _, call := range Callers(at.Func) {
			for i, w := range Head(call.Args) {
				if (name == "@" || name == "*" || i == int(name[0]-'1')) && !yield(call, w) {
					return
				}
			}
		}
	}
}
