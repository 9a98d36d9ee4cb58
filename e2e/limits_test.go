package e2e

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

// confined runs a line of shell with 2 GB of address space, over half of which Go reserves at its start.
func confined(r *testenv.Repo, line string) testenv.Result {
	r.T.Helper()
	build, _ := debug.ReadBuildInfo()
	if runtime.GOOS == "linux" && !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		line = "ulimit -v 2000000 && " + line
	}
	return r.With("MALLOC_ARENA_MAX=1").Run("sh", "-c", line)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	const (
		registry, contract = ".mam/agent-sessions.yaml", ".egg-state/contracts/1.json"
		row, install       = "tmux_sessions:\n- name: a\n", "janitor hook install --settings settings.json"
	)
	repeat := strings.Repeat
	numbered := func(format string, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	nested := func(n int, inner string) string { return `{"a":` + repeat("[", n) + inner + repeat("]", n) + "}" }
	for _, c := range []struct {
		name, file, content, line string
		status                    int
		limit                     string
	}{
		{"duplicate keys in a row", registry, row + repeat("  k: 1\n", 5000), "janitor audit tmux", 3, "500 keys"},
		{"many keys in a row", registry, row + numbered("  k%d: 1\n", 40_000), "janitor audit tmux", 3, "500 keys"},
		{"a dotted key", ".janitor.toml", repeat("a.", 500_000) + "a = 1", "janitor audit refs", 2, "256 bytes in a key"},
		{"a dotted table", ".janitor.toml", "[" + repeat("a.", 500_000) + "a]", "janitor audit refs", 2, "256 bytes in a key"},
		{"many tables", ".janitor.toml", repeat("[[shapes]]\n", 90_000), "janitor audit refs", 2, "5000 keys"},
		{"a long list", ".janitor.toml", "keep = [" + repeat(`"a",`, 200_000) + "]", "janitor audit refs", 2, "50000 values"},
		{"a deep list", ".janitor.toml", "keep = " + repeat("[", 9000) + repeat("]", 9000), "janitor audit refs", 2, "100 levels"},
		{"an endless baseline", "unused", "", "janitor audit scripts --baseline /dev/zero", 2, "67108864 bytes"},
		{"a dense baseline", "b", `{"findings":[` + repeat("{},", 1_000_000) + "{}]}", "cat b | janitor audit scripts --baseline /dev/stdin", 2, "2000000 values"},
		{"deep settings", "settings.json", nested(9000, ""), install, 2, "100 levels"},
		{"dense settings", "settings.json", nested(1, repeat("1,", 50_000)+"1"), install, 2, "50000 values"},
		{"settings that swell", "settings.json", `{"a":"` + repeat("a", 16<<20-100) + `"}`, install, 2, "16777216 bytes"},
		{"a deep contract", contract, nested(9000, ""), "janitor scope check", 2, "100 levels"},
		{
			"a contract of wildcards", contract, `{"current_phase":"implement","phases":[{"tasks":[{"files_affected":[` +
				repeat(`"`+repeat("?", 500)+`",`, 10_000) + `"a"]}]}]}`, "janitor scope check", 2, "100000 wildcards",
		},
		{"an endless push", "unused", "", "janitor scope guard pre-push origin </dev/zero", 3, "67108864 bytes"},
		{"an endless event", "unused", "", `yes "$(printf '%1000s' '')" | sed '1s/^/{"a":"/' | tr -d '\n' | janitor hook`, 0, "67108864 bytes"},
		{"deep holds", ".git/janitor/holds.json", nested(9000, ""), "janitor keep refs/cr/pr1-Dead00", 3, "100 levels"},
		{"a deep marker", ".git/cr-runs/2-Deep00", nested(9000, ""), "janitor audit markers --format json", 3, "100 levels"},
		{"a long gitignore", "../tree/.gitignore", repeat("a\n", 30_000), "cd ../tree && janitor audit scripts", 3, "20000 lines"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRepo(t)
			r.ShellRun("1-Dead00", old)
			r.Write(c.file, c.content)
			result := confined(r, c.line).Exits(c.status)
			if said := result.Stdout + result.Stderr; !strings.Contains(said, "the limit is "+c.limit) || len(said) > 10_000 {
				t.Errorf("want the limit of %s, got %.1000s", c.limit, said)
			}
			if r.Read(c.file) != c.content {
				t.Error("the file was changed")
			}
		})
	}
}

func TestAReplyOfTooManyLinesMovesNoCursor(t *testing.T) {
	r := newRepo(t)
	r.Write("reply", strings.Repeat("{\n", 500_002))
	confined(r, "janitor cursor wait --role coder --for A -- cat reply >/dev/null").Says("500,000 lines")
}

func TestSIGTERMEndsTheWaitForABaseline(t *testing.T) {
	r := newRepo(t)
	r.Must(syscall.Mkfifo(r.Path("fifo"), 0o600))
	running := r.Start(r.Command("janitor", "audit", "scripts", "--baseline", "fifo"))
	var silent *os.File
	r.Eventually("the baseline is open", func() bool {
		silent, _ = os.OpenFile(r.Path("fifo"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return silent != nil
	})
	defer silent.Close()
	running.Signal(syscall.SIGTERM)
	running.Wait().Exits(3)
}
