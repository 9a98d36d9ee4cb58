package picker

import (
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
	t := m.tally()
	if m.mode == confirming {
		return strings.Join(m.question(t), "\n")
	}
	lines := []string{m.styled(bold, fmt.Sprintf("Ticked %d of %d: %s", t.count, len(m.rows), t.amount())), ""}
	for i := m.top; i < m.top+m.page(); i++ {
		lines = append(lines, m.row(i))
	}
	lines = append(append(lines, ""), m.detail()...)
	help := "space tick  a all/none  / filter  enter go on  q leave"
	if m.mode == filtering {
		help = "filter: " + human.Escape(m.filter) + "_   (enter keeps it, esc clears it)"
	} else if m.filter != "" {
		help = fmt.Sprintf("filter %q: %d shown  esc clear  ", m.filter, len(m.shown)) + strings.Replace(help, "/ filter  ", "", 1)
	}
	return strings.Join(append(lines, m.styled(dim, help)), "\n")
}

func (m *model) row(at int) string {
	if at >= len(m.shown) {
		return ""
	}
	r, cursor, box, note, style := m.rows[m.shown[at]], " ", "[ ]", "", ""
	if m.ticked[m.shown[at]] {
		box = "[x]"
	}
	if r.Warning != "" {
		note, style = "held", yellow
	}
	if at == m.at {
		cursor, style = ">", reverse
	}
	size := ""
	if r.Size > 0 {
		size = human.Size(r.Size)
	}
	text := fmt.Sprintf("%s %s %10s %4s  %-9s %-4s  ", cursor, box, size, r.Age, r.Kind, note)
	return m.styled(style, text+human.CutLeft(r.Name, m.width-len(text)))
}

func (m *model) detail() []string {
	lines := make([]string, 0, detailLines)
	if len(m.shown) > 0 {
		r := m.rows[m.shown[m.at]]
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

// tally is what is ticked, in view or not.
type tally struct {
	count, warned int
	disk, memory  int64
	// final counts, by kind, what cannot be undone.
	final map[string]int
}

func (m *model) tally() tally {
	t := tally{final: map[string]int{}}
	for i := range m.rows {
		r := &m.rows[i]
		if !m.ticked[i] {
			continue
		}
		if t.count++; r.Memory {
			t.memory += r.Size
		} else {
			t.disk += r.Size
		}
		if r.Warning != "" {
			t.warned++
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
	if len(t.final) == 0 {
		lines = append(lines, m.styled("", "All of it can be brought back with janitor undo."))
	} else {
		lines = append(lines, m.styled(yellow, "This cannot be undone:"))
		for _, kind := range slices.Sorted(maps.Keys(t.final)) {
			lines = append(lines, m.styled(yellow, fmt.Sprintf("  %s: %d", kind, t.final[kind])))
		}
		lines = append(lines, m.styled("", "The rest can be brought back with janitor undo."))
	}
	if t.warned > 0 {
		lines = append(lines, "", m.styled(yellow, "Held, and taken by force: "+human.Count(t.warned, "item")+"."),
			m.styled("", "Unsaved work stays in the trash until you drop it."))
	}
	return append(lines, "", m.styled(dim, "y remove  n go back  q leave"))
}
