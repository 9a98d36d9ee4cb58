package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func swallowedException() *Rule {
	return &Rule{
		Name: "swallowed-exception", Area: robustness, Severity: report.Low, Effort: report.Trivial,
		Finds: "a Python `except:` or `except Exception:` that only passes",
		Notes: "`BaseException`, `...` and `continue` count too. A narrow exception is fine, and so is a handler that " +
			"does anything else, or one around a lone `close()`.",
		Lesser: "what is tried neither saves state nor loads state that is then saved again",
		Impact: "Corrupt data and plain bugs look like success, so later steps act on state that was never read.",
		Fix:    "Catch only the error that is expected, and log or raise the rest.",
		Fires: []string{
			`python3 - <<'EOF'
try:
    state = json.load(open(path))
except Exception:
    pass
json.dump(state, open(path, "w"))
EOF`,
		},
		Mild: []string{
			`python3 <<EOF
try: load()
except: pass
EOF`,
			`update_state <<'PY'
try:
  load()
except (OSError, Exception) as e:  # why not
  # nothing
  pass
PY`,
			`"$PYTHON" - "$1" <<-EOF
	try:
	    load()
	except BaseException:
	    ...
	EOF`,
			`cat <<EOF | python3
try:
  load()
except:
  pass
EOF`,
		},
		Quiet: []string{
			`python3 - <<'EOF'
try:
    state = json.load(open(path))
except FileNotFoundError:
    pass
json.dump(state, open(path, "w"))
EOF`,
			`python3 <<EOF
try:
  load()
except Exception as e:
  print(e)
EOF`,
			`python3 <<EOF
# except: pass
print('except: pass')
EOF`,
			`python3 <<EOF
try: link.close()
except: pass
EOF`,
			`cat <<EOF
except:
  pass
EOF`,
			`python3 lint.py <<EOF
except:
  pass
EOF`,
		},
		python: checkSwallowedException,
	}
}

func checkSwallowedException(p *Pass, py *shell.Python) {
	for i, line := range py.Lines {
		if line.Keyword() != "except" || i > 1 && py.Lines[i-2].Code == "try" && strings.HasSuffix(py.Lines[i-1].Code, ".close()") {
			continue
		}
		caught := pyNames(line.Code)[1:]
		if len(caught) > 0 && !slices.Contains(caught, "Exception") && !slices.Contains(caught, "BaseException") {
			continue
		}
		body := py.Body(i)
		if len(body) > 0 && !slices.ContainsFunc(body, func(l shell.PyLine) bool { return !oneOf(l.Code, "pass", "...", "continue") }) {
			p.report(linesOf(py.Stmt, line.Line, body[0].Line), "\"%s:\" drops every error", brief(line.Code)).
				noiseIf(body[0].Code == "continue" || !losesState(py, i))
		}
	}
}

// losesState reports whether the try before the handler at line i saves something, or loads what is later saved over the file.
func losesState(py *shell.Python, i int) bool {
	saves := func(l shell.PyLine, name string) bool {
		return strings.Contains(l.Code, "dump("+name) && !strings.Contains(l.Code, "sys.std")
	}
	for _, tried := range slices.Backward(py.Lines[max(0, i-lookBack):i]) {
		name, value, _ := strings.Cut(tried.Code, " = ")
		switch {
		case tried.Code == "try":
			return false
		case saves(tried, ""), strings.Contains(value, "load") && slices.ContainsFunc(head(py.Lines[i:]), func(l shell.PyLine) bool { return saves(l, name+",") }):
			return true
		}
	}
	return false
}
