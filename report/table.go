package report

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/janitor/janitor/internal/base/human"
)

// rowsPerSeries is how many like findings a table shows before it counts the rest.
const rowsPerSeries = 5

func (r *Report) writeTable(w *bufio.Writer, opts Options) error {
	rows, cut := r.rows(opts.AllRows)
	if len(rows) > 0 {
		grid := fit(rows, opts.Width)
		if opts.Color {
			colorize(grid)
		}
		if err := render(w, grid); err != nil {
			return err
		}
		for _, line := range cut {
			fmt.Fprintln(w, wrap(line, opts.Width))
		}
		fmt.Fprintln(w)
	}
	if effect := r.effect(); effect != "" {
		fmt.Fprintln(w, wrap(effect, opts.Width))
	}
	fmt.Fprintln(w, wrap(r.summary(), opts.Width))
	return nil
}

// rows returns the cells of the findings to show, and a line for each series that was cut.
func (r *Report) rows(all bool) (rows []row, cut []string) {
	type series struct {
		kind, rule, state string
	}
	seen := map[series]int{}
	var long []series
	for i := range r.Findings {
		f := &r.Findings[i]
		s := series{f.Kind, f.Rule, cmp.Or(string(f.Action), string(f.Verdict))}
		if f.Action == Kept && f.Verdict != "" {
			s.state = string(f.Verdict)
		}
		if seen[s]++; seen[s] > rowsPerSeries && !all {
			if seen[s] == rowsPerSeries+1 {
				long = append(long, s)
			}
			continue
		}
		rows = append(rows, newRow(f, s.state))
	}
	for _, s := range long {
		what := strings.TrimSpace(s.state + " " + s.kind)
		cut = append(cut, human.Escape(fmt.Sprintf("... and %d more: %s (%s). --format json lists them all.",
			seen[s]-rowsPerSeries, what, s.rule)))
	}
	return rows, cut
}

func newRow(f *Finding, state string) row {
	r := row{colSeverity: string(f.Severity), colKind: f.Kind, colState: state, colTarget: f.Target, colReason: f.Reason}
	if f.Line > 0 {
		r[colTarget] += ":" + strconv.Itoa(f.Line)
	}
	if f.Source != nil {
		r[colKind] = f.Rule
	}
	if f.Age > 0 {
		r[colAge] = human.Duration(time.Duration(f.Age) * time.Second)
	}
	if f.Size > 0 {
		r[colSize] = human.Size(f.Size)
	}
	// The summary gives the command for what is dead; the rest need their own advice.
	if f.Fix != "" && f.Verdict != Dead && (f.Severity != Info || f.Verdict != Live && f.Verdict != Foreign) {
		r[colReason] = strings.TrimSuffix(f.Reason, ".") + ". Fix: " + f.Fix
	}
	for i := range r {
		r[i] = human.Escape(r[i])
	}
	return r
}

func colorize(grid [][]string) {
	codes := map[Severity]string{High: "31", Medium: "33", Low: "36", Info: "2"}
	for _, cells := range grid {
		if code, ok := codes[Severity(cells[0])]; ok {
			cells[0] = "\x1b[" + code + "m" + cells[0] + "\x1b[0m"
		}
	}
}

func render(w *bufio.Writer, grid [][]string) error {
	var text strings.Builder
	table := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gap, Overwrite: true}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRowAlignment(tw.AlignLeft),
	)
	for _, cells := range grid {
		if err := table.Append(slices.Clip(cells)); err != nil {
			return err
		}
	}
	if err := table.Render(); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
	return nil
}
