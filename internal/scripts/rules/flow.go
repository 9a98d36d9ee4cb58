package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file follows a value back through variables, pipes and functions.

// steps bounds how many variables and functions one question follows, which keeps the audit linear.
const steps = 48

// callersRead bounds how many calls of one function a question looks at.
const callersRead = 8

// trail is where a value may have come from.
type trail struct {
	// commands are those whose output may be in the value, and files the paths that it may have been read from.
	commands []*shell.Stmt
	files    []string
	// uses lists the variables that carried it.
	uses []use
	left int
	// shallow is set if the files are not wanted.
	shallow bool
}

// use is a variable at the statement that reads it.
type use struct {
	at   *shell.Stmt
	name string
}

func trace(at *shell.Stmt, list ...shell.Word) *trail {
	t := &trail{left: steps}
	for _, w := range list {
		t.word(at, w)
	}
	return t
}

// traceArgs follows what a command works on: its operands, and what xargs or find gives it.
func traceArgs(st *shell.Stmt) *trail {
	t := trace(st, st.Args...)
	for from := st.Feeder; from != nil; from = from.Feeder {
		if from.Name == "find" {
			t.commands = append(t.commands, from)
		} else if len(from.Args) > 1 && from.Args[0].Text == "-a" {
			t.file(from, from.Args[1])
		} else {
			t.input(from)
		}
	}
	return t
}

func (t *trail) has(test func(*shell.Stmt) bool) bool { return slices.ContainsFunc(t.commands, test) }

// examinedBy reports whether a statement that passes the test has read the value on its way.
func (t *trail) examinedBy(test func(*shell.Stmt) bool) bool {
	return slices.ContainsFunc(t.uses, func(u use) bool {
		if u.at.Quoted != nil && earlier(u.at.Quoted, window, func(s *shell.Stmt) bool { return slices.Contains(s.Reads, u.name) && test(s) }) {
			return true
		}
		from, _ := scopeOf(u.at)
		readers := shell.Between(u.at.Script.Readers(u.name), max(from, u.at.Index-window), u.at.Index-1)
		return slices.ContainsFunc(readers[max(0, len(readers)-steps/2):], test)
	})
}

func (t *trail) word(at *shell.Stmt, w shell.Word) {
	for part := range w.Parts {
		t.part(at, part)
	}
}

func (t *trail) part(at *shell.Stmt, part shell.Part) {
	t.output(at.Script.Commands(part.Subst))
	if part.Var == "" || t.left <= 0 || slices.Contains(t.uses, use{at, part.Var}) {
		return
	}
	t.left--
	t.uses = append(t.uses, use{at, part.Var})
	for call, w := range passed(at, part.Var) {
		t.word(call, w)
	}
	if set := resetArgs(at, part.Var); set != nil {
		for _, w := range head(set.Args) {
			t.word(set, w)
		}
	}
	for _, a := range at.Reaching(part.Var) {
		if a.Origin == shell.Read {
			t.input(a.Stmt)
		}
		t.word(a.Stmt, a.Value)
		for _, w := range head(a.List) {
			t.word(a.Stmt, w)
		}
	}
}

// resetArgs returns the `set -- ...` shortly before at that gives a positional parameter its value, or nil.
func resetArgs(at *shell.Stmt, name string) *shell.Stmt {
	if !shell.Positional(name) {
		return nil
	}
	for _, set := range slices.Backward(shell.Between(at.Script.Calls("set"), at.Index-nextSteps, at.Index-1)) {
		if set.Has("--") && set.Func == at.Func && !set.Contains(at) && leadsTo(set, at) {
			return set
		}
	}
	return nil
}

// output follows what a run of statements writes to standard output.
func (t *trail) output(list []*shell.Stmt) {
	list = head(list)
	for i := 0; i < len(list) && t.left > 0; i++ {
		st := list[i]
		if st.Role == shell.Cond || st.Output() != "" || toStderr(st) || st.Role == shell.Subst && st.Parent != list[0].Parent {
			i += st.Last - st.Index
			continue
		}
		t.commands = append(t.commands, st)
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
		case st.Name == "find" && slices.ContainsFunc(st.Deeds(), func(d *shell.Stmt) bool { return d.Name == "cat" }):
			t.file(st, namesSought(st))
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
	return strings.Contains(code, "open(") && !containsAny(code, "/proc", "psutil", "subprocess")
}

// input follows what a statement reads from standard input.
func (t *trail) input(st *shell.Stmt) {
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
	for _, call := range callers(st.Func) {
		if t.left--; t.left > 0 {
			t.input(call)
		}
	}
}

func (t *trail) redirected(st *shell.Stmt) (found bool) {
	for _, r := range st.Redirs {
		switch sub, isCommand := substitution(r.Word); {
		case r.Op == syntax.WordHdoc:
			t.word(st, shell.NewWord(r.Word))
		case r.Op != syntax.RdrIn:
			continue
		case isCommand:
			t.output(st.Script.Commands(&syntax.CmdSubst{Stmts: sub.Stmts}))
		default:
			t.file(st, shell.NewWord(r.Word))
		}
		found = true
	}
	return found
}

func substitution(w *syntax.Word) (*syntax.ProcSubst, bool) {
	if w == nil || len(w.Parts) == 0 {
		return nil, false
	}
	sub, ok := w.Parts[0].(*syntax.ProcSubst)
	return sub, ok
}

func (t *trail) file(at *shell.Stmt, w shell.Word) {
	var writer *shell.Stmt
	justWritten := func(s *shell.Stmt) bool {
		writer = s
		return s.Output() == w.Text && leadsTo(s, at)
	}
	switch t.left--; {
	case t.shallow:
	case earlier(at, lookBack/4, justWritten):
		t.commands = append(t.commands, head(writer.Pipeline().Tree())...)
	default:
		t.files = append(t.files, spellings(at, w, markingOwn)...)
	}
}

// markingOwn spells as ownMark what comes from $$ or mktemp.
func markingOwn(at *shell.Stmt, part shell.Part) string {
	if part.Var == "$" || tracePart(at, part).has(func(s *shell.Stmt) bool { return s.Name == "mktemp" }) {
		return ownMark
	}
	return part.Text
}

// tracePart looks only a few steps back, and at no file.
func tracePart(at *shell.Stmt, part shell.Part) *trail {
	t := &trail{left: steps / 4, shallow: true}
	t.part(at, part)
	return t
}

// ownMark stands, in a spelling, for a piece that no other run can share.
const ownMark = "\x00"

func toStderr(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrAll || r.Op == syntax.DplOut && (r.N == nil || r.N.Value == "1")
	})
}

// mergesErrors reports whether a command's errors go where its output goes.
func mergesErrors(s *shell.Stmt) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.DplOut && r.Word.Lit() == "1" })
}

// callers returns the first few calls of a function, which may be nil.
func callers(fn *shell.Stmt) []*shell.Stmt {
	if fn == nil {
		return nil
	}
	calls := fn.Script.Calls(fn.Declares())
	return calls[:min(len(calls), callersRead)]
}

// capturing returns the first call of a function that passes the test and whose output a variable takes, or nil.
func capturing(fn *shell.Stmt, test func(call *shell.Stmt) bool) *shell.Stmt {
	for _, call := range callers(fn) {
		if call.Role == shell.Subst && len(call.Parent.Sets) > 0 && test(call) {
			return call
		}
	}
	return nil
}

// passed yields what callers give for a positional parameter of the function around at.
func passed(at *shell.Stmt, name string) func(func(*shell.Stmt, shell.Word) bool) {
	return func(yield func(*shell.Stmt, shell.Word) bool) {
		if !shell.Positional(name) || len(name) > 1 {
			return
		}
		for _, call := range callers(at.Func) {
			for i, w := range head(call.Args) {
				if (name == "@" || name == "*" || i == int(name[0]-'1')) && !yield(call, w) {
					return
				}
			}
		}
	}
}

// spellings returns the texts that a word may have. unknown spells an expansion that the script does not fix.
func spellings(at *shell.Stmt, w shell.Word, unknown func(*shell.Stmt, shell.Part) string) []string {
	s := speller{unknown: unknown, left: steps / 2}
	return s.word(at, w)
}

type speller struct {
	unknown func(*shell.Stmt, shell.Part) string
	left    int
}

func (s *speller) word(at *shell.Stmt, w shell.Word) []string {
	texts := []string{""}
	for part := range w.Parts {
		var longer []string
		for _, end := range s.part(at, part) {
			for _, start := range texts {
				longer = append(longer, start+end)
			}
		}
		if texts = longer[:min(len(longer), callersRead)]; len(texts[0]) > 1024 {
			break
		}
	}
	return texts
}

func (s *speller) part(at *shell.Stmt, part shell.Part) (texts []string) {
	if part.Literal {
		return []string{part.Text}
	}
	if s.left--; s.left < 0 {
		return []string{part.Text}
	}
	fallback, hasDefault := part.Default()
	if part.Var != "" && part.Param.Repl == nil && (part.Param.Exp == nil || hasDefault || part.Required()) {
		for call, w := range passed(at, part.Var) {
			texts = append(texts, s.word(call, w)...)
		}
		for _, a := range at.Reaching(part.Var) {
			for _, w := range append(slices.Clip(a.List[:min(len(a.List), callersRead)]), a.Value) {
				if w.Text != "" {
					texts = append(texts, s.word(a.Stmt, w)...)
				}
			}
		}
		if len(texts) == 0 && fallback.Text != "" {
			return s.word(at, fallback)
		}
	}
	for i, text := range texts {
		// A variable's name says more than the "$1" or "$(...)" that it holds.
		if text == "$()" || len(text) == len("${1}") && strings.HasPrefix(text, "${") && shell.Positional(text[2:3]) {
			texts[i] = part.Text
		}
	}
	if len(texts) == 0 {
		return []string{s.unknown(at, part)}
	}
	return texts
}
