package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file sees through the variables and functions that stand for a program.

// programs are those whose calls can destroy something, and so are followed through wrappers and into strings.
var programs = []string{"git", "tmux", "rm", "unlink", "kill", "pkill", "killall", "fuser"}

func mentionsProgram(code string) bool {
	return slices.ContainsFunc(programs, func(name string) bool { return strings.Contains(code, name) })
}

// nameHolds reports whether one of the words of a name such as GIT_BIN or with-retry is among those given.
func nameHolds(name string, words ...string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' }) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// spliced returns the command with what a variable always holds in place of its program, or of an array among
// the arguments of git or tmux. It returns nil if there is nothing to fill in.
func (s *Stmt) spliced() []Word {
	if part := s.program.Sole(); part.Var != "" && !Positional(part.Var) {
		if words := s.held(part); len(words) > 0 && words[0].Literal() {
			return slices.Concat(words, s.Args)
		}
		if nameHolds(part.Var, "git") {
			return slices.Concat([]Word{literal("git")}, s.Args)
		}
	}
	if !s.Is("git", "tmux") {
		return nil
	}
	for i, w := range s.Args[:min(len(s.Args), nearby)] {
		if part := w.Sole(); part.Var != "" && part.Param.Index != nil {
			if words := s.held(part); len(words) > 0 {
				return slices.Concat([]Word{s.program}, s.Args[:i], words, s.Args[i+1:])
			}
		}
	}
	return nil
}

// held returns the words that a variable expands to, if it is given them on no condition and has no others.
func (s *Stmt) held(part Part) []Word {
	from := s.Reaching(part.Var)
	if len(from) != 1 || from[0].Origin != Assigned || from[0].Append || part.Param.Exp != nil {
		return nil
	}
	a := from[0]
	switch {
	case a.Stmt.Parent != nil && (a.Stmt.Role != Body || !a.Stmt.precedes(s)):
		return nil
	case part.Param.Index != nil:
		if index, ok := part.Param.Index.(*syntax.Word); !ok || index.Lit() != "@" || len(a.List) > maxWords {
			return nil
		}
		return a.List
	}
	if fallback, ok := a.Value.Sole().Default(); ok {
		return fallback.fields()
	}
	return a.Value.fields()
}

// wrapped returns the command that a wrapper is given to run, or nil. It is one word if it is given as code.
func (s *Stmt) wrapped() []Word {
	fn := s.Script.Funcs[s.Name]
	if fn != nil && s.Func != fn {
		if words := s.through(fn); words != nil {
			return words
		}
	}
	// A wrapper may first take a count, a time or a label.
	at := slices.IndexFunc(s.Args[:min(len(s.Args), 3)], func(w Word) bool {
		name, _, _ := strings.Cut(w.Text, " ")
		return slices.Contains(programs, name)
	})
	if at < 0 {
		return nil
	}
	if fn == nil {
		// What is in a string may be a message, or the input of a test.
		if strings.Contains(s.Args[at].Text, " ") || nameHolds(s.Name, "log", "print", "echo", "msg", "test", "remote", "ssh", "docker") ||
			!nameHolds(s.Name, "run", "retry", "try", "timeout", "gtimeout", "quiet", "quietly", "silent", "dry", "maybe", "sudo") {
			return nil
		}
		return s.Args[at:]
	}
	given := []string{"${@}", "${*}", "${" + strconv.Itoa(at+1) + "}"}
	holdsIt := func(a *Assign) bool { return slices.Contains(given, a.Value.Text) }
	runs := func(st *Stmt) bool {
		return st.Name == "${@}" || st.Name == "eval" && len(st.Args) > 0 && (st.Has(given...) || slices.ContainsFunc(st.Reaching(st.Args[0].Sole().Var), holdsIt))
	}
	if slices.ContainsFunc(fn.Tree()[:min(len(fn.Tree()), 4*nearby)], runs) {
		return s.Args[at:]
	}
	return nil
}

// through returns the command that a call comes to if its function only puts options before the arguments, as in
// g() { git -C "$root" "$@"; }. Otherwise it returns nil.
func (s *Stmt) through(fn *Stmt) []Word {
	uses := Between(s.Script.Readers("@"), fn.Index, fn.Last)
	at := slices.IndexFunc(uses[:min(len(uses), nearby)], func(st *Stmt) bool {
		return st.Is("git", "tmux") && len(st.Args) > 0 && st.Args[len(st.Args)-1].Text == "${@}"
	})
	// What the function has been seen through once is the program itself, though it may have the function's name.
	if at < 0 || s.program == uses[at].program {
		return nil
	}
	inner := uses[at]
	options := inner.Args[:len(inner.Args)-1]
	for i, w := range options {
		if !strings.ContainsAny(w.Text[:min(len(w.Text), 1)], "-$") && (i == 0 || !strings.HasPrefix(options[i-1].Text, "-")) {
			return nil
		}
	}
	args := s.Args
	for _, shift := range Between(s.Script.Calls("shift"), fn.Index, min(inner.Index, fn.Index+nearby)) {
		n := 1
		if len(shift.Args) > 0 {
			n, _ = strconv.Atoi(shift.Args[0].Text)
		}
		args = args[min(max(n, 0), len(args)):]
	}
	return slices.Concat([]Word{inner.program}, options, args)
}
