// Package clients tests janitor with the real agents, which `make clients` installs.
package clients

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{serveMCP}) {
		leakyServer()
		return
	}
	if len(os.Args) == 3 && os.Args[1] == listen {
		devServer(os.Args[2])
		return
	}
	testenv.Main(m, cli.Main)
}

func TestAKilledClientBesideALiveTwin(t *testing.T) { withEach(t, clients, killBesideTwin) }

func withEach(t *testing.T, clients []client, test func(machine)) {
	if os.Getenv("CLIENTS_BIN") == "" {
		t.Skip("this test needs the agents in CLIENTS_BIN, which make clients sets")
	}
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			if os.Getenv("CLIENTS_ISOLATED") == "" {
				runIsolated(t)
			} else {
				test(newMachine(t, c))
			}
		})
	}
}

// runIsolated runs the test again where it sees only its own processes, which
// end with it, and no network but loopback.
func runIsolated(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The shell stays as process 1, and collects orphans.
	args := []string{
		"--pid", "--net", "--mount-proc", "--kill-child", "sh", "-c", `ip link set lo up && "$@"; exit`, "sh",
		self, "-test.run", "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$", "-test.v", "-test.timeout=10m",
	}
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "--map-root-user")
	}
	cmd := exec.Command("unshare", args...)
	cmd.Env = append(os.Environ(), "CLIENTS_ISOLATED=1")
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("in its namespaces: %v", err)
	}
}

func killBesideTwin(m machine) {
	m.Janitor("hook", "install", "--agent", m.name).Exits(0)
	victim, twin := m.start(), m.start()
	m.Report(0, "audit", "markers", "--all").Judges(report.Live, victim.run.Marker, twin.run.Marker)

	victim.kill()
	if victim.server.Ended() {
		m.T.Fatal("the MCP server did not leak")
	}
	m.Report(0, "reap", "processes").Did(report.Reaped, fmt.Sprint("pid:", victim.server.PID))
	if !victim.server.Ended() {
		m.T.Errorf("the leaked %s is still there", victim.server)
	}
	if server := twin.askServer(); server.PID != twin.server.PID {
		m.T.Errorf("the twin has lost %s, and started %s", twin.server, server)
	}
	m.Report(0, "audit", "markers", "--all").Judges(report.Dead, victim.run.Marker).Judges(report.Live, twin.run.Marker)

	m.Age(time.Hour, twin.run.Marker)
	twin.sh("true")
	if info, err := os.Stat(twin.run.Marker); err != nil || time.Since(info.ModTime()) > time.Hour/2 {
		m.T.Errorf("a tool call was no heartbeat (%v)", err)
	}
	twin.sh("janitor run show >shown")
	if shown := m.Read("shown"); !strings.Contains(shown, twin.run.Key) {
		m.T.Errorf("run show printed %q", shown)
	}

	twin.say(call{})
	twin.process.Wait().Exits(0).Prints(lastWords)
	ended := m.Report(0, "audit", "markers").Judges(report.Dead, twin.run.Marker).Of(twin.run.Marker)
	if strings.Contains(ended.Reason, "has ended") != m.endsSession {
		m.T.Errorf("after a clean exit, the run is dead because %s", ended.Reason)
	}
}

// machine is a home with one client set up, and a repository.
type machine struct {
	*testenv.Sandbox
	client
	model *model
}

func newMachine(t *testing.T, c client) machine {
	s, m := testenv.New(t), new(model)
	server := httptest.NewServer(m)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	self, err := os.Executable()
	s.Must(err)
	fill := strings.NewReplacer("=URL", "="+server.URL, `"URL`, `"`+server.URL, "SERVER", self).Replace
	for name, content := range c.files {
		s.Write(filepath.Join(s.Home, name), fill(content))
	}
	for _, variable := range c.variables {
		s = s.With(fill(variable))
	}
	// A login shell resets PATH.
	path := os.Getenv("CLIENTS_BIN") + ":" + s.Getenv("PATH")
	s.Write(filepath.Join(s.Home, ".profile"), "PATH='"+path+"'\n")
	s = s.With("PATH="+path, "SHELL=/bin/bash", "XDG_RUNTIME_DIR="+s.Tmp)
	return machine{s.Repo("app").Sandbox, c, m}
}

// session is a running client that has begun a run, and waits for the model.
type session struct {
	machine
	*conversation
	process *testenv.Process
	server  proc.Process
	run     testenv.Run
}

func (m machine) start() *session {
	prompt, c := m.model.begin()
	s := &session{machine: m, conversation: c, process: m.Start(m.Command(m.name, append(slices.Clone(m.flags), prompt)...))}
	m.T.Cleanup(func() {
		if m.T.Failed() {
			m.T.Logf("%s printed:\n%s%s", m.name, &s.process.Stdout, &s.process.Stderr)
		}
	})
	s.sh("janitor run begin --pr 7 --no-fetch --format json >begun")
	m.Must(json.Unmarshal([]byte(m.Read("begun")), &s.run))
	s.server = s.askServer()
	return s
}

// do has the client make a call, and returns the request that has its result.
func (s *session) do(c call) string {
	s.T.Helper()
	turn := s.say(c)
	s.Eventually("the client has called "+c.tool, func() bool {
		if s.process.Ended() {
			s.T.Fatal("the client has exited")
		}
		return s.request(turn) != ""
	})
	return s.request(turn)
}

func (s *session) sh(command string) {
	s.T.Helper()
	s.do(call{tool: s.shell.tool, arguments: fmt.Sprintf(s.shell.arguments, command)})
}

var pidPattern = regexp.MustCompile(`server-pid-(\d+)`)

// askServer returns the MCP server that answers the client now.
func (s *session) askServer() proc.Process {
	s.T.Helper()
	earlier := len(pidPattern.FindAllString(s.request(len(s.calls)), -1))
	request := s.do(s.whoami)
	answers := pidPattern.FindAllStringSubmatch(request, -1)
	if len(answers) <= earlier {
		s.T.Fatalf("the MCP server gave no answer: %.2000s", request[resultPattern.FindStringIndex(request)[0]:])
	}
	pid, err := strconv.Atoi(answers[len(answers)-1][1])
	s.Must(err)
	server, err := proc.Find(pid)
	s.Must(err)
	return server
}

// kill sends SIGKILL to the client, and to the launcher that some have above them.
func (s *session) kill() {
	inner, err := proc.Find(s.server.Parent)
	s.Must(err)
	s.Must(inner.Kill())
	_ = s.process.Cmd.Process.Kill() // It may be the same process.
	s.process.Wait()
	s.Eventually("the client is gone", inner.Ended)
}
