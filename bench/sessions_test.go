package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// Each session has ended, and has left a marker from the real hook, its agent's record, scratch and a directory that it made.
func BenchmarkGrowthSessions(b *testing.B) {
	growth(b, 5, 5000, func(name string, size int) contender {
		s := testenv.New(b)
		client := s.Sleeper()
		for i := range size {
			id, made := fmt.Sprintf("%08d-2222-4333-8444-555555555555", i), fmt.Sprint(s.Tmp, "/made", i)
			tell := func(event string) {
				input := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":"Bash","tool_input":{"command":"mkdir %s"}}`, event, id, s.Root, made)
				s.With("CLAUDE_PID="+client.PID()).Feed(input, "janitor", "hook").Exits(0)
			}
			tell("PreToolUse")
			s.Must(os.Mkdir(made, 0o755))
			tell("PostToolUse")
			s.Write(fmt.Sprintf("%s/claude-%d/-app/%s/tasks/b1.output", s.Tmp, os.Getuid(), id), "done")
			s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, 1e8+i), fmt.Sprintf(`{"pid":%d,"sessionId":%q}`, 1e8+i, id))
		}
		client.KillGroup()
		c := janitor(s, name, "", "session", "list", "--format", "json")
		c.check = func(stdout string) {
			var list struct{ Sessions []struct{ Targets []string } }
			if s.Must(json.Unmarshal([]byte(stdout), &list)); len(list.Sessions) != size || len(list.Sessions[size-1].Targets) != 3 {
				b.Errorf("want %d sessions of three items: %.500s", size, stdout)
			}
		}
		return c
	})
}
