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
			if s.first.area() != name {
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
	if impact := impactOf(s.first); impact != "" && s.open() {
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

// impactOf says what it costs to leave an item of a kind where it is.
func impactOf(f *Finding) string {
	switch f.Kind {
	case "markers":
		return "A run's refs and diff stay for as long as its marker is taken for live."
	case "refs":
		return "Each ref keeps its objects from being collected, and slows every fetch and listing."
	case "diffs":
		return "Each diff takes room, and leaves source code in a temporary directory."
	case "cursors":
		return "A stale or shared cursor makes an agent miss messages or see them twice."
	case "tmux":
		return "Each session holds memory, a terminal and whatever still runs in it."
	case "worktrees":
		return "Each worktree takes a checkout's worth of disk, and keeps its branch from being used elsewhere."
	case "git":
		return "Stale locks block git commands, and unfinished packs take room."
	case "scope":
		return "The change reaches beyond the files that were planned for it."
	}
	return ""
}
