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
	// readable is the least width at which wrapped text can still be read.
	readable = 18
)

// fit lays rows out under a header, within width columns if width is not 0.
// Targets and reasons wrap and are never cut: a cut name is of no use to
// `explain`. On a narrow screen the minor columns give way first.
func fit(rows []row, width int) [][]string {
	rows = slices.Insert(rows, 0, header)
	var widths [columns]int
	var shown []int
	for c := range columns {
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
		left := width - len(gap)*(len(shown)-1)
		for _, c := range shown {
			if c != colTarget && c != colReason {
				left -= widths[c]
			}
		}
		return left
	}
	for _, minor := range []int{colSize, colAge, colKind, colSeverity} {
		if width > 0 && spare() < min(2*readable, widths[colTarget]+widths[colReason]) {
			shown = slices.DeleteFunc(shown, func(c int) bool { return c == minor })
		}
	}
	if left := spare(); width > 0 && left < widths[colTarget]+widths[colReason] {
		widths[colTarget] = max(min(widths[colTarget], max(left/2, left-widths[colReason])), 2)
		widths[colReason] = max(left-widths[colTarget], 2)
	}
	grid := make([][]string, len(rows))
	for i := range rows {
		for _, c := range shown {
			grid[i] = append(grid[i], wrap(rows[i][c], widths[c]))
		}
	}
	return grid
}

// wrap breaks text into lines of at most width columns, after a space or a
// slash where it can. A width of 0 leaves it alone.
func wrap(text string, width int) string {
	var lines []string
	for width > 0 && runewidth.StringWidth(text) > width {
		line := runewidth.Truncate(text, width, "")
		if line == "" {
			break
		}
		if at := strings.LastIndexAny(line, " /"); at > 0 && text[len(line)] != ' ' {
			line = line[:at+1]
		}
		lines = append(lines, strings.TrimRight(line, " "))
		text = strings.TrimLeft(text[len(line):], " ")
	}
	return strings.Join(append(lines, text), "\n")
}
