package waits

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// pyLoop is a Python loop that sleeps.
type pyLoop struct {
	site rule.Site
	facts.Loop
	sleepLine int
	seconds   float64
	early     bool
	// idle is set if it looks at nothing but the clock.
	idle bool
	// counted is set for a for loop.
	counted bool
}

func pythonLoops(py *shell.Python) []pyLoop {
	var loops []pyLoop
	// Inner loops come first, and a sleep belongs to the nearest.
	taken := map[int]bool{}
	for i, line := range slices.Backward(py.Lines) {
		if !facts.OneOf(line.Keyword(), "while", "for") {
			continue
		}
		body := py.Body(i)
		at := slices.IndexFunc(body, func(l shell.PyLine) bool { return pySleeps(l) && !taken[l.Line] })
		if at < 0 {
			continue
		}
		for _, l := range body[at:] {
			taken[l.Line] = true
		}
		_, arg, _ := strings.Cut(body[at].Code, "sleep(")
		l := pyLoop{
			site: rule.LinesOf(py.Stmt, line.Line, body[at].Line), Loop: readPyLoop(line, body),
			counted: line.Keyword() == "for", sleepLine: body[at].Line, seconds: facts.Seconds(strings.TrimSuffix(arg, ")")),
		}
		l.early, l.idle = l.FirstCheck > at, l.FirstCheck == len(body)
		loops = append(loops, l)
	}
	return loops
}

func pySleeps(l shell.PyLine) bool {
	before, _, ok := strings.Cut(l.Code, "sleep(")
	return ok && (before == "" || strings.HasSuffix(before, ".") || strings.HasSuffix(before, " "))
}

// readPyLoop sets firstCheck to an index in body: -1 for the loop's own condition, and len(body) for none.
func readPyLoop(header shell.PyLine, body []shell.PyLine) facts.Loop {
	counters := map[string]bool{}
	limited := func(code string) bool {
		return facts.ContainsAny(code, "time()", "monotonic(", "perf_counter(", "now(") ||
			slices.ContainsFunc(facts.PyNames(code), func(n string) bool { return counters[n] })
	}
	for _, l := range body {
		name := l.Keyword()
		rest := strings.TrimSpace(l.Code[len(name):])
		if strings.HasPrefix(rest, "+=") || strings.HasPrefix(rest, "-=") ||
			strings.HasPrefix(rest, "=") && (limited(rest) || slices.Contains(facts.PyNames(rest), name)) {
			counters[name] = true
		}
	}
	l := facts.Loop{FirstCheck: len(body)}
	cond := strings.Trim(header.Code[len(header.Keyword()):], " ()")
	switch {
	case header.Keyword() == "for":
		l.Bounded = strings.Contains(cond, "range(")
		l.OverItems = !l.Bounded && !strings.Contains(cond, "count(")
	case facts.OneOf(cond, "True", "1"):
	case limited(header.Code):
		if l.Bounded = true; strings.Contains(cond, " and ") {
			l.Waits, l.FirstCheck = true, -1
		}
	default:
		l.Waits, l.FirstCheck = true, -1
	}
	exits, limits := false, false
	for i, line := range body {
		switch word := line.Keyword(); {
		case facts.OneOf(word, "break", "return", "raise") || facts.ContainsAny(line.Code, "exit("):
			exits = true
		case facts.OneOf(word, "if", "elif", "assert") && limited(line.Code):
			limits, exits = true, exits || word == "assert"
			if strings.Contains(line.Code, "() or ") {
				l.FirstCheck = min(l.FirstCheck, i)
			}
		case !pySleeps(line) && !counters[word] && !facts.OneOf(word, "print", "pass", "try", "except", "else", "continue", ""):
			l.FirstCheck = min(l.FirstCheck, i)
			l.Works = l.Works || !facts.OneOf(word, "if", "elif", "with") && !strings.Contains(line.Code, " = ")
		}
	}
	l.Bounded = l.Bounded || limits && (exits || l.Waits || l.FirstCheck == len(body))
	l.Waits = l.Waits || exits && l.FirstCheck < len(body)
	return l
}
