package hazards

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file judges whether a variable can be empty, for unguarded-delete.

// doubt is how little is known to stand between a variable and emptiness.
type doubt int

const (
	filled     doubt = iota // it holds text, or is checked
	imported                // another file probably sets it
	maybeEmpty              // it holds an argument or a command's output, unchecked
	neverSet                // nothing sets it but the environment
)

type emptiness struct {
	script *shell.Script
	// guards holds the index of the first check of each variable, by function and anywhere.
	guards   map[facts.Scoped]int
	anywhere map[string]bool
	imports  bool
	budget   int
}

func newEmptiness(s *shell.Script) *emptiness { return &emptiness{script: s} }

func (e *emptiness) index() {
	e.guards, e.anywhere = map[facts.Scoped]int{}, map[string]bool{}
	e.imports = len(e.script.Calls("source", ".", "eval")) > 0 || e.script.Within != nil ||
		e.script.Shell == "" && len(e.script.Funcs) > 0 && !e.script.File.Skill
	for _, st := range e.script.Stmts {
		guard := func(name string) {
			if _, seen := e.guards[facts.Scoped{Func: st.Func, Name: name}]; !seen && name != "" {
				e.guards[facts.Scoped{Func: st.Func, Name: name}], e.anywhere[name] = st.Index, true
			}
		}
		// An option loop tests $# and $1 without requiring either.
		if loop := st.Loop(); loop == nil || !slices.ContainsFunc(st.Reads, func(n string) bool { return n == "#" || shell.Positional(n) }) {
			for _, w := range facts.Examined(st) {
				guard(strings.TrimSuffix(strings.TrimPrefix(strings.TrimLeft(w.Text, "xX"), "${"), "}"))
				for _, name := range innerDirs(st, w) {
					guard(name)
				}
			}
			if st.Name == "((" && slices.Contains(st.Reads, "#") {
				guard("#")
			}
		}
		demands := st.Is("mkdir", "mount") && (st.Checked() || st.Options().Errexit) || facts.NameHas(st.Name, "validate", "check", "require", "assert")
		for w := range facts.Words(st) {
			if demands {
				guard(w.Sole().Var)
			}
			for part := range w.Parts {
				if part.Required() {
					guard(part.Var)
				}
			}
		}
	}
}

// innerDirs returns the variables that are a whole directory in the middle of a path. A test finds nothing there if one is empty.
func innerDirs(test *shell.Stmt, w shell.Word) (names []string) {
	if from := test.Reaching(w.Sole().Var); len(from) == 1 {
		w = from[0].Value
	}
	for part := range w.Parts {
		if part.Var != "" && strings.Contains(strings.TrimRight(w.Text, "/"), "/"+part.Text+"/") {
			names = append(names, part.Var)
		}
	}
	return names
}

// widens returns a variable of a path that may be empty, and what the path then is, if that takes in more.
func (e *emptiness) widens(at *shell.Stmt, w shell.Word) (name, becomes string) {
	parts := slices.Collect(w.Parts)
	for i, part := range parts[:min(len(parts), 16)] {
		if part.Var == "" {
			continue
		}
		before, after := joinParts(parts[:i]), joinParts(parts[i+1:])
		rest, need := before+after, neverSet+1
		switch bare := strings.Trim(after, "/*."); {
		case rest == "":
		case before == "" && bare == "":
			need = imported
		case strings.HasSuffix(before, "/") && bare == "", before == "" && after[0] == '/' && systemPath(bare):
			need = maybeEmpty
		case before == "" && after[0] == '/' && !strings.Contains(bare, "/"):
			need = neverSet
		}
		if need <= neverSet && e.of(at, part) >= need {
			return part.Var, rest
		}
	}
	return "", ""
}

func joinParts(parts []shell.Part) string {
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text)
	}
	return text.String()
}

// systemPath reports whether a path, taken from the root, is likely to name something that exists.
func systemPath(rest string) bool {
	top, _, _ := strings.Cut(path.Clean(rest), "/")
	return strings.HasPrefix(top, "$") ||
		facts.OneOf(top, "bin", "boot", "dev", "etc", "home", "lib", "mnt", "opt", "root", "run", "sbin", "srv", "tmp", "usr", "var")
}

func (e *emptiness) of(at *shell.Stmt, part shell.Part) doubt {
	if e.guards == nil {
		e.index()
	}
	e.budget = 64
	return e.variable(at, part)
}

func (e *emptiness) guarded(at *shell.Stmt, name string) bool {
	first, ok := e.guards[facts.Scoped{Func: at.Func, Name: name}]
	return ok && first <= at.Index
}

func (e *emptiness) variable(at *shell.Stmt, part shell.Part) doubt {
	if e.budget--; e.budget < 0 || part.Required() || part.Param.Length || e.guarded(at, part.Var) {
		return filled
	}
	if exp := part.Param.Exp; exp != nil && (exp.Op == syntax.AlternateUnset || exp.Op == syntax.AlternateUnsetOrNull) {
		return filled // the author has thought of the empty case
	}
	fallback, hasDefault := part.Default()
	if fallback.Text != "" {
		return e.word(at, fallback)
	}
	if shell.Positional(part.Var) {
		return e.argument(at, part.Var)
	}
	from := at.Reaching(part.Var)
	if e.anywhere[part.Var] && at.Func != nil && !slices.ContainsFunc(from, func(a *shell.Assign) bool { return a.Stmt.Func == at.Func }) {
		return filled
	}
	if len(from) == 0 {
		switch {
		case facts.OneOf(part.Var, "HOME", "PWD", "USER", "UID", "RANDOM", "PPID", "BASHPID", "BASH_SOURCE", "$", "0"),
			len(e.script.Assigns(part.Var)) > 0:
			return filled
		case part.Var == "OPTARG":
			return maybeEmpty
		case e.imports:
			return imported
		case at.Options().Nounset && !hasDefault:
			return maybeEmpty
		}
		return neverSet
	}
	worst := filled
	for _, a := range from {
		// An empty first value only declares the variable.
		if a.Origin == shell.Assigned && a.List == nil && (a.Value.Text != "" || len(from) == 1) {
			worst = max(worst, e.word(a.Stmt, a.Value))
		}
	}
	return worst
}

// argument judges $1 and its like by what the callers pass.
func (e *emptiness) argument(at *shell.Stmt, name string) doubt {
	if e.guarded(at, "#") {
		return filled
	}
	callers := e.script.Calls(at.Func.Declares())
	if at.Func == nil || len(callers) == 0 || len(name) > 1 || name[0] < '1' || name[0] > '9' {
		return maybeEmpty
	}
	worst, n := filled, int(name[0]-'1')
	for _, call := range facts.Head(callers) {
		if n < len(call.Args) {
			worst = max(worst, e.word(call, call.Args[n]))
		}
	}
	return worst
}

// word is the doubt of the word's surest part.
func (e *emptiness) word(at *shell.Stmt, w shell.Word) doubt {
	least := neverSet
	if w.Text == "" {
		return maybeEmpty
	}
	for part := range w.Parts {
		switch {
		case part.Var != "":
			least = min(least, e.variable(at, part))
		case part.Subst != nil && canFailEmpty(at, part.Subst):
			least = min(least, maybeEmpty)
		default:
			return filled
		}
	}
	return least
}

func canFailEmpty(at *shell.Stmt, subst *syntax.CmdSubst) bool {
	inner := at.Script.Substituted(subst)
	if len(inner) == 0 || inner[0].Is("pwd", "dirname", "basename", "date", "id", "uname", "hostname", "whoami", "echo", "printf") {
		return false
	}
	// "local" hides the failure from set -e and from ||.
	return at.Name != "" || !at.Checked() && !at.Options().Errexit
}
