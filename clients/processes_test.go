package clients

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// browsing is an MCP server that has a browser: it starts one, and leaves the talking to the program in its arguments.
const browsing = `require('playwright-core').chromium.launch({executablePath: process.env.CHROMIUM}).then(async browser => {
  await (await browser.newPage()).goto('data:text/html,hello')
  require('child_process').spawn(process.argv[2], process.argv.slice(3), {stdio: 'inherit'})
})`

const idle = 3 * time.Second

func TestWhatAKilledClaudeLeavesRunning(t *testing.T) {
	if os.Getenv("CLIENTS_BIN") == "" {
		t.Skip("this test needs the agents in CLIENTS_BIN, which make clients sets")
	}
	postgres, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(postgres) == 0 {
		t.Skip("this test needs Debian's postgresql")
	}
	for _, program := range []string{"redis-server", "redis-cli", "chromium", "curl", "python3", "node"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("this test needs " + program)
		}
	}
	if os.Getenv("CLIENTS_ISOLATED") == "" {
		runIsolated(t)
		return
	}
	m := newMachine(t, clients[0])
	s := m.startWithBrowser(postgres[0])
	download := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the first bytes")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(func() { download.CloseClientConnections(); download.Close() })

	// postgres refuses to be root.
	const asUser = "unshare --map-user=1000 --map-group=1000 "
	s.Write("app.js", "require('http').createServer().listen(3000)")
	s.Write("spin.test.js", "require('fs').writeFileSync('spinning', ''); for (;;);")
	s.Run("sh", "-c", asUser+"initdb --no-sync --username me db").Exits(0)
	s.sh("pm2 start app.js")
	s.sh("nohup python3 -m http.server 8001 &")
	s.sh("setsid python3 -m http.server 8002 &")
	for _, command := range []string{
		"redis-server --port 6379", asUser + "postgres -D db -k ''", "curl -sN -o download " + download.URL,
		"python3 -m http.server 8000", "node --test spin.test.js", "sleep 7200 && ./deploy.sh", "sleep 7201",
	} {
		s.do(call{tool: "Bash", arguments: fmt.Sprintf(`{"command":%q,"run_in_background":true}`, command)})
	}
	use := func() bool {
		return s.Run("redis-cli", "ping").Status == 0 && s.Run("psql", "-h", "127.0.0.1", "-U", "me", "-c", "select 1", "postgres").Status == 0
	}
	serves := func(port string) bool {
		return s.Run("curl", "-s", "-m", "9", "-I", "http://127.0.0.1:"+port).Status == 0
	}
	s.Eventually("all has started", func() bool {
		return use() && s.Exists("download") && s.Exists("spinning") && serves("8000") && serves("8001") && serves("8002")
	})
	browsers := s.running("chromium")
	if s.Janitor("clean", "--yes", "--kill").Exits(0); len(browsers) == 0 || browsers[0].Ended() {
		t.Fatalf("under the live agent, the browser's processes are %v", browsers)
	}

	s.Must(s.process.Cmd.Process.Kill())
	s.process.Wait()
	for range 3 {
		if !use() || !serves("8000") {
			t.Fatal("a server that is in use was ended")
		}
		s.Janitor("clean", "--yes", "--kill").Exits(0)
		time.Sleep(idle)
	}
	s.Eventually("the browser has gone with its server", func() bool { return len(s.running("chromium")) == 0 })
	said := s.Janitor("clean", "--yes", "--kill").Exits(0).Prints("http.server 8000").Stdout
	t.Log(said)
	if serves("8000") || !use() || !serves("8001") || !serves("8002") {
		t.Error("only the idle file server should have ended")
	}
	found := s.Report(0, "audit", "processes").Findings
	for command, stays := range map[string]bool{"redis-server": true, "postgres": true, "curl": true, "PM2": true, "sleep 7200": true, "sleep 7201": false} {
		if slices.ContainsFunc(found, func(f report.Finding) bool {
			return f.Verdict == report.Held && strings.HasPrefix(f.Details["command"], command)
		}) != stays {
			t.Errorf("%s should be held: %t", command, stays)
		}
	}
	if !s.Exists("download") || len(s.running("curl")) != 1 || !strings.Contains(s.Run("pm2", "jlist").Stdout, `"status":"online"`) {
		t.Error("the download or pm2's app has ended")
	}
	t.Log(s.Janitor("status").Exits(0).Prints("node --test spin.test.js", "% CPU").Stdout, s.Janitor("audit", "processes").Stdout)
}

// startWithBrowser starts Claude Code with an MCP server that has a browser, and with bin on its PATH.
func (m machine) startWithBrowser(bin string) *session {
	self, err := os.Executable()
	m.Must(err)
	chromium, err := exec.LookPath("chromium")
	m.Must(err)
	path := m.Getenv("PATH") + ":" + bin
	m.Write(filepath.Join(m.Home, ".profile"), "PATH='"+path+"'\n")
	m.Write(filepath.Join(m.Home, ".claude.json"),
		fmt.Sprintf(`{"mcpServers": {"leaky": {"command": "node", "args": [%q, %q, %q]}}}`, m.Write("browsing.js", browsing), self, serveMCP))
	m.Sandbox = m.With("PATH="+path, "CHROMIUM="+chromium, "NODE_PATH="+filepath.Dir(os.Getenv("CLIENTS_BIN")), "JANITOR_PROCESSES_IDLE="+idle.String())
	prompt, c := m.model.begin()
	s := &session{machine: m, conversation: c, process: m.Start(m.Command(m.name, append(slices.Clone(m.flags), prompt)...))}
	m.Eventually("the browser has started", func() bool { return len(m.running("chromium")) > 0 })
	return s
}

// running lists the processes with this name, the oldest first. The test sees only its own.
func (m machine) running(name string) (found []proc.Process) {
	entries, err := os.ReadDir("/proc")
	m.Must(err)
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if p, err := proc.Find(pid); err == nil && p.Name == name {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, proc.OldestFirst)
	return found
}
