package facts

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestTmuxTakesTheShortNamesThatTheAuditDoes(t *testing.T) {
	box := testenv.New(t)
	server := tmuxtest.Start(box, "short")
	for _, short := range []string{"send-key", "send-k", "kill-ses", "kill-ser", "kill-w", "respawn-p", "has-s", "kill-s", "respawn-", "send-"} {
		// A command that is given an option which it lacks complains under its full name, and does nothing.
		said := box.Run("tmux", "-S", server.Socket, short, "-7").Stderr
		if full := FullName(short); (full != short) != strings.Contains(said, "command "+full+": unknown flag") {
			t.Errorf("%s is taken for %s, and tmux says %q", short, full, said)
		}
	}
}
