package failures

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// swallowedException finds a Python `except:` or `except Exception:` that only passes.
//
// `BaseException`, `...` and `continue` count too. A narrow exception is fine, and so is a handler that does anything else, or
// one around a lone `close()`.
//
// It is milder if what is tried neither saves state nor loads state that is then saved again.
func swallowedException() *rule.Rule {
	return &rule.Rule{
		Name: "swallowed-exception", Area: rule.Robustness, Severity: report.Low, Milder: report.Info, Effort: report.Trivial,
		Impact: "Corrupt data and plain bugs look like success, so later steps act on state that was never read.",
		Fix:    "Catch only the error that is expected, and log or raise the rest.",
		Python: checkSwallowedException,
	}
}

func checkSwallowedException(p *rule.Pass, py *shell.Python) {
	for i, line := range py.Lines {
		if line.Keyword() != "except" || i > 1 && py.Lines[i-2].Code == "try" && strings.HasSuffix(py.Lines[i-1].Code, ".close()") {
			continue
		}
		caught := facts.PyNames(line.Code)[1:]
		if len(caught) > 0 && !slices.Contains(caught, "Exception") && !slices.Contains(caught, "BaseException") {
			continue
		}
		body := py.Body(i)
		if len(body) > 0 && !slices.ContainsFunc(body, func(l shell.PyLine) bool { return !facts.OneOf(l.Code, "pass", "...", "continue") }) {
			p.Report(rule.LinesOf(py.Stmt, line.Line, body[0].Line), "\"%s:\" drops every error", rule.Brief(line.Code)).
				MildIf(body[0].Code == "continue" || !losesState(py, i))
		}
	}
}

// losesState reports whether the try before the handler at line i saves something, or loads what is later saved over the file.
func losesState(py *shell.Python, i int) bool {
	saves := func(l shell.PyLine, name string) bool {
		return strings.Contains(l.Code, "dump("+name) && !strings.Contains(l.Code, "sys.std")
	}
	for _, tried := range slices.Backward(py.Lines[max(0, i-facts.LookBack):i]) {
		name, value, _ := strings.Cut(tried.Code, " = ")
		switch {
		case tried.Code == "try":
			return false
		case saves(tried, ""), strings.Contains(value, "load") && slices.ContainsFunc(facts.Head(py.Lines[i:]), func(l shell.PyLine) bool { return saves(l, name+",") }):
			return true
		}
	}
	return false
}
