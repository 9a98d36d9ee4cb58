package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/janitor/janitor/internal/base/human"
)

func (r *Report) writeTable(w *bufio.Writer, opts Options) error {
	shorten := func(text string) string { return human.Show(text, opts.Home) }
	rows, notes := r.rows(opts.AllRows)
	for i := range rows {
		for c := range rows[i] {
			rows[i][c] = shorten(rows[i][c])
		}
	}
	if len(rows) > 0 {
		if err := fit(rows, opts.Width).write(w, opts); err != nil {
			return err
		}
	}
	for _, note := range notes {
		fmt.Fprintln(w, wrap(shorten(note), opts.Width))
	}
	if len(rows)+len(notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, sentences := range r.closing() {
		fmt.Fprintln(w, wrap(shorten(sentences), opts.Width))
	}
	return nil
}

func (l layout) write(w *bufio.Writer, opts Options) error {
	if opts.Color {
		colorize(l.grid)
	}
	text, err := render(l.grid)
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		fmt.Fprintln(w, strings.TrimRight(line, " "))
		if i > 0 && i < len(l.below) && l.below[i] != "" {
			fmt.Fprintln(w, indent+strings.ReplaceAll(wrap(l.below[i], max(opts.Width-len(indent), 1)), "\n", "\n"+indent))
		}
	}
	return err
}

func colorize(grid [][]string) {
	codes := map[Severity]string{High: "31", Medium: "33", Low: "36", Info: "2"}
	for _, cells := range grid {
		if code, ok := codes[Severity(cells[0])]; ok {
			cells[0] = "\x1b[" + code + "m" + cells[0] + "\x1b[0m"
		}
	}
}

func render(grid [][]string) (string, error) {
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
			return "", err
		}
	}
	err := table.Render()
	return text.String(), err
}
