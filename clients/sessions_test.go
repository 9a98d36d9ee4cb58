package clients

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

func TestOneReapClearsAKilledClientsSession(t *testing.T) {
	withEach(t, clients, func(m machine) {
		m.Janitor("hook", "install", "--agent", m.name).Exits(0)
		victim, twin := m.start(), m.start()
		gone, stays := victim.work("victim"), twin.work("twin")
		victim.kill()
		if victim.server.Ended() || !gone.answers() {
			m.T.Fatal("a server did not leak")
		}

		id := m.Report(0, "audit", "worktrees", "--all").Of(gone.worktree).Session
		states := m.states()
		if len(states) != 2 || states[id] != "ended" {
			m.T.Errorf("the victim is %q, and the sessions are %v", id, states)
		}
		m.Report(0, "reap", "--force", "session:"+id).Did(report.Reaped, gone.worktree)
		m.Gone(gone.worktree)
		if !victim.server.Ended() || gone.answers() {
			m.T.Errorf("a server is left:\n%s", m.Janitor("audit", "--all").Stdout)
		}
		if states = m.states(); len(states) != 1 || states[id] != "" {
			m.T.Errorf("the victim is %q, and the sessions are %v", id, states)
		}

		twin.sh("git -C " + stays.worktree + " commit --allow-empty -m still-works")
		if m.Git("log", "-1", "--format=%s", "twin") != "still-works" || !stays.answers() || twin.askServer().PID != twin.server.PID {
			m.T.Error("the twin has lost something")
		}
		twin.sh("janitor reap session:self")
		if stays.answers() || twin.askServer().PID != twin.server.PID || !m.Exists(stays.worktree) {
			m.T.Errorf("session:self must end the dev server alone:\n%s", m.Janitor("audit", "--all").Stdout)
		}
	})
}

// work is a worktree, and a dev server in it.
type work struct{ worktree, address string }

func (w work) answers() bool {
	conn, err := net.Dial("tcp", w.address)
	return err == nil && conn.Close() == nil
}

// listen is the argument that makes the test binary a dev server, which writes its address into a file.
const listen = "listen"

func devServer(file string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || os.WriteFile(file, []byte(l.Addr().String()+"\n"), 0o600) != nil {
		os.Exit(1)
	}
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		_ = conn.Close()
	}
}

func (s *session) work(name string) work {
	self, err := os.Executable()
	s.Must(err)
	w, file := work{worktree: s.Path("../app-" + name)}, s.Path("../"+name+".address")
	s.sh("git worktree add -b " + name + " ../app-" + name)
	s.sh(s.Script(s.Path("../serve-"+name), fmt.Sprintf("cd %s && %[5]s nohup %[2]s %[3]s %[4]s >/dev/null 2>&1 &\nuntil [ -s %[4]s ]; do sleep 0.1; done", w.worktree, self, listen, file, s.detach)))
	s.Eventually("the server listens", func() bool { return s.Exists(file) && strings.HasSuffix(s.Read(file), "\n") })
	w.address = strings.TrimSpace(s.Read(file))
	return w
}

// states has that of each session, by its id.
func (m machine) states() map[string]string {
	var list struct{ Sessions []struct{ ID, State string } }
	m.Must(json.Unmarshal([]byte(m.Janitor("session", "list", "--format", "json").Exits(0).Stdout), &list))
	states := map[string]string{}
	for _, s := range list.Sessions {
		states[s.ID] = s.State
	}
	return states
}

func TestThePluginsInstallAndFire(t *testing.T) {
	withEach(t, slices.DeleteFunc(slices.Clone(clients), func(c client) bool { return c.plugin == nil }), func(m machine) {
		checkout, err := filepath.Abs("..")
		m.Must(err)
		// The clients copy all of a checkout, and a working one has gigabytes in bin.
		source := m.Root + "/checkout"
		m.Must(os.Mkdir(source, 0o755))
		m.In(checkout).Run("cp", "-R", ".claude-plugin", ".agents", "plugins", "gemini-extension.json", "hooks", "skills", source).Exits(0)
		for _, line := range m.plugin {
			m.Feed("y\n", m.name, strings.Fields(strings.Replace(line, "SOURCE", source, 1))...).Exits(0)
		}
		for _, name := range []string{"alone", "beside"} {
			s := m.start()
			s.sh("git worktree add ../" + name)
			if !strings.Contains(s.request(1), "janitor-cleanup") {
				m.T.Error("the model is not told of the skill")
			}
			f := m.Report(0, "audit", "worktrees", "--all").Judges(report.Live, m.Path("../"+name)).Of(m.Path("../" + name))
			if f.Agent != m.name || m.states()[f.Session] != "running" {
				m.T.Errorf("%s, the finding is %+v", name, f)
			}
			s.say(call{})
			s.process.Wait().Exits(0).Prints(lastWords)
			m.Janitor("hook", "install", "--agent", m.name).Exits(0)
		}
	})
}
