package picker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/base/human"
)

const (
	// detailLines is the room for the reason and the warning of the row at hand.
	detailLines = 3
	// chrome is the lines that are not rows.
	chrome = 4 + detailLines

	bold, dim, reverse, yellow = "1", "2", "7", "33"
)

func (m *model) page() int { return max(m.height-chrome, 1) }

func (m *model) styled(code, text string) string {
	if text = runewidth.Truncate(text, m.width, "…"); !m.color || code == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// View implements [tea.Model].
func (m *model) View() string {
	if m.width == 0 {
		m.width, m.height = 80, 24 // The terminal has not said, and some never do.
	}
	t := m.tally(m.all(), true)
	if m.mode == confirming {
		return strings.Join(m.question(t), "\n")
	}
	lines := []string{m.styled(bold, fmt.Sprintf("Ticked %d of %d: %s", t.count, len(m.rows), t.amount())), ""}
	for i := m.top; i < m.top+m.page(); i++ {
		lines = append(lines, m.row(i))
	}
	lines = append(append(lines, ""), m.detail()...)
	help := "space tick  a all/none  / filter  s by session  enter go on  q leave"
	if m.mode == filtering {
		help = "filter: " + human.Escape(m.filter) + "_   (enter keeps it, esc clears it)"
	} else if m.filter != "" {
		help = fmt.Sprintf("filter %q: %d shown  esc clear  ", m.filter, len(m.inView())) + strings.Replace(help, "/ filter  s by session  ", "", 1)
	}
	return strings.Join(append(lines, m.styled(dim, help)), "\n")
}

// nameWidth is what a name gets of a wide terminal, whose other columns go to the reason.
const nameWidth = 48

func (m *model) row(at int) string {
	if at >= len(m.shown) {
		return ""
	}
	l, cursor, style := m.shown[at], " ", ""
	r := m.rows[l.rows[0]]
	if l.heading {
		r, style = m.heading(l.rows), bold
	} else if r.State != "" {
		style = yellow
	}
	if at == m.at {
		cursor, style = ">", reverse
	}
	size := ""
	if r.Size() > 0 {
		size = human.Size(r.Size())
	}
	text := fmt.Sprintf("%s %s %10s %4s  %-10s %-5s  ", cursor, m.box(l.rows), size, r.Age, r.Kind, r.State)
	name, room := strings.TrimSpace(r.Name+" "+r.Ports), m.width-len(text)
	if room < nameWidth+len("  a few words") {
		return m.styled(style, text+human.CutLeft(name, room))
	}
	return m.styled(style, text+runewidth.FillRight(human.CutLeft(name, nameWidth), nameWidth)+"  "+r.Reason)
}

// heading is the row that stands for those of a session.
func (m *model) heading(rows []int) Row {
	t := m.tally(rows, false)
	return Row{
		Kind: "session", Name: cmp.Or(m.rows[rows[0]].Session, "none"), Reason: human.Count(t.count, "item") + ": " + t.amount(),
		Warning: "Ticking takes all that is listed under it, also what is held.",
	}
}

func (m *model) box(rows []int) string {
	switch m.tally(rows, true).count {
	case 0:
		return "[ ]"
	case len(rows):
		return "[x]"
	}
	return "[-]"
}

func (m *model) detail() []string {
	lines := make([]string, 0, detailLines)
	if len(m.shown) > 0 {
		r := m.rows[m.shown[m.at].rows[0]]
		if m.shown[m.at].heading {
			r = m.heading(m.shown[m.at].rows)
		}
		first := runewidth.Truncate(r.Reason, m.width, "")
		if at := strings.LastIndexByte(first, ' '); first != r.Reason && at > 0 {
			first = first[:at+1]
		}
		warning := r.Warning
		if r.Final {
			warning = strings.TrimSpace("This cannot be undone. " + warning)
		}
		lines = append(lines, first, m.styled("", r.Reason[len(first):]), m.styled(yellow, warning))
	}
	return lines[:detailLines]
}

// tally sums up some rows.
type tally struct {
	count, forced int
	disk, memory  int64
	// final counts, by kind, what cannot be undone.
	final map[string]int
}

func (m *model) all() []int {
	rows := make([]int, len(m.rows))
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func (m *model) tally(rows []int, onlyTicked bool) tally {
	t := tally{final: map[string]int{}}
	for _, i := range rows {
		r := &m.rows[i]
		if onlyTicked && !m.ticked[i] {
			continue
		}
		t.count, t.disk, t.memory = t.count+1, t.disk+r.Disk, t.memory+r.Memory
		if r.Forced {
			t.forced++
		}
		if r.Final {
			t.final[r.Kind]++
		}
	}
	return t
}

func (t tally) amount() string {
	return human.Size(t.disk) + " of disk, " + human.Size(t.memory) + " of memory"
}

func (m *model) question(t tally) []string {
	lines := []string{m.styled(bold, "Remove "+human.Count(t.count, "item")+": "+t.amount()+"?"), ""}
	if hidden := t.count - m.tally(m.inView(), true).count; hidden > 0 {
		lines = append(lines, m.styled(yellow, fmt.Sprintf("The filter hides %d of them.", hidden)), "")
	}
	if len(t.final) == 0 {
		lines = append(lines, m.styled("", "All of it can be brought back with janitor undo."))
	} else {
		lines = append(lines, m.styled(yellow, "This cannot be undone:"))
		for _, kind := range slices.Sorted(maps.Keys(t.final)) {
			lines = append(lines, m.styled(yellow, fmt.Sprintf("  %s: %d", kind, t.final[kind])))
		}
		lines = append(lines, m.styled("", "The rest can be brought back with janitor undo."))
	}
	if t.forced > 0 {
		lines = append(lines, "", m.styled(yellow, "Held, and taken by force: "+human.Count(t.forced, "item")+"."),
			m.styled("", "Unsaved work stays in the trash until you drop it."))
	}
	return append(lines, "", m.styled(dim, "y remove  n go back  q leave"))
}
