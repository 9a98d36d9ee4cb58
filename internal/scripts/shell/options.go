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
// turns on, since it is called after it is declared. Each fence of a skill starts in a new shell.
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
	o.before = make([]Options, len(s.Stmts))
	for i, st := range s.Stmts {
		current, ok := now[scope{st.piece, st.Func}]
		if !ok {
			if current = o.initial; st.Func != nil {
				current = current.or(inFunctions[st.piece])
			}
		}
		if o.before[i] = current; st.Name == "set" {
			now[scope{st.piece, st.Func}] = current.After(st)
		}
	}
}

func (o Options) or(other Options) Options {
	return Options{o.Errexit || other.Errexit, o.Nounset || other.Nounset, o.Pipefail || other.Pipefail}
}

// Options returns the options that are on when the statement runs.
func (s *Stmt) Options() Options { return s.Script.options.before[s.Index] }
