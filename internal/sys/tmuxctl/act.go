package tmuxctl

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
)

// only wraps a command so that the server runs it only on this very session.
// The server checks and acts in one step. A session with a State must also be
// unchanged since that was read.
func (s *Session) only(command string) string {
	condition := "#{==:" + identityFormat + "," + s.Identity + "}"
	if s.State != "" {
		condition = "#{&&:#{==:" + identityFormat + stateFormat + "," + s.Identity + s.State + "},#{m:" + nameGlob(s.Name) + ",#{session_name}}}"
	}
	return "if-shell -F -t '" + s.ID + ":' '" + condition + "' { " + command + " }"
}

// nameGlob matches a name with none of the bytes that mean something in a format.
func nameGlob(name string) string {
	var glob []byte
	for _, c := range []byte(name) {
		switch {
		case 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_':
			glob = append(glob, c)
		case !bytes.HasSuffix(glob, []byte("*")):
			glob = append(glob, '*')
		}
	}
	return string(glob)
}

// Kill kills sessions of this server, each only if it is still what was
// listed, and returns the identities of the sessions that the server has afterwards.
func (s Server) Kill(ctx context.Context, sessions []*Session) (left map[string]bool, _ error) {
	lines := make([]string, len(sessions))
	for i, session := range sessions {
		lines[i] = session.only("kill-session -t '" + session.ID + "'")
	}
	if _, err := s.script(ctx, lines); err != nil {
		return nil, err
	}
	after, err := s.Sessions(ctx, Brief)
	if _, refused := errors.AsType[refusal](err); refused {
		// A server that has lost its last session turns clients away until it has ended.
		poll(ctx, askDeadline, func() bool {
			after, err = s.Sessions(ctx, Brief)
			_, refused = errors.AsType[refusal](err)
			return !refused
		})
	}
	if err != nil && !errors.Is(err, ErrStale) {
		return nil, err
	}
	left = map[string]bool{}
	for i := range after {
		left[after[i].Identity] = true
	}
	return left, nil
}

// StaysEmpty reports whether the server runs on with no session, as one that a service manager has started does.
func (s Server) StaysEmpty(ctx context.Context) bool {
	out, _ := s.run(ctx, askDeadline, "", "show-options", "-sv", "exit-empty") // One that does not answer is ending.
	return out == "off\n"
}

// Scrollback returns, for each session of this server, the history and the
// screen of its panes. It is nil for a session that has lost a pane meanwhile.
func (s Server) Scrollback(ctx context.Context, sessions []*Session) ([][]byte, error) {
	sep := rand.Text()
	var lines []string
	for _, session := range sessions {
		for _, pane := range session.Panes {
			// With -a it is the screen that a full-screen program has covered, if any.
			lines = append(lines, fmt.Sprintf("capture-pane -p -J -S - -t '%s' ; capture-pane -p -J -a -q -t '%[1]s' ; display-message -p %s%d", pane.ID, sep, len(lines)))
		}
	}
	out, err := s.script(ctx, lines)
	if err != nil {
		return nil, err
	}
	captured := map[string]string{} // by the number of the line
	for {
		text, rest, found := strings.Cut(out, sep)
		if !found {
			break
		}
		var line string
		line, out, _ = strings.Cut(rest, "\n")
		captured[line] = strings.TrimRight(text, " \n")
	}
	texts := make([][]byte, len(sessions))
	line := 0
	for i, session := range sessions {
		whole := true
		for _, pane := range session.Panes {
			text, ok := captured[strconv.Itoa(line)]
			whole, line = whole && ok, line+1
			texts[i] = fmt.Appendf(texts[i], "=== %s, pane %s ===\n%s\n", session.Target(), pane.ID, text)
		}
		if !whole {
			texts[i] = nil
		}
	}
	return texts, nil
}

// submit types a line into each pane, by its id, in place of what was typed there before.
func (s *Session) submit(ctx context.Context, lines map[string]string) error {
	var text, enter []string
	for pane, line := range lines {
		to := " -t '" + pane + "'"
		text = append(text, s.only("copy-mode -q"+to+" ; send-keys"+to+" C-u ; send-keys"+to+" -l -- "+human.AlwaysQuote(line)))
		enter = append(enter, s.only("send-keys"+to+" Enter"))
	}
	// Two calls, because a program may take an Enter that comes with the text as part of a paste.
	_, err := s.Server.script(ctx, text)
	if err == nil {
		_, err = s.Server.script(ctx, enter)
	}
	return err
}
