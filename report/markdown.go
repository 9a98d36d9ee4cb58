package report

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A document of up to mdAll findings lists them all. A longer one shows
// mdPerSeries of each series, and counts the rest.
const (
	mdAll       = 200
	mdPerSeries = 10
)

const leftovers = "leftovers"

// area is the part of the document that a finding belongs to.
func (r *Report) area(f *Finding) string {
	if f.Source != nil && f.Source.Area != "" {
		return f.Source.Area
	}
	return cmp.Or(r.About[f.Kind].Area, leftovers)
}

// mdSeries is findings that are alike but for their place.
type mdSeries struct {
	first *Finding
	state string
	shown []*Finding
	count int
	bytes int64
}

func (s *mdSeries) title() string {
	if s.first.Source != nil {
		return mdCode(s.first.Rule)
	}
	return mdText(strings.TrimSpace(s.state+" "+s.first.Kind)) + " (" + mdCode(s.first.Rule) + ")"
}

// open reports whether the series leaves anything to do.
func (s *mdSeries) open() bool {
	return s.first.Action != Reaped && s.first.Verdict != Live && s.first.Verdict != Foreign
}

type document struct {
	*bufio.Writer
	report *Report
	series []*mdSeries
	// shown holds the findings that get a row, in the report's order, each with its series.
	shown []mdShown
	all   bool
}

type mdShown struct {
	*Finding
	series *mdSeries
}

func (r *Report) writeMarkdown(w *bufio.Writer, opts Options) error {
	d := document{Writer: w, report: r, all: opts.AllRows}
	d.group()
	d.summary()
	d.actions()
	d.areas()
	d.order()
	d.fine()
	d.method(opts.Version)
	return nil
}

func (d *document) printf(format string, args ...any) { fmt.Fprintf(d, format, args...) }

func (d *document) group() {
	type key struct {
		kind, rule, state string
		severity          Severity
	}
	index := map[key]*mdSeries{}
	for i := range d.report.Findings {
		f := &d.report.Findings[i]
		k := key{f.Kind, f.Rule, string(f.Verdict), f.Severity}
		if f.Action != "" && f.Action != Kept {
			k.state = string(f.Action)
		}
		s := index[k]
		if s == nil {
			s = &mdSeries{first: f, state: k.state}
			index[k], d.series = s, append(d.series, s)
		}
		s.count, s.bytes = s.count+1, s.bytes+f.Size
		if d.all || len(d.report.Findings) <= mdAll || s.count <= mdPerSeries {
			s.shown, d.shown = append(s.shown, f), append(d.shown, mdShown{f, s})
		}
	}
}

// areaNames returns the areas that have findings, the usual ones first.
func (d *document) areaNames() []string {
	names := []string{"inefficiency", "duplication", "portability", "robustness", leftovers}
	for _, s := range d.series {
		if !slices.Contains(names, d.report.area(s.first)) {
			names = append(names, d.report.area(s.first))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(d.series, func(s *mdSeries) bool { return d.report.area(s.first) == name })
	})
}

func (d *document) summary() {
	d.printf("# Janitor report\n\n## Summary\n")
	for _, sentences := range slices.Backward(d.report.closing()) {
		d.printf("\n%s\n", mdText(sentences))
	}
	if len(d.series) > 0 {
		d.printf("\n%s", mdHeader("Area", "High", "Medium", "Low", "Info"))
	}
	for _, name := range d.areaNames() {
		counts := map[Severity]int{}
		for _, s := range d.series {
			if d.report.area(s.first) == name {
				counts[s.first.Severity] += s.count
			}
		}
		cells := []string{mdText(name)}
		for _, severity := range slices.Backward(severities) {
			cells = append(cells, strconv.Itoa(counts[severity]))
		}
		d.WriteString(mdRow(cells...))
	}
	if errs := d.report.Errors; len(errs) > 0 {
		d.printf("\n### Errors\n\nThe report is incomplete. These could not be read or done:\n\n")
		d.list(len(errs), func(i int) string { return mdText(errs[i].Kind + ": " + errs[i].Message) })
	}
}

// list writes the first items of a list that may be long.
func (d *document) list(count int, item func(int) string) {
	shown := count
	if !d.all {
		shown = min(count, 5*mdPerSeries)
	}
	for i := range shown {
		d.printf("- %s\n", item(i))
	}
	if shown < count {
		d.printf("- %s\n", mdMore(count-shown))
	}
}

func mdMore(count int) string {
	return fmt.Sprintf("... and %d more; `--format json` lists them all.", count)
}

func (d *document) actions() {
	d.printf("\n## Prioritized Action List\n\n")
	if !slices.ContainsFunc(d.series, (*mdSeries).open) {
		d.printf("Nothing to do.\n")
		return
	}
	d.WriteString(mdHeader("ID", "Finding", "Area", "Severity", "Effort"))
	for _, f := range d.shown {
		if !f.series.open() {
			continue
		}
		row := func(id, text string) {
			d.WriteString(mdRow(id, text, mdText(d.report.area(f.Finding)), mdText(string(f.Severity)), mdText(string(f.Effort))))
		}
		row(mdCode(f.ID), fmt.Sprintf("%s at %s: %s", mdCode(f.Rule), mdPlace(f.Target, f.Line), mdText(f.Reason)))
		if s := f.series; s.count > len(s.shown) && f.Finding == s.shown[len(s.shown)-1] {
			row("", fmt.Sprintf("... and %d more: %s", s.count-len(s.shown), s.title()))
		}
	}
}

func (d *document) order() {
	d.printf("\n## Suggested order of work\n\n")
	steps := slices.DeleteFunc(slices.Clone(d.series), func(s *mdSeries) bool { return !s.open() })
	if len(steps) == 0 {
		d.printf("Nothing to do.\n")
	}
	slices.SortStableFunc(steps, func(a, b *mdSeries) int {
		return cmp.Or(b.first.Severity.rank()-a.first.Severity.rank(), a.first.Effort.rank()-b.first.Effort.rank())
	})
	for i, s := range steps {
		d.printf("%d. %s: %s, %s severity, %s effort.", i+1, s.title(), s.amount(), mdText(string(s.first.Severity)), mdText(string(s.first.Effort)))
		switch {
		case s.first.Fix == "" || !s.sharedFix():
		case s.first.Source != nil:
			d.printf(" %s", mdAdvice(s.first.Fix))
		default:
			d.printf(" Fix: %s", mdText(s.first.Fix))
		}
		d.printf("\n")
	}
}

func (d *document) fine() {
	d.printf("\n## Checked and found fine\n\n")
	var lines, reasons []string
	var sleeps []Note
	rulesOf := map[string][]string{}
	for _, n := range d.report.Fine {
		switch {
		case n.Rule == "bounded-poll":
			sleeps = append(sleeps, n)
		case n.Target != "":
			lines = append(lines, mdPlace(n.Target, n.Line)+": "+mdText(n.Reason))
		default:
			if rulesOf[n.Reason] == nil {
				reasons = append(reasons, n.Reason)
			}
			rulesOf[n.Reason] = append(rulesOf[n.Reason], mdCode(n.Rule))
		}
	}
	for _, reason := range reasons {
		lines = append(lines, strings.Join(rulesOf[reason], ", ")+": "+mdText(reason))
	}
	lines = append(d.cleanKinds(), lines...)
	if len(lines)+len(sleeps) == 0 {
		d.printf("Nothing beyond the findings above.\n")
	}
	d.list(len(lines), func(i int) string { return lines[i] })
	if len(sleeps) > 0 {
		d.printf("\n### Sleeps that are fine\n\n")
		d.list(len(sleeps), func(i int) string { return mdPlace(sleeps[i].Target, sleeps[i].Line) + ": " + mdText(sleeps[i].Reason) })
	}
}

// cleanKinds describes the live items, and the kinds that were read in full and need nothing.
func (d *document) cleanKinds() (lines []string) {
	for _, kind := range d.report.Kinds {
		var parts []string
		if !slices.ContainsFunc(d.series, func(s *mdSeries) bool { return s.first.Kind == kind && s.open() }) &&
			!slices.ContainsFunc(d.report.Errors, func(e Error) bool { return e.Kind == kind }) {
			parts = append(parts, "nothing to do")
		}
		for _, t := range d.report.Totals {
			if t.Kind == kind && t.Count > 0 && (t.Verdict == Live || t.Verdict == Foreign) {
				parts = append(parts, fmt.Sprintf("%d %s, left alone", t.Count, t.Verdict))
			}
		}
		if len(parts) > 0 {
			lines = append(lines, mdCode(kind)+": "+strings.Join(parts, "; "))
		}
	}
	return lines
}

func (d *document) method(version string) {
	d.printf("\n## Method\n\nWritten by %s", mdText(strings.TrimSpace("janitor "+version)))
	if kinds := d.report.Kinds; len(kinds) > 0 {
		d.printf(", which looked at: %s", mdText(strings.Join(kinds, ", ")))
	}
	d.printf(". Findings are ordered by severity, then least effort, then size. An ID stays the same from run to run.\n")
	var said []string
	for _, kind := range d.report.Kinds {
		if method := d.report.About[kind].Method; method != "" && !slices.Contains(said, method) {
			said = append(said, method)
			d.printf("\n%s\n", method)
		}
	}
}
