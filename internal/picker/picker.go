// Package picker lets a person tick rows on a terminal. It knows nothing of
// what they stand for, and imports only helpers.
package picker

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// Row is one thing to tick. Its texts must be fit to show.
type Row struct {
	Kind, Name, Age, Reason string
	// Session is empty for a row of none. Ports is as it is shown.
	Session, Ports string
	Disk, Memory   int64
	// State is a short word for a row that is not simply dead, and Warning says what ticking it risks.
	State, Warning string
	// Ticked says that it starts so, Forced that ticking it overrides a hold, and Final that it cannot be undone.
	Ticked, Forced, Final bool
}

// Size is the greater of its disk and its memory.
func (r Row) Size() int64 { return max(r.Disk, r.Memory) }

// ErrInterrupted is the answer to Ctrl-C.
var ErrInterrupted = errors.New("interrupted: nothing was changed")

// Pick shows the rows in their order, and returns the indexes of those that were
// ticked and confirmed. If the person leaves, there are none.
func Pick(ctx context.Context, in io.Reader, out io.Writer, rows []Row, color bool) ([]int, error) {
	m := &model{rows: rows, ticked: make([]bool, len(rows)), color: color}
	for i, r := range rows {
		m.ticked[i] = r.Ticked
	}
	m.refilter()
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithAltScreen(), tea.WithoutSignalHandler()).Run()
	switch {
	case m.interrupted || ctx.Err() != nil:
		return nil, ErrInterrupted
	case err != nil || !m.confirmed:
		return nil, err
	}
	var picked []int
	for i, ticked := range m.ticked {
		if ticked {
			picked = append(picked, i)
		}
	}
	return picked, nil
}

type mode int

const (
	listing mode = iota
	filtering
	confirming
)

// line is a row, or the heading of a session's rows.
type line struct {
	rows    []int
	heading bool
}

type model struct {
	rows   []Row
	ticked []bool
	color  bool

	mode   mode
	filter string
	// grouped puts the rows of each session under a line of its own.
	grouped bool
	// shown is the rows that fit the filter; at and top are indexes into it.
	shown         []line
	at, top       int
	width, height int

	confirmed, interrupted, left bool
}

// Init implements [tea.Model].
func (*model) Init() tea.Cmd { return nil }

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		if msg.Type != tea.KeyRunes || msg.Alt {
			m.press(msg.String())
			break
		}
		for _, r := range msg.Runes { // Keys that come quickly come as one.
			m.press(string(r))
		}
	}
	if m.confirmed || m.interrupted || m.left {
		return m, tea.Quit
	}
	m.at = max(min(m.at, len(m.shown)-1), 0)
	m.top = max(min(m.top, m.at, len(m.shown)-m.page()), m.at-m.page()+1, 0)
	return m, nil
}

func (m *model) press(key string) {
	switch {
	case m.confirmed || m.left:
	case key == "ctrl+c":
		m.interrupted = true
	case m.mode == filtering:
		m.typed(key)
	case m.mode == confirming:
		m.confirmed, m.left = key == "y" || key == "Y", key == "q"
		if key == "n" || key == "N" || key == "esc" {
			m.mode = listing
		}
	default:
		m.command(key)
	}
}

func (m *model) command(key string) {
	steps := map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -m.page(), "pgdown": m.page(),
		"home": -len(m.rows), "g": -len(m.rows), "end": len(m.rows), "G": len(m.rows),
	}
	m.at = max(min(m.at+steps[key], len(m.shown)-1), 0)
	switch key {
	case " ", "x":
		if len(m.shown) > 0 {
			m.toggle(m.shown[m.at].rows, true)
		}
	case "a":
		m.toggle(m.inView(), false)
	case "s":
		m.grouped = !m.grouped
		m.refilter()
	case "/":
		m.mode = filtering
	case "esc":
		m.filter = ""
		m.refilter()
	case "enter":
		if slices.Contains(m.ticked, true) {
			m.mode = confirming
		}
	case "q":
		m.left = true
	}
}

// toggle unticks rows, or ticks them. Those that start unticked must be meant, one by one or by their session.
func (m *model) toggle(rows []int, meant bool) {
	tick := !slices.ContainsFunc(rows, func(i int) bool { return m.ticked[i] })
	if meant {
		tick = slices.ContainsFunc(rows, func(i int) bool { return !m.ticked[i] })
	}
	for _, i := range rows {
		m.ticked[i] = tick && (meant || m.rows[i].Ticked)
	}
}

// inView is the rows that fit the filter.
func (m *model) inView() (rows []int) {
	want := strings.ToLower(m.filter)
	for i, r := range m.rows {
		if text := strings.Join([]string{r.Kind, r.State, r.Name, r.Ports, r.Session, r.Reason}, " "); strings.Contains(strings.ToLower(text), want) {
			rows = append(rows, i)
		}
	}
	return rows
}

func (m *model) typed(key string) {
	switch letters := []rune(m.filter); {
	case key == "enter":
		m.mode = listing
	case key == "esc":
		m.mode, m.filter = listing, ""
	case key == "backspace":
		m.filter = string(letters[:max(len(letters)-1, 0)])
	case len([]rune(key)) == 1:
		m.filter += key
	}
	m.refilter()
}

func (m *model) refilter() {
	var sessions []string
	groups := map[string][]int{}
	for _, i := range m.inView() {
		session := ""
		if m.grouped {
			session = m.rows[i].Session
		}
		if groups[session] == nil {
			sessions = append(sessions, session)
		}
		groups[session] = append(groups[session], i)
	}
	m.shown, m.at = m.shown[:0], 0
	for _, session := range sessions {
		rows := groups[session]
		if m.grouped {
			m.shown = append(m.shown, line{rows, true})
		}
		for i := range rows {
			m.shown = append(m.shown, line{rows: rows[i : i+1]})
		}
	}
}
