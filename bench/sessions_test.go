package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/janitor/janitor/internal/owner/marker"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// Each session has ended, and has left a marker, its agent's record, scratch and a directory that it made.
func BenchmarkGrowthSessions(b *testing.B) {
	growth(b, 5, 5000, func(name string, size int) contender {
		s := testenv.New(b)
		client, err := proc.Identify(os.Getpid())
		s.Must(err)
		for i := range size {
			id, made := fmt.Sprintf("%08d-2222-4333-8444-555555555555", i), fmt.Sprint(s.Tmp, "/made", i)
			s.Must(os.Mkdir(made, 0o755))
			claim, _ := marker.Identify(made)
			client.PID = 1e8 + i // No process has it.
			text, err := json.Marshal(marker.Marker{Version: 1, ID: id, Agent: "claude", Owner: &client, Claims: []marker.Claim{claim}})
			s.Must(err)
			s.Write(s.Home+"/.local/state/janitor/session-markers/"+store.FileName(id)+".json", string(text))
			s.Write(fmt.Sprintf("%s/claude-%d/-app/%s/scratchpad/notes", s.Tmp, os.Getuid(), id), "done")
			s.Write(fmt.Sprintf("%s/.claude/sessions/%d.json", s.Home, client.PID), fmt.Sprintf(`{"pid":%d,"sessionId":%q}`, client.PID, id))
		}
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
