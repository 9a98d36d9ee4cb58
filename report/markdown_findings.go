package report

import (
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

func (d *document) areas() {
	if len(d.series) > 0 {
		d.printf("\n## Findings by area\n")
	}
	for _, name := range d.areaNames() {
		d.printf("\n### %s\n", mdText(strings.ToUpper(name[:1])+name[1:]))
		for _, s := range d.series {
			if d.report.area(s.first) != name {
				continue
			}
			d.printf("\n#### %s: %s, %s\n", s.title(), s.amount(), mdText(string(s.first.Severity)))
			if s.first.Source != nil {
				d.faults(s)
			} else {
				d.items(s)
			}
			if s.count > len(s.shown) {
				d.printf("\n%s\n", mdMore(s.count-len(s.shown)))
			}
		}
	}
}

func (s *mdSeries) amount() string {
	if s.bytes > 0 {
		return human.Count(s.count, "finding") + " (" + human.Size(s.bytes) + ")"
	}
	return human.Count(s.count, "finding")
}

// faults writes findings in scripts, with the impact and the fix that they share given once.
func (d *document) faults(s *mdSeries) {
	d.printf("\n**Impact:** %s\n", mdAdvice(s.first.Source.Impact))
	shared := s.sharedFix()
	if shared {
		d.printf("\n**Fix:** %s\n", mdAdvice(s.first.Fix))
	}
	for _, f := range s.shown {
		d.printf("\nAt %s (%s): %s\n", mdPlace(f.Target, f.Line), mdCode(f.ID), mdText(f.Reason))
		if source := f.Source; source != nil {
			d.printf("\n%s\n", mdFence(source.Excerpt))
			if len(source.Places) > 0 {
				d.printf("\nAll places:\n\n")
				d.list(len(source.Places), func(i int) string { return mdPlace(source.Places[i].Target, source.Places[i].Line) })
			}
		}
		if !shared {
			d.printf("\n**Fix:** %s\n", mdAdvice(f.Fix))
		}
	}
}

func (s *mdSeries) sharedFix() bool {
	return !slices.ContainsFunc(s.shown, func(f *Finding) bool { return f.Fix != s.first.Fix })
}

// items writes findings that have no excerpt, as a table.
func (d *document) items(s *mdSeries) {
	if impact := d.report.About[s.first.Kind].Impact; impact != "" && s.open() {
		d.printf("\n**Impact:** %s\n", impact)
	}
	d.printf("\n%s", mdHeader("ID", "Place", "Age", "Size", "Reason", "Fix"))
	for _, f := range s.shown {
		var age, size string
		if f.Age > 0 {
			age = human.Duration(time.Duration(f.Age) * time.Second)
		}
		if f.Size > 0 {
			size = human.Size(f.Size)
		}
		place := mdPlace(f.Target, f.Line)
		if f.Repo != "" && strings.HasPrefix(f.Target, "refs/") {
			place += " in " + mdCode(f.Repo)
		}
		d.WriteString(mdRow(mdCode(f.ID), place, age, size, mdText(f.Reason), mdText(f.Fix)))
	}
}
