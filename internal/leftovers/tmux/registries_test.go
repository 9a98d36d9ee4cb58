package tmux_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/report"
)

const registryFile = ".mam/agent-sessions.yaml"

type row struct{ name, status, server string }

func rows(rows ...row) string {
	text := "tmux_sessions:\n"
	for _, r := range rows {
		text += fmt.Sprintf("- name: %q\n  status: %s\n  tmux_server: %s\n", r.name, r.status, r.server)
	}
	return text
}

func TestDrift(t *testing.T) {
	r := patient(t).Repo("repo")
	first, second := tmuxtest.Start(r.Sandbox, "default"), tmuxtest.Start(r.Sandbox, "second")
	r.Write(registryFile, rows(
		row{"a-creator-claude", "running", ""}, row{"b-creator-claude", "running", "second"}, row{"v1.2-creator-claude", "running", "default"},
		row{"missing", "running", "second"}, row{"history", "terminated", ""}, row{"over", "terminated", ""},
	)+"- {name: homeless, status: running, pane: {cwd: gone}}\n")
	want := map[string]string{
		second.Busy("a-creator-claude").Target:    "",
		second.Busy("b-creator-claude").Target:    "",
		second.Busy("v1.2-creator-claude").Target: "",
		first.Busy("b-creator-claude").Target:     "running-not-registered",
		first.Busy("over").Target:                 "terminated-but-alive",
		first.Busy("homeless").Target:             "workspace-gone",
		"second:missing":                          "registered-not-running",
	}
	all, brief := audit(r.Sandbox, 0), r.Report(0, "audit", "tmux")
	for target, drift := range want {
		if f := all.Of(target); f.Details["drift"] != drift || f.Verdict != report.Live && target != "second:missing" {
			t.Errorf("want drift %q, got %+v", drift, f)
		}
	}
	if len(all.Findings) != len(want) || len(brief.Findings) != 4 {
		t.Errorf("got %+v, and without --all %+v", all.Findings, brief.Findings)
	}
}

func TestTerminatedAndQuietIsKilled(t *testing.T) {
	r := impatient(t).Repo("repo")
	srv, other := tmuxtest.Start(r.Sandbox, "agents"), tmuxtest.Start(r.Sandbox, "other")
	r.Write(registryFile, rows(
		row{"over", "terminated", "agents"}, row{"shell", "running", ""}, row{"stopped", "stopped", ""},
		row{"again", "terminated", ""}, row{"again", "running", ""}, row{"twin", "terminated", ""},
		row{"resumed", "running", ""}, row{"resumed", "stopped", ""}, row{"odd", "stopped", ""}, row{"odd", "paused", ""}, row{"kept", "archived", ""},
	))
	dead := []tmuxtest.Session{srv.Busy("over"), srv.New("shell", tmuxtest.Shell), srv.Busy("stopped")}
	stay := []tmuxtest.Session{other.Busy("over"), srv.Busy("again"), srv.Busy("twin"), other.Busy("twin"), srv.Busy("resumed"), srv.Busy("odd"), srv.Busy("kept")}
	srv.Quiet()
	r.Janitor("reap", "tmux").Exits(0)
	tmuxtest.Gone(dead...)
	tmuxtest.Stay(stay...)
}

func TestUnknownStatusIsAFinding(t *testing.T) {
	r := patient(t).Repo("repo")
	known := rows(row{"a", "Stopped", ""}, row{"b", "terminated", ""}, row{"c", "archived", ""})
	r.Write(registryFile, known)
	r.Janitor("audit", "tmux").Exits(0).Prints("Nothing to do")
	file := r.Write(registryFile, known+"- {name: d, status: paused}\n- {name: e}\n")
	if f := r.Report(0, "audit", "tmux").Of(file); f.Rule != "registry-status" || !strings.Contains(f.Reason, `2 rows, and takes it for running: "d" has "paused"`) {
		t.Errorf("got %+v", f)
	}
}

func TestCorruptRegistry(t *testing.T) {
	good := rows(row{"a-creator-claude", "terminated", ""}, row{"shell", "terminated", ""})
	for name, files := range map[string][2]string{
		"yaml":     {registryFile, good + "- name: [\n"},
		"database": {".mam/agent-sessions.db", strings.Repeat("not a database ", 100)},
	} {
		t.Run(name, func(t *testing.T) {
			r := impatient(t).Repo("repo")
			srv := tmuxtest.Start(r.Sandbox, "default")
			r.Write(registryFile, good)
			corrupt := r.Write(files[0], files[1])
			agent, shell, dead := srv.Busy("a-creator-claude"), srv.New("shell", tmuxtest.Shell), srv.Dead("b-creator-claude")
			srv.Quiet()
			r.Report(3, "reap", "tmux").Judges(report.Unknown, corrupt, agent.Target).Did(report.Reaped, dead.Target)
			tmuxtest.Stay(agent, shell)
		})
	}
}

func TestRepositoryCannotCondemnTheUsersSessions(t *testing.T) {
	s := impatient(t)
	r := s.Repo("repo")
	srv := tmuxtest.Start(s, "default")
	inside, outside, named := srv.Busy("inside", "-c", r.Dir), srv.New("outside", tmuxtest.Shell), srv.Busy("a-creator-claude")
	text := rows(row{"inside", "terminated", ""}, row{"outside", "terminated", ""}, row{"a-creator-claude", "terminated", ""})
	srv.Quiet()

	r.Commit(registryFile, text)
	r.Write(".janitor.toml", fmt.Sprintf("[tmux]\npatterns = ['*']\nregistry = %q", r.Path(registryFile)))
	r.Report(0, "reap", "tmux").Judges(report.Held, inside.Target, outside.Target, named.Target)

	r.Git("rm", "-q", "--cached", registryFile)
	audit(r.Sandbox, 0).Judges(report.Dead, inside.Target, named.Target).Judges(report.Held, outside.Target)

	s.Must(os.Rename(r.Path(".mam"), r.Path("elsewhere")))
	s.Must(os.Symlink("elsewhere", r.Path(".mam")))
	r.Report(0, "reap", "tmux").Judges(report.Held, inside.Target, outside.Target, named.Target)
	tmuxtest.Stay(inside, outside, named)

	s.Config(fmt.Sprintf("tmux.registry = %q", r.Path(registryFile)))
	s.Janitor("reap", "tmux").Exits(0)
	tmuxtest.Gone(inside, outside, named)
}

func TestDatabaseOfATrackedRegistryIsNotTrusted(t *testing.T) {
	r := patient(t).Repo("repo")
	srv := tmuxtest.Start(r.Sandbox, "default")
	x := srv.Dead("mine")
	r.Write(registryFile, "")
	db, err := sqlite3.Open(r.Path(".mam/agent-sessions.db"))
	r.Must(err)
	r.Must(db.Exec(`CREATE TABLE sessions (data); INSERT INTO sessions VALUES ('{"name": "mine", "status": "terminated"}')`))
	r.Must(db.Close())
	r.Commit(".mam/README", "")
	audit(r.Sandbox, 0).Judges(report.Dead, x.Target)
	r.Commit(registryFile, rows(row{"mine", "terminated", ""}))
	audit(r.Sandbox, 0).Judges(report.Held, x.Target)
}

func TestAnyRepositoryCanKeepASession(t *testing.T) {
	s := impatient(t)
	old, current := s.Repo("old"), s.Repo("current")
	srv := tmuxtest.Start(s, "default")
	moved, over, theirs := srv.Busy("a-creator-claude"), srv.Busy("b-creator-claude"), srv.Busy("c-creator-claude")
	old.Write(registryFile, rows(row{"a-creator-claude", "terminated", ""}, row{"b-creator-claude", "terminated", ""}))
	current.Write(registryFile, rows(row{"a-creator-claude", "running", ""}, row{"c-creator-claude", "terminated", ""}))
	srv.Quiet()
	s.Report(0, "-C", old.Dir, "-C", current.Dir, "audit", "tmux", "--all").Judges(report.Live, moved.Target).Judges(report.Dead, over.Target, theirs.Target)

	// A repository that is known but not selected can keep, and cannot condemn.
	old.Report(0, "reap", "tmux").Did(report.Reaped, over.Target)
	tmuxtest.Stay(moved, theirs)
}

func TestRegistrySettings(t *testing.T) {
	r := patient(t).Repo("repo")
	r.Write("agents.yml", "tmux_sessions: [{id: a, state: {now: running}, socket: two}]")
	r.Config("[tmux]\nregistry = 'agents.yml'\n[tmux.fields]\nname = ['id']\nstatus = ['state.now']\nserver = ['socket']")
	r.Janitor("audit", "tmux").Exits(0).Prints("two:a", "not running")

	for config, complaint := range map[string]string{
		"tmux.registry = '../x.yaml'": "inside the repository",
		"tmux.fields.name = []":       "tmux.fields.name",
		"tmux.patterns = ['[']":       "not a glob",
	} {
		r.Config(config)
		r.Janitor("audit", "tmux").Exits(2).Says(complaint)
	}
}
