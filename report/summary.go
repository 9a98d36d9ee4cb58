package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// maxFixes keeps the summary short where each finding has a fix of its own.
const maxFixes = 12

// closing is the lines that end a report: one if there is nothing to say.
func (r *Report) closing() []string {
	var room []string
	for _, made := range r.Room {
		room = append(room, made.lines()...)
	}
	if len(room) == 0 && len(r.Disks) > 0 && r.Disks[0].Short {
		room = []string{fmt.Sprintf("The disk %s is still short of room. See what clean --free could give: janitor status", r.Disks[0].Path)}
	}
	switch {
	case len(r.Findings)+len(r.Errors) == 0 && len(room) > 0:
		return room
	case len(r.Findings)+len(r.Errors) == 0:
		return []string{r.summary()}
	}
	lines := slices.Concat([]string{strings.Join(r.coverage(), " "), r.effect()}, room, []string{r.summary()})
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// nothing is the summary of a report with no finding and no error. Only a look at everything is "All clean".
func (r *Report) nothing(live string) string {
	if live != "" {
		live = ": " + live
	}
	switch {
	case r.Coverage == nil && len(r.Kinds) > 0:
		return "Nothing to do in " + r.covered() + live + "."
	case r.Coverage == nil || r.Coverage.Whole():
		return "All clean" + live + "."
	}
	return "Nothing to do" + live + ". " + strings.Join(r.coverage(), " ")
}

// summary is one line: what there is, and the command to run next.
func (r *Report) summary() string {
	var (
		counts       = map[string]int{}
		disk, memory = map[string]int64{}, map[string]int64{}
		fixes        []string
	)
	for i := range r.Findings {
		f := &r.Findings[i]
		state := string(f.Verdict)
		if f.Action != "" && f.Action != Kept {
			state = string(f.Action)
		}
		counts[state]++
		if r.About[f.Kind].Memory {
			memory[state] += f.Size
		} else {
			disk[state] += f.Size
		}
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
		if disk[s.state] > 0 || memory[s.state] > 0 {
			part += " (" + human.Amount(disk[s.state], memory[s.state]) + ")"
		}
		parts = append(parts, part)
	}
	if len(r.Errors) > 0 {
		parts = append(parts, human.Count(len(r.Errors), "error"))
	}
	line := strings.Join(parts, ", ")
	switch {
	case line == "" || len(r.Findings)+len(r.Errors) == 0:
		return r.nothing(line)
	case r.Sweep > 0:
		line = fmt.Sprintf("%s. Undo: %s undo %d", line, r.command(), r.Sweep)
		for _, n := range slices.Backward(r.Earlier) {
			line += fmt.Sprintf("; %s undo %d", r.command(), n)
		}
		return line
	case len(fixes) > 0:
		return line + ". Next: " + human.Escape(joinFixes(fixes))
	case r.Coverage != nil && r.Coverage.Machine:
	case counts[string(Held)]+counts[string(Unknown)]+counts[string(Failed)] > 0:
		return line + ". Next: " + r.command() + " explain TARGET"
	}
	return line + "."
}

// joinFixes makes one command of those that each reap a kind.
func joinFixes(fixes []string) string {
	var commands []string
	// A command's kinds lie between "reap" and any flag.
	type frame struct{ before, after string }
	kindsOf := map[frame][]string{}
	for _, fix := range fixes {
		before, rest, _ := strings.Cut(fix, " reap ")
		names, after, hasFlag := strings.Cut(rest, " --")
		if names == "" || strings.Trim(names, "abcdefghijklmnopqrstuvwxyz ") != "" {
			commands = append(commands, fix)
			continue
		}
		if hasFlag {
			after = " --" + after
		}
		kindsOf[frame{before, after}] = append(kindsOf[frame{before, after}], strings.Fields(names)...)
	}
	for f, names := range kindsOf {
		commands = append(commands, f.before+" reap "+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")+f.after)
	}
	slices.Sort(commands)
	return strings.Join(commands, "; ")
}
