package shell

import (
	"maps"
	"slices"
	"strings"
)

// This file finds the commands that a statement has run for it: by a variable, a wrapper, xargs, find or code in a string.

// These bound what is followed from one statement, which keeps the audit linear.
const (
	maxCommands = 32
	maxWords    = 64       // of an array
	maxCode     = 16 << 10 // bytes in a string
)

// Commands returns the commands that a statement comes down to. Most often that is the statement itself. Any other is a
// copy with the Name and Args of the real command, so it has the statement's place, and only Host can be compared with it.
func (s *Stmt) Commands() []*Stmt {
	if s.commands == nil {
		left := maxCommands
		if s.commands = s.unwrap(&left); s.commands == nil {
			s.commands = s.Tree()[:1]
		}
	}
	return s.commands
}

// Does returns the command that runs in the statement's place, or else the statement. Code in a string does not count.
func (s *Stmt) Does() *Stmt {
	if first := s.Commands()[0]; first.Quoted == nil {
		return first
	}
	return s
}

// Host returns the statement of the script that one of Commands comes from.
func (s *Stmt) Host() *Stmt { return s.Script.Stmts[s.Index] }

// Commands returns those of all statements that have arguments, in order.
func (s *Script) Commands() []*Stmt {
	if s.commands == nil {
		for _, st := range s.Stmts {
			if len(st.Args) > 0 {
				s.commands = append(s.commands, st.Commands()...)
			}
		}
	}
	return s.commands
}

// unwrap returns nil for a command that hands nothing on.
func (s *Stmt) unwrap(left *int) (all []*Stmt) {
	next := s.handedOn()
	if len(next) > 0 && s.Name == "find" {
		all = append(all, s)
	}
	for _, d := range next {
		if *left--; *left < 0 {
			break
		}
		if further := d.unwrap(left); further != nil {
			all = append(all, further...)
		} else {
			all = append(all, d)
		}
	}
	return all
}

func (s *Stmt) handedOn() []*Stmt {
	switch {
	case len(s.Args) == 0:
		return nil
	case s.Name == "xargs":
		return s.feeding(xargsCommand(s.Args))
	case s.Name == "find":
		return s.feeding(findCommands(s.Args)...)
	case s.Name == "eval":
		return s.quoting(s.Args...)
	case s.Name == "trap":
		return s.quoting(s.TrapAction())
	case IsShell(s.Name):
		at := slices.IndexFunc(s.Args, func(w Word) bool { return !strings.HasPrefix(w.Text, "-") })
		if at > 0 && strings.HasSuffix(s.Args[at-1].Text, "c") && !strings.HasPrefix(s.Args[at-1].Text, "--") {
			return s.quoting(s.Args[at])
		}
		return nil
	}
	words := s.spliced()
	if words == nil {
		words = s.wrapped()
	}
	switch {
	case len(words) == 0:
		return nil
	case strings.Contains(words[0].Text, " "):
		return s.quoting(words[0])
	}
	return []*Stmt{s.running(words)}
}

// running returns a copy of the statement that runs other words.
func (s *Stmt) running(words []Word) *Stmt {
	d := *s
	d.setCommand(words)
	d.commands = []*Stmt{&d}
	return &d
}

func (s *Stmt) feeding(commands ...[]Word) (list []*Stmt) {
	for _, words := range commands {
		if len(words) > 0 {
			d := s.running(words)
			d.Feeder = s
			list = append(list, d)
		}
	}
	return list
}

func xargsCommand(args []Word) []Word {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		if xargsValueFollows(args[0].Text) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// xargsValueFollows reports whether an option's value is the next word. Among letters, the first that has a value takes the rest.
func xargsValueFollows(option string) bool {
	if strings.HasPrefix(option, "--") {
		return slices.Contains([]string{"--arg-file", "--delimiter", "--max-args", "--max-chars", "--max-procs", "--process-slot-var"}, option)
	}
	return strings.IndexAny(option, "adEIJLnPs") == len(option)-1
}

func findCommands(args []Word) (commands [][]Word) {
	start := -1
	for i, w := range args {
		switch {
		case w.Text == "-exec" || w.Text == "-execdir":
			start = i + 1
		case start >= 0 && (w.Text == `\;` || w.Text == ";" || w.Text == "+"):
			commands, start = append(commands, args[start:i]), -1
		}
	}
	return commands
}

// quoting reads words as code, if they name a program whose calls matter. Code that does not parse has no commands.
func (s *Stmt) quoting(words ...Word) (list []*Stmt) {
	if !slices.ContainsFunc(words, func(w Word) bool { return mentionsProgram(w.Text) }) {
		return nil
	}
	var code strings.Builder
	for _, w := range words {
		if code.WriteString(w.Code() + " "); code.Len() > maxCode {
			return nil
		}
	}
	f, _ := Parse("", []byte(code.String()))
	if len(f.Scripts) == 0 {
		return nil
	}
	inner := f.Scripts[0]
	maps.Copy(s.Script.nodes, inner.nodes)
	for _, in := range inner.Stmts {
		if len(in.Args) > 0 && len(list) < maxCommands {
			d := s.running(append([]Word{in.program}, in.Args...))
			d.Quoted = in
			list = append(list, d)
		}
	}
	return list
}
