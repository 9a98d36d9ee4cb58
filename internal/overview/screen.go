package overview

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/growth"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

// Screen is what the screen shows besides the sums. At its fullest it has 40 lines.
type Screen struct {
	Coverage *report.Coverage
	// Notes are lines on the upkeep of the machine, each a label and a text.
	Notes [][2]string
	// Disks has the fullest first.
	Disks   []report.Disk
	Growing []growth.Growth
	// Could is what clean --free could give.
	Could int64
	// Next is the command to offer, and Effect what it does. Either may be empty.
	Next, Effect string
	// Force is the command that takes a held item, without the target.
	Force string
	Home  string
	// Width is at least 80.
	Width int
	Color bool
}

const (
	maxLines           = 39
	diskBar, memoryBar = 18, 10
	// fixed is the width of a row without its name.
	fixed = diskBar + memoryBar + 2*len(" 1023.9 MiB") + 2*len("  ")
)

// bounds is the most rows of each list.
type bounds struct{ listRows, heldRows, orphanRows, itemRows, lists int }

type painter struct {
	Screen
	bounds
	text      strings.Builder
	nameWidth int
	// total scales the bars.
	total report.Sum
}

// Draw writes the screen.
func (o *Overview) Draw(w io.Writer, s Screen) error {
	var text string
	for _, b := range [...]bounds{{5, 3, 8, 3, 3}, {4, 3, 5, 3, 3}, {3, 2, 3, 2, 3}, {3, 1, 3, 2, 2}, {4, 1, 3, 2, 1}, {3, 1, 3, 1, 1}, {3, 1, 3, 1, 0}, {2, 0, 2, 1, 0}} {
		text = o.draw(s, b)
		if strings.Count(text, "\n") <= maxLines {
			break
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

func (o *Overview) draw(s Screen, b bounds) string {
	s.Width = max(s.Width, 80)
	p := &painter{Screen: s, bounds: b, nameWidth: min(s.Width, 110) - fixed - 1}
	for _, sum := range o.byStanding {
		p.total = join(p.total, sum)
	}
	if len(s.Disks) > 0 && s.Disks[0].Short {
		p.text.WriteString(p.paint(bold, p.fit("The disk "+fullness(s.Disks[0])+".")) + "\n")
	}
	repos := human.Count(len(s.Coverage.Repos), "repository")
	if p.total.Items == 0 {
		p.line("Agents have left nothing on this machine, with its " + repos + ".")
	} else {
		p.line(fmt.Sprintf("Agents have left %s on disk and %s in memory, in %s.", human.Size(p.total.Disk), human.Size(p.total.Memory), repos))
		p.standings(o)
		p.list("BY AGENT", o.ByAgent, "no agent's")
		p.list("BY REPOSITORY", o.ByRepo, "no repository")
		p.list("BY SESSION", abbreviated(o.BySession), "")
		p.biggest(o.all)
		p.growing()
		p.held(o.held)
		p.orphans(o.orphans)
	}
	p.line("")
	p.notes(o.copies)
	if s.Next != "" {
		p.next(s.Next, s.Effect)
	} else if o.byStanding[waiting].Disk > 0 || len(s.Disks) > 0 && s.Disks[0].Short {
		p.line("Nothing can go yet.")
	} else if s.Coverage.Whole() && o.byStanding[unknown].Items == 0 && len(o.orphans) == 0 {
		p.line("All clean.")
	}
	return p.text.String()
}

func join(a, b report.Sum) report.Sum {
	return report.Sum{
		Name: a.Name, Items: a.Items + b.Items, Disk: a.Disk + b.Disk, Memory: a.Memory + b.Memory,
		DeadDisk: a.DeadDisk + b.DeadDisk, DeadMemory: a.DeadMemory + b.DeadMemory,
	}
}

// clean makes text from outside fit to show.
func (p *painter) clean(text string) string { return human.Show(text, p.Home) }

// line writes plain text, cut to the width.
func (p *painter) line(text string) { p.text.WriteString(p.fit(text) + "\n") }

func (p *painter) fit(text string) string { return runewidth.Truncate(p.clean(text), p.Width, "…") }

func (p *painter) paint(code, text string) string {
	if !p.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

const bold, dim, green = "1", "2", "32"

func (p *painter) heading(title string, withColumns bool) {
	if withColumns {
		title = runewidth.FillRight(title, p.nameWidth) + fmt.Sprintf("  %10s %-*s  %10s", "DISK", diskBar, "", "MEMORY")
	}
	p.text.WriteString("\n" + p.paint(bold, title) + "\n")
}

func (p *painter) row(name string, sum report.Sum) {
	text := runewidth.FillRight(human.CutLeft(p.clean(name), p.nameWidth), p.nameWidth) +
		p.gauge(sum.Disk, sum.DeadDisk, p.total.Disk, diskBar) + p.gauge(sum.Memory, sum.DeadMemory, p.total.Memory, memoryBar)
	p.text.WriteString(strings.TrimRight(text, " ") + "\n")
}

// gauge is a size and its bar, which is solid for the part that can go now.
func (p *painter) gauge(bytes, dead, total int64, width int) string {
	if bytes == 0 {
		return strings.Repeat(" ", len("  1023.9 MiB ")+width)
	}
	cells := func(n int64) int { return int(float64(n)/float64(total)*float64(width) + 0.5) }
	whole := max(cells(bytes), 1)
	solid := cells(dead)
	if dead == bytes {
		solid = whole
	}
	return fmt.Sprintf("  %10s ", human.Size(bytes)) +
		p.paint(green, strings.Repeat("█", solid)) + p.paint(dim, strings.Repeat("░", whole-solid)) + strings.Repeat(" ", width-whole)
}

var labels = [standings]string{"can go now", "held", "not idle for long", "in use", "your own", "cannot tell"}

func (p *painter) standings(o *Overview) {
	p.heading("STATE", true)
	for s, sum := range o.byStanding {
		if sum.Items > 0 {
			p.row(fmt.Sprintf("%s (%d)", labels[s], sum.Items), sum)
		}
		if standing(s) != canGo || sum.Items == 0 {
			continue
		}
		var parts []string
		for _, k := range o.byKind {
			parts = append(parts, fmt.Sprintf("%s %d", k.Name, k.Items))
		}
		p.text.WriteString(p.paint(dim, runewidth.Truncate("  "+strings.Join(parts, ", "), p.Width, "…")) + "\n")
	}
}

func (p *painter) list(title string, sums []report.Sum, none string) {
	if sums = slices.DeleteFunc(slices.Clone(sums), func(s report.Sum) bool { return s.Disk == 0 && s.Memory == 0 }); len(sums) == 0 || p.lists == 0 {
		return
	}
	p.lists--
	p.heading(title, true)
	if len(sums) > p.listRows {
		rest := report.Sum{Name: fmt.Sprintf("%d more", len(sums)-p.listRows+1)}
		for _, sum := range sums[p.listRows-1:] {
			rest = join(rest, sum)
		}
		sums = append(sums[:p.listRows-1:p.listRows-1], rest)
	}
	for _, sum := range sums {
		p.row(cmp.Or(sum.Name, none), sum)
	}
}

func abbreviated(sessions []report.Sum) []report.Sum {
	var ids []string
	for _, s := range sessions {
		ids = append(ids, s.Name)
	}
	short, sums := human.Abbreviate(ids), slices.Clone(sessions)
	for i := range sums {
		sums[i].Name = kind.SessionPrefix + short[sums[i].Name]
	}
	return sums
}

// item is a line of a size, a target and a word on it.
func (p *painter) item(size int64, target, word string) {
	if word != "" {
		word = "  " + word
	}
	p.line(fmt.Sprintf("%10s  %s%s", human.Size(size), human.CutLeft(p.clean(target), p.Width-len("1023.9 MiB  "+word)), word))
}

func (p *painter) biggest(all []*plan.Node) {
	if len(all) > 0 {
		p.heading("BIGGEST", false)
	}
	for _, n := range all[:min(len(all), p.itemRows)] {
		p.item(n.Share.Stored(), n.Target, "("+labels[standingOf(n)]+")")
	}
}

func (p *painter) growing() {
	if len(p.Growing) > 0 {
		p.heading("GROWING", false)
	}
	for _, g := range p.Growing[:min(len(p.Growing), p.itemRows)] {
		p.item(g.Size, g.Path, "")
		p.line(fmt.Sprintf("%10s  %s", "", pace(g)))
	}
}

func (p *painter) held(all []*plan.Node) {
	if len(all) == 0 || p.heldRows == 0 {
		return
	}
	title := "HELD, AND WHY"
	if len(all) > p.heldRows {
		title += fmt.Sprintf(" (the biggest %d of %d)", p.heldRows, len(all))
	}
	p.heading(title, false)
	for _, s := range all[:min(len(all), p.heldRows)] {
		p.item(s.Size(), s.Target, "")
		p.line(fmt.Sprintf("%10s  %s", "", s.Reason))
	}
}

func (p *painter) orphans(all []*plan.Node) {
	if len(all) == 0 {
		return
	}
	title := "LEFT RUNNING"
	if len(all) > p.orphanRows {
		title += fmt.Sprintf(" (the busiest %d of %d; janitor audit processes --all has all)", p.orphanRows, len(all))
	}
	p.heading(title, false)
	for _, n := range all[:min(len(all), p.orphanRows)] {
		p.line(fmt.Sprintf("%10s  %s  %s", human.Size(n.Size()), n.Target, n.Command))
		p.line(fmt.Sprintf("%10s  %s", "", n.Doing(filepath.Base)))
	}
	fmt.Fprintf(&p.text, "%10s  %s\n", "To end one", p.paint(bold, p.clean(p.Force+" "+all[0].Target)))
}

func (p *painter) notes(copies string) {
	var disks []string
	for _, d := range p.Disks {
		disks = append(disks, fmt.Sprintf("%s %d%% full (%s free)", d.Path, int(100*d.Used()), human.Size(d.Free)))
	}
	could := ""
	if p.Could >= 1<<20 && !strings.Contains(p.Next, "--free") {
		could = "clean --free could give up to " + human.Size(p.Could)
	}
	for _, note := range slices.Concat(
		[][2]string{{"Disks", strings.Join(disks, ", ")}, {"Room", could}, {"Copies", copies}},
		p.Notes, [][2]string{{"Not seen", strings.Join(p.Coverage.Gaps, "; ")}},
	) {
		if note[1] != "" {
			p.line(fmt.Sprintf("%-10s%s", note[0], note[1]))
		}
	}
}

// next is never cut, so that it can be pasted.
func (p *painter) next(command, effect string) {
	if effect != "" {
		effect = "   # " + effect
	}
	fmt.Fprintf(&p.text, "%-10s%s%s\n", "Next", p.paint(bold, p.clean(command)), p.paint(dim, effect))
}
