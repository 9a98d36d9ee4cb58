package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

// countsText is a check that the output has text n times.
func countsText(b *testing.B, text string, n int) func(string) {
	return func(stdout string) {
		if got := strings.Count(stdout, text); got != n {
			b.Errorf("want %q %d times, got %d in: %.500s", text, n, got, stdout)
		}
	}
}

// BenchmarkTmuxAudit judges 500 sessions on 5 servers, beside only listing them.
func BenchmarkTmuxAudit(b *testing.B) {
	const servers, each = 5, 100
	s := testenv.New(b)
	loop := []string{"-c", `for name; do tmux -L "$name" list-panes -a; done`, "sh"}
	for i := range servers {
		srv := tmuxtest.Start(s, fmt.Sprint("server", i))
		srv.Shells("s%d-creator-claude", each)
		loop = append(loop, srv.Name)
	}
	race(b, 21,
		contender{
			name:    "janitor",
			command: func() *exec.Cmd { return s.Command("janitor", "audit", "tmux", "--all", "--format", "json") },
			check:   countsText(b, "only idle shells", servers*each),
		},
		contender{
			name:    "list-panes",
			command: func() *exec.Cmd { return s.Command("sh", loop...) },
			check:   countsText(b, "-creator-claude:", servers*each),
		})
}

// BenchmarkTmuxReap saves and kills 465 idle shells, beside a loop that does so one by one.
func BenchmarkTmuxReap(b *testing.B) {
	const sessions = 465
	s := testenv.New(b).With("JANITOR_TMUX_IDLE=1s")
	srv := tmuxtest.Start(s, "default")
	prepare := func() {
		srv.Shells("s%d-creator-claude", sessions)
		srv.Quiet()
	}
	check := func(string) {
		if left := srv.Do("list-sessions"); left != "" {
			b.Errorf("left: %.500s", left)
		}
	}
	const loop = `tmux list-sessions -F '#{session_id}' | while read -r id; do tmux capture-pane -p -J -S - -t "$id" >"$TMPDIR/$id" && tmux kill-session -t "$id"; done`
	race(b, 3,
		contender{name: "janitor", prepare: prepare, check: check, command: func() *exec.Cmd { return s.Command("janitor", "reap", "tmux") }},
		contender{name: "shell", prepare: prepare, check: check, command: func() *exec.Cmd { return s.Command("sh", "-c", loop) }})
}
