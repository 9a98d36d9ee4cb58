package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unvalidatedInput() *Rule {
	return &Rule{
		Name: "unvalidated-input", Area: robustness, Severity: report.Info, Effort: report.Small,
		Finds: "an argument that reaches a path, `eval` or heredoc code unchecked, and in Python a field of a message that reaches the environment, a path or a shell",
		Notes: "A path counts when the argument is put under a directory and then opened or removed. A `case`, a pattern " +
			"match or a call to a function such as `validate_id` is a check; a test for emptiness is not.",
		Impact: "A value with `../` or a quote in it leaves the directory, or runs as code.",
		Fix:    "Match the argument against the shape that it must have, and pass values to embedded code as arguments.",
		Fires: []string{
			`job=$1
echo done >"$state/$job.status"`,
			`eval "$1"`,
			`name=$1
python3 <<EOF
print("$name")
EOF`,
			`id=${1:?}
[ -n "$id" ] || exit
f="/srv/$id"
rm "$f"`,
			`while [ $# -gt 0 ]; do
  case $1 in --id) id=$2; shift ;; esac
  shift
done
mkdir "jobs/$id"`,
			`python3 -c "print('$1')"`,
			`python3 <<'EOF'
task = message.get("task")
os.environ["TASK"] = task
EOF`,
			`run() { eval "$1"; }
run "$2"`,
		},
		Quiet: []string{
			`job=$1
[[ $job =~ ^[a-z0-9-]+$ ]] || exit 2
echo done >"$state/$job.status"`,
			`case $1 in *[!a-z]*) exit 2 ;; esac
mkdir "jobs/$1"`,
			`id=$1
validate_id "$id"
rm "jobs/$id"`,
			`python3 - "$1" <<'EOF'
print("$1")
EOF`,
			`cp "$1" "$2/out"`,
			`python3 <<'EOF'
task = message.get("task")
if re.fullmatch(shape, task):
    os.environ["TASK"] = task
EOF`,
			`cat <<EOF
Hello $1
EOF`,
			`run() { eval "$1"; }
run ls`,
			`id=$(basename "$1")
rm "jobs/$id"`,
		},
		script: checkUnvalidatedInput,
		python: checkPythonInput,
	}
}

func checkUnvalidatedInput(p *Pass, s *shell.Script) {
	t := taint{script: s, checks: map[scoped]int{}, reported: map[scoped]bool{}}
	for _, st := range s.Stmts {
		t.noteChecks(st)
	}
	sink := func(st *shell.Stmt, w shell.Word, underDir bool, what string) {
		t.budget = 64
		if name := t.source(st, w, underDir); name != "" && !t.reported[scoped{st.Func, name}] {
			t.reported[scoped{st.Func, name}] = true
			p.report(siteOf(st), "the argument in $%s reaches %s unchecked", name, what)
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

func checkPythonInput(p *Pass, py *shell.Python) {
	fields := map[string]bool{}
	for _, line := range py.Lines {
		target, value, _ := strings.Cut(line.Code, " = ")
		if from := pyNames(value); len(from) > 0 && oneOf(from[0], "payload", "message", "msg", "request", "body") && containsAny(value, `.get(""`, `[""]`) {
			fields[target] = true
			continue
		}
		checks := containsAny(line.Code, "match(", "isinstance(", ".isalnum(", ".isdigit(", " in (", " in [", " in {", "valid")
		sinks := containsAny(line.Code, `env[""] =`, `environ[""] =`, "os.system(", "shell=True", "path.join(", "open(")
		if !checks && !sinks {
			continue
		}
		for _, name := range pyNames(line.Code) {
			if fields[name] && !checks {
				p.report(linesOf(py.Stmt, line.Line, line.Line), "the message's field in %s is passed on unchecked", brief(name))
			}
			delete(fields, name)
		}
	}
}

// scoped is a variable as one function, or the top level, sees it.
type scoped struct {
	in   *shell.Stmt
	name string
}

// taint follows values back to the script's arguments.
type taint struct {
	script *shell.Script
	// checks holds the index of the first check of each variable.
	checks   map[scoped]int
	reported map[scoped]bool
	budget   int
}

func (t *taint) noteChecks(st *shell.Stmt) {
	checks := matches(st) || nameHas(st.Name, "validate", "valid", "check", "assert", "require", "sanitize", "verify") ||
		prints(st) && st.Pipeline() != st && slices.ContainsFunc(head(st.Pipeline().Tree()), matches)
	if !checks {
		return
	}
	for _, name := range st.Reads {
		if _, seen := t.checks[scoped{st.Func, name}]; !seen {
			t.checks[scoped{st.Func, name}] = st.Index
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
	if first, ok := t.checks[scoped{at.Func, name}]; ok && first < at.Index {
		return true
	}
	_, atTop := t.checks[scoped{nil, name}]
	return atTop && at.Func != nil && !shell.Positional(name)
}

// fromOutside reports whether a function's arguments may be the script's. Those of a library's functions may be anything.
func (t *taint) fromOutside(fn *shell.Stmt) bool {
	callers := t.script.Calls(fn.Declares())
	if fn == nil || len(callers) == 0 {
		return true
	}
	return slices.ContainsFunc(head(callers), func(call *shell.Stmt) bool {
		return slices.ContainsFunc(call.Args, func(w shell.Word) bool { return t.source(call, w, false) != "" })
	})
}
