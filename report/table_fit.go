package report

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	colSeverity = iota
	colKind
	colState
	colTarget
	colAge
	colSize
	colReason
	columns
)

type row [columns]string

var header = row{"SEVERITY", "KIND", "STATE", "TARGET", "AGE", "SIZE", "REASON"}

const (
	gap = "  "
	// readable is the least width of a column of reasons.
	readable = 36
	// indent sets off a reason that stands below its row.
	indent = "    "
)

// layout is rows under a header. If reasons have no column, below has one for each row of the grid.
type layout struct {
	grid  [][]string
	below []string
}

// fit lays rows out within width columns, if width is not 0. A target is never
// wrapped or cut, as it is then of no use to `explain`. On a narrow screen the
// reasons go below their rows, and then the minor columns give way.
func fit(rows []row, width int) (l layout) {
	rows = slices.Insert(rows, 0, header)
	var widths [columns]int
	var shown []int
	for c := range colReason {
		used := false
		for i := range rows {
			widths[c] = max(widths[c], runewidth.StringWidth(rows[i][c]))
			used = used || i > 0 && rows[i][c] != ""
		}
		if used {
			shown = append(shown, c)
		}
	}
	spare := func() int {
		left := width
		for _, c := range shown {
			left -= widths[c] + len(gap)
		}
		return left
	}
	beside := width == 0 || spare() >= readable ||
		!slices.ContainsFunc(rows, func(r row) bool { return runewidth.StringWidth(r[colReason]) > spare() })
	for _, minor := range []int{colSeverity, colAge, colKind} {
		if !beside && spare() < -len(gap) {
			shown = slices.DeleteFunc(shown, func(c int) bool { return c == minor })
		}
	}
	// What overflows must come last, or its padding would make every row overflow.
	if !beside && spare() < -len(gap) {
		shown = append(slices.DeleteFunc(shown, func(c int) bool { return c == colTarget }), colTarget)
	}
	for i := range rows {
		var cells []string
		for _, c := range shown {
			cells = append(cells, rows[i][c])
		}
		if beside {
			cells = append(cells, wrap(rows[i][colReason], max(spare(), 0)))
		} else {
			l.below = append(l.below, rows[i][colReason])
		}
		l.grid = append(l.grid, cells)
	}
	return l
}

// wrap breaks text at spaces into lines of at most width columns. A longer word
// overflows. A command is not broken, so that it can be pasted. A width of 0 leaves it alone.
func wrap(text string, width int) string {
	var lines []string
	for width > 0 && runewidth.StringWidth(text) > width {
		breakable := glued(text)
		at := strings.LastIndexByte(runewidth.Truncate(breakable, width+1, ""), ' ')
		if at <= 0 {
			at = strings.IndexByte(breakable, ' ')
		}
		if at <= 0 {
			break
		}
		lines, text = append(lines, strings.TrimRight(text[:at], " ")), strings.TrimLeft(text[at:], " ")
	}
	return strings.Join(append(lines, text), "\n")
}

// glued hides the spaces inside commands: in one of ours, which ends the text, and in git's, up to a semicolon.
func glued(text string) string {
	if at := strings.Index(" "+text, " janitor "); at >= 0 {
		text = text[:at]
	}
	clauses := strings.Split(text, "; ")
	for i, clause := range clauses {
		if at := strings.Index(" "+clause, " git -"); at >= 0 {
			clauses[i] = clause[:at] + strings.ReplaceAll(clause[at:], " ", "_")
		}
	}
	return strings.Join(clauses, "; ")
}
