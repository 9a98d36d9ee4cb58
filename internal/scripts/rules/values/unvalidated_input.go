package values

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unvalidatedInput finds an argument that reaches a path, `eval` or heredoc code unchecked, and in Python a field of a message
// that reaches the environment, a path or a shell.
//
// A path counts when the argument is put under a directory and then opened or removed. A `case`, a pattern match or a call to a
// function such as `validate_id` is a check; a test for emptiness is not.
func unvalidatedInput() *rule.Rule {
	return &rule.Rule{
		Name: "unvalidated-input", Area: rule.Robustness, Severity: report.Info, Effort: report.Small,
		Impact: "A value with `../` or a quote in it leaves the directory, or runs as code.",
		Fix:    "Match the argument against the shape that it must have, and pass values to embedded code as arguments.",
		Script: checkUnvalidatedInput,
		Python: checkPythonInput,
	}
}

func checkUnvalidatedInput(p *rule.Pass, s *shell.Script) {
	t := taint{script: s, checks: map[facts.Scoped]int{}, reported: map[facts.Scoped]bool{}}
	for _, st := range s.Stmts {
		t.noteChecks(st)
	}
	sink := func(st *shell.Stmt, w shell.Word, underDir bool, what string) {
		t.budget = 64
		if name := t.source(st, w, underDir); name != "" && !t.reported[facts.Scoped{Func: st.Func, Name: name}] {
			t.reported[facts.Scoped{Func: st.Func, Name: name}] = true
			p.Report(rule.SiteOf(st), "the argument in $%s reaches %s unchecked", name, what)
		}
	}
	for _, st := range s.Stmts {
		if code, ok := st.InlinePython(); ok {
			sink(st, code, false, "Python code")
		}
		for _, w := range st.Args {
			if st.Name == "eval" {
				sink(st, w, false, "eval")
			} else if st.Is("rm", "mkdir", "touch", "mv", "cp", "tee", "cat", "source", ".", "cd", "ln", "chmod", "jq") {
				sink(st, w, true, "a path")
			}
		}
		for _, r := range st.Redirs {
			if r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrIn {
				sink(st, shell.NewWord(r.Word), true, "a path")
			}
		}
	}
	for _, h := range s.Heredocs {
		if h.Content == shell.ShellCode || h.Content == shell.PythonCode || h.Stmt.Is("sqlite3", "psql", "mysql", "node", "perl", "ruby") {
			sink(h.Stmt, h.Body, false, "the code in a heredoc")
		}
	}
}

func checkPythonInput(p *rule.Pass, py *shell.Python) {
	fields := map[string]bool{}
	for _, line := range py.Lines {
		target, value, _ := strings.Cut(line.Code, " = ")
		if from := facts.PyNames(value); len(from) > 0 && facts.OneOf(from[0], "payload", "message", "msg", "request", "body") && facts.ContainsAny(value, `.get(""`, `[""]`) {
			fields[target] = true
			continue
		}
		checks := facts.ContainsAny(line.Code, "match(", "isinstance(", ".isalnum(", ".isdigit(", " in (", " in [", " in {", "valid")
		sinks := facts.ContainsAny(line.Code, `env[""] =`, `environ[""] =`, "os.system(", "shell=True", "path.join(", "open(")
		if !checks && !sinks {
			continue
		}
		for _, name := range facts.PyNames(line.Code) {
			if fields[name] && !checks {
				p.Report(rule.LinesOf(py.Stmt, line.Line, line.Line), "the message's field in %s is passed on unchecked", rule.Brief(name))
			}
			delete(fields, name)
		}
	}
}

// taint follows values back to the script's arguments.
type taint struct {
	script *shell.Script
	// checks holds the index of the first check of each variable.
	checks   map[facts.Scoped]int
	reported map[facts.Scoped]bool
	budget   int
}

func (t *taint) noteChecks(st *shell.Stmt) {
	checks := facts.Matches(st) || facts.NameHas(st.Name, "validate", "valid", "check", "assert", "require", "sanitize", "verify") ||
		facts.Prints(st) && st.Pipeline() != st && slices.ContainsFunc(facts.Head(st.Pipeline().Tree()), facts.Matches)
	if !checks {
		return
	}
	for _, name := range st.Reads {
		if _, seen := t.checks[facts.Scoped{Func: st.Func, Name: name}]; !seen {
			t.checks[facts.Scoped{Func: st.Func, Name: name}] = st.Index
		}
	}
}

// source names the variable by which an unchecked argument gets into w. With
// underDir, only what comes after a slash counts.
func (t *taint) source(at *shell.Stmt, w shell.Word, underDir bool) string {
	for part := range w.Parts {
		if part.Literal && strings.Contains(part.Text, "/") {
			underDir = false
		}
		if part.Var == "" || part.Param.Length || part.Param.Repl != nil || t.checked(at, part.Var) {
			continue
		}
		if t.budget--; t.budget < 0 {
			return ""
		}
		if !underDir && (part.Var == "OPTARG" || shell.Positional(part.Var) && t.fromOutside(at.Func)) {
			return part.Var
		}
		for _, a := range at.Reaching(part.Var) {
			name := t.source(a.Stmt, a.Value, underDir)
			if name != "" && !t.checked(at, name) {
				if shell.Positional(name) || name == "OPTARG" {
					return part.Var
				}
				return name
			}
		}
	}
	return ""
}

func (t *taint) checked(at *shell.Stmt, name string) bool {
	if first, ok := t.checks[facts.Scoped{Func: at.Func, Name: name}]; ok && first < at.Index {
		return true
	}
	_, atTop := t.checks[facts.Scoped{Func: nil, Name: name}]
	return atTop && at.Func != nil && !shell.Positional(name)
}

// fromOutside reports whether a function's arguments may be the script's. Those of a library's functions may be anything.
func (t *taint) fromOutside(fn *shell.Stmt) bool {
	callers := t.script.Calls(fn.Declares())
	if fn == nil || len(callers) == 0 {
		return true
	}
	return slices.ContainsFunc(facts.Head(callers), func(call *shell.Stmt) bool {
		return slices.ContainsFunc(call.Args, func(w shell.Word) bool { return t.source(call, w, false) != "" })
	})
}
