package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// pyLoop is a Python loop that sleeps.
type pyLoop struct {
	site Site
	loop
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
		if !oneOf(line.Keyword(), "while", "for") {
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
			site: linesOf(py.Stmt, line.Line, body[at].Line), loop: readPyLoop(line, body),
			counted: line.Keyword() == "for", sleepLine: body[at].Line, seconds: seconds(strings.TrimSuffix(arg, ")")),
		}
		l.early, l.idle = l.firstCheck > at, l.firstCheck == len(body)
		loops = append(loops, l)
	}
	return loops
}

func pySleeps(l shell.PyLine) bool {
	before, _, ok := strings.Cut(l.Code, "sleep(")
	return ok && (before == "" || strings.HasSuffix(before, ".") || strings.HasSuffix(before, " "))
}

func pyNames(code string) []string {
	return strings.FieldsFunc(code, func(r rune) bool { return r > 127 || !shell.IsNameByte(byte(r)) })
}

// readPyLoop sets firstCheck to an index in body: -1 for the loop's own condition, and len(body) for none.
func readPyLoop(header shell.PyLine, body []shell.PyLine) loop {
	counters := map[string]bool{}
	limited := func(code string) bool {
		return containsAny(code, "time()", "monotonic(", "perf_counter(", "now(") ||
			slices.ContainsFunc(pyNames(code), func(n string) bool { return counters[n] })
	}
	for _, l := range body {
		name := l.Keyword()
		rest := strings.TrimSpace(l.Code[len(name):])
		if strings.HasPrefix(rest, "+=") || strings.HasPrefix(rest, "-=") ||
			strings.HasPrefix(rest, "=") && (limited(rest) || slices.Contains(pyNames(rest), name)) {
			counters[name] = true
		}
	}
	l := loop{firstCheck: len(body)}
	cond := strings.Trim(header.Code[len(header.Keyword()):], " ()")
	switch {
	case header.Keyword() == "for":
		l.bounded = strings.Contains(cond, "range(")
		l.overItems = !l.bounded && !strings.Contains(cond, "count(")
	case oneOf(cond, "True", "1"):
	case limited(header.Code):
		if l.bounded = true; strings.Contains(cond, " and ") {
			l.waits, l.firstCheck = true, -1
		}
	default:
		l.waits, l.firstCheck = true, -1
	}
	exits, limits := false, false
	for i, line := range body {
		switch word := line.Keyword(); {
		case oneOf(word, "break", "return", "raise") || containsAny(line.Code, "exit("):
			exits = true
		case oneOf(word, "if", "elif", "assert") && limited(line.Code):
			limits, exits = true, exits || word == "assert"
			if strings.Contains(line.Code, "() or ") {
				l.firstCheck = min(l.firstCheck, i)
			}
		case !pySleeps(line) && !counters[word] && !oneOf(word, "print", "pass", "try", "except", "else", "continue", ""):
			l.firstCheck = min(l.firstCheck, i)
			l.works = l.works || !oneOf(word, "if", "elif", "with") && !strings.Contains(line.Code, " = ")
		}
	}
	l.bounded = l.bounded || limits && (exits || l.waits || l.firstCheck == len(body))
	l.waits = l.waits || exits && l.firstCheck < len(body)
	return l
}
