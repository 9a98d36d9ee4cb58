package shell

import "strings"

// Options are the shell options that decide what a failure does.
type Options struct {
	Errexit  bool // set -e
	Nounset  bool // set -u
	Pipefail bool // set -o pipefail
}

// apply follows the arguments of a "set".
func (o *Options) apply(args []string) {
	for i, arg := range args {
		if arg == "--" {
			return
		}
		if len(arg) < 2 || arg[0] != '-' && arg[0] != '+' || arg[1] == '-' {
			continue
		}
		long := ""
		if strings.HasSuffix(arg, "o") && i+1 < len(args) {
			long = args[i+1]
		}
		if strings.Contains(arg, "e") || long == "errexit" {
			o.Errexit = arg[0] == '-'
		}
		if strings.Contains(arg, "u") || long == "nounset" {
			o.Nounset = arg[0] == '-'
		}
		if long == "pipefail" {
			o.Pipefail = arg[0] == '-'
		}
	}
}

// After returns the options once s has run.
func (o Options) After(s *Stmt) Options {
	if s.Name == "set" {
		args := make([]string, len(s.Args))
		for i, w := range s.Args {
			args[i] = w.Text
		}
		o.apply(args)
	}
	return o
}

type options struct {
	initial Options
	before  []Options // by Stmt.Index
}

// index follows each "set" in source order. A function starts with whatever the top level ever
// turns on, since it is called after it is declared. Each fence of a skill starts in a new shell,
// and what a subshell sets ends with it.
func (o *options) index(s *Script) {
	inFunctions := map[*piece]Options{}
	for _, set := range s.calls["set"] {
		if on := (Options{}).After(set); set.Func == nil || set.Func.Declares() == "main" {
			inFunctions[set.piece] = on.or(inFunctions[set.piece])
		}
	}
	type scope struct {
		piece *piece
		fn    *Stmt
	}
	now := map[scope]Options{}
	type outer struct {
		scope
		Options
		last int
	}
	var saved []outer
	o.before = make([]Options, len(s.Stmts))
	for i, st := range s.Stmts {
		for ; len(saved) > 0 && saved[len(saved)-1].last < i; saved = saved[:len(saved)-1] {
			now[saved[len(saved)-1].scope] = saved[len(saved)-1].Options
		}
		current, ok := now[scope{st.piece, st.Func}]
		if !ok {
			if current = o.initial; st.Func != nil {
				current = current.or(inFunctions[st.piece])
			}
		}
		for last := range st.subshells {
			if len(Between(s.calls["set"], i, last)) > 0 {
				saved = append(saved, outer{scope{st.piece, st.Func}, current, last})
			}
		}
		if o.before[i] = current; st.Name == "set" {
			now[scope{st.piece, st.Func}] = current.After(st)
		}
	}
}

// subshells yields the index of the last statement in each subshell that starts with s, the outer one first.
func (s *Stmt) subshells(yield func(last int) bool) {
	if s.Role == Subst && s.Prev == nil {
		end := s
		for end.Next != nil {
			end = end.Next
		}
		if !yield(end.Last) {
			return
		}
	}
	if s.Forks() {
		yield(s.Last)
	}
}

func (o Options) or(other Options) Options {
	return Options{o.Errexit || other.Errexit, o.Nounset || other.Nounset, o.Pipefail || other.Pipefail}
}

// Options returns the options that are on when the statement runs.
func (s *Stmt) Options() Options { return s.Script.options.before[s.Index] }
