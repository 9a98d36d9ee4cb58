package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// maxFixes keeps the summary short where each finding has a fix of its own.
const maxFixes = 6

// summary is one line: what there is, and the command to run next.
func (r *Report) summary() string {
	var (
		counts = map[string]int{}
		sizes  = map[string]int64{}
		fixes  []string
	)
	for i := range r.Findings {
		f := &r.Findings[i]
		state := string(f.Verdict)
		if f.Action != "" && f.Action != Kept {
			state = string(f.Action)
		}
		counts[state]++
		sizes[state] += f.Size
		if (state == string(Dead) || f.Action == WouldReap) && f.Fix != "" && len(fixes) < maxFixes && !slices.Contains(fixes, f.Fix) {
			fixes = append(fixes, f.Fix)
		}
	}
	live := 0
	for _, t := range r.Totals {
		if t.Verdict == Live {
			live += t.Count
		}
	}
	counts[string(Live)] = max(counts[string(Live)], live)

	var parts []string
	for _, s := range [...]struct{ state, label string }{
		{string(Reaped), "reaped"}, {string(WouldReap), "would be reaped"}, {string(Failed), "failed"},
		{string(Dead), "dead"}, {string(Held), "held"}, {string(Unknown), "unknown"},
		{"", "to look at"}, {string(Live), "live"}, {string(Foreign), "foreign"},
	} {
		if counts[s.state] == 0 {
			continue
		}
		part := fmt.Sprintf("%d %s", counts[s.state], s.label)
		if sizes[s.state] > 0 {
			part += " (" + human.Size(sizes[s.state]) + ")"
		}
		parts = append(parts, part)
	}
	if len(r.Errors) > 0 {
		parts = append(parts, human.Count(len(r.Errors), "error"))
	}
	line := strings.Join(parts, ", ")
	switch {
	case line == "":
		return "All clean."
	case len(r.Findings) == 0 && len(r.Errors) == 0:
		return "All clean: " + line + "."
	case r.Sweep > 0:
		return fmt.Sprintf("%s. Undo: janitor undo %d", line, r.Sweep)
	case len(fixes) > 0:
		return line + ". Next: " + human.Escape(joinFixes(fixes))
	case counts[string(Held)]+counts[string(Unknown)]+counts[string(Failed)] > 0:
		return line + ". Next: janitor explain TARGET"
	}
	return line + "."
}

// joinFixes makes one command of those that each reap a kind.
func joinFixes(fixes []string) string {
	const reap = "janitor reap "
	var commands, kinds []string
	for _, fix := range slices.Sorted(slices.Values(fixes)) {
		if kind, ok := strings.CutPrefix(fix, reap); ok && !strings.Contains(kind, " ") {
			kinds = append(kinds, kind)
		} else {
			commands = append(commands, fix)
		}
	}
	if len(kinds) > 0 {
		commands = append(commands, reap+strings.Join(kinds, " "))
	}
	return strings.Join(commands, "; ")
}
