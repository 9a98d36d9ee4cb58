package containers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/internal/testenv/enginetest"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const (
	month   = 30 * 24 * time.Hour
	session = "11111111-2222-4333-8444-555555555555"
	image   = enginetest.Image
)

// dock is a repository beside an engine.
type dock struct {
	*testenv.Repo
	engine string
	// client reaches the engine's API.
	client *testenv.Sandbox
}

func newDock(t *testing.T, engine string) dock {
	janitor, client := enginetest.New(t, engine)
	return dock{repoIn(janitor), engine, client}
}

func repoIn(s *testenv.Sandbox) *testenv.Repo {
	r := s.With("GIT_COMMITTER_DATE=" + time.Now().Add(-month).Format(time.RFC3339)).Repo(s.Home + "/src/app")
	r.Commit(".gitignore", ".claude\n")
	r.Commit("index.html", "hello\n")
	return r
}

func (d dock) docker(args ...string) string {
	d.T.Helper()
	return strings.TrimSpace(d.client.Run("docker", args...).Exits(0).Stdout)
}

// worktree makes one as Claude Code does, and has it look untouched for a month.
func (d dock) worktree(name string) string {
	dir := d.Path(".claude/worktrees", name)
	d.Git("worktree", "add", "--quiet", "-b", "worktree-"+name, dir)
	d.idle(dir)
	return dir
}

func (d dock) idle(dir string) {
	d.Run("find", dir, d.CommonDir+"/worktrees", "-exec", "touch", "-h", "-t", time.Now().Add(-month).Format("200601021504"), "{}", "+").Exits(0)
}

func (d dock) remove(worktree string) { d.Git("worktree", "remove", "--force", worktree) }

// run starts a container that stops at once when it is asked to. Unless the flags say otherwise it has no network, which is slow to set up.
func (d dock) run(name string, flags ...string) {
	d.T.Helper()
	command := []string{"sleep", "3600"}
	if slices.Contains(flags, "-p") {
		command = []string{"httpd", "-f", "-h", "/bin"}
	} else if !slices.Contains(flags, "--network") {
		flags = append(flags, "--network", "none")
	}
	d.docker(slices.Concat([]string{"run", "-d", "--name", name, "--stop-signal", "KILL"}, flags, []string{image}, command)...)
}

// service starts a container with the labels that Compose gives, and returns its project's target.
func (d dock) service(project, name, dir string, flags ...string) string {
	d.T.Helper()
	d.run(name, append(flags, "-l", "com.docker.compose.project="+project, "-l", "com.docker.compose.project.working_dir="+dir)...)
	return "container:" + project
}

// dead starts the stack of a worktree that is then deleted.
func (d dock) dead(name string, flags ...string) string {
	d.T.Helper()
	dir := d.worktree(name)
	target := d.service(name, name+"-web", dir, flags...)
	d.remove(dir)
	return target
}

// running fails the test unless exactly these containers run.
func (d dock) running(names ...string) {
	d.T.Helper()
	d.lists(names, "ps", "--format", "{{.Names}}")
}

func (d dock) exist(names ...string) {
	d.T.Helper()
	d.lists(names, "ps", "-a", "--format", "{{.Names}}")
}

func (d dock) lists(want []string, args ...string) {
	d.T.Helper()
	if got := slices.Sorted(strings.FieldsSeq(d.docker(args...))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		d.T.Errorf("docker %s gives %v, want %v", strings.Join(args, " "), got, want)
	}
}

func (d dock) look() testenv.Report {
	d.T.Helper()
	return d.Report(0, "audit", "containers", "worktrees", "--all")
}

func (d dock) clean() testenv.Report {
	d.T.Helper()
	return d.Report(0, "clean", "--yes", "--kill")
}

func (d dock) because(r testenv.Report, v report.Verdict, target, why string) {
	d.T.Helper()
	if reason := r.Judges(v, target).Of(target).Reason; !strings.Contains(reason, why) {
		d.T.Errorf("the reason for %s is %q, want %q in it", target, reason, why)
	}
}

func (d dock) unlisted(r testenv.Report, targets ...string) {
	d.T.Helper()
	for _, f := range r.Findings {
		if slices.Contains(targets, f.Target) {
			d.T.Errorf("%s is listed: %s", f.Target, f.Reason)
		}
	}
}

// apart runs janitor where it sees no process of any container, as on macOS.
func (d dock) apart() *testenv.Sandbox {
	d.Script(d.Root+"/apart/janitor", `exec unshare --pid --fork --mount-proc `+d.Command("janitor").Path+` "$@"`)
	return d.With("PATH=" + d.Root + "/apart:" + d.Getenv("PATH"))
}

// counted returns a view in which each call of an engine's command line is added to a file.
func (d dock) counted() (_ *testenv.Sandbox, calls func() []string) {
	log := d.Write(d.Root+"/calls", "")
	d.Script(d.Root+"/counted/"+d.engine, `echo "$1" >>`+log+`; exec `+d.Command(d.engine).Path+` "$@"`)
	return d.With("PATH=" + d.Root + "/counted:" + d.Getenv("PATH")), func() []string { return strings.Fields(d.Read(log)) }
}

// claude starts a stand-in for Claude Code, which has its session on record and a lock on each worktree.
func (d dock) claude(worktrees ...string) *testenv.Process {
	dir, err := os.MkdirTemp(d.Root, "agent")
	d.Must(err)
	d.Must(os.Symlink(d.Command("sleep").Path, dir+"/claude"))
	p := d.In(d.Root).Start(d.In(d.Root).Command(dir+"/claude", "3600"))
	id, err := proc.Identify(p.Cmd.Process.Pid)
	d.Must(err)
	d.Write(filepath.Join(d.Home, ".claude", "sessions", p.PID()+".json"), fmt.Sprintf(`{"pid":%d,"sessionId":%q,"procStart":"%d"}`, id.PID, session, id.Start))
	for _, w := range worktrees {
		d.Git("worktree", "lock", "--reason", fmt.Sprintf("claude session %s (pid %d start %d)", filepath.Base(w), id.PID, id.Start), w)
		d.idle(w)
	}
	return p
}

// server is an MCP server in a container, which goes on when its input ends.
type server struct {
	*testenv.Process
	// pipes is the agent's ends.
	pipes []*os.File
}

var serverArgs = []string{"run", "-i", "--rm", "--network", "none", "--stop-signal", "KILL", image, "sleep", "3600"}

// serve runs the engine's client with some variables. It does not wait for the container.
func (d dock) serve(args []string, marks ...string) server {
	inR, inW, err := os.Pipe()
	d.Must(err)
	outR, outW, err := os.Pipe()
	d.Must(err)
	s := d.With(marks...).In(d.Root)
	cmd := s.Command(d.engine, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, outW
	srv := server{s.Start(cmd), []*os.File{inW, outR}}
	d.Must(inR.Close())
	d.Must(outW.Close())
	d.T.Cleanup(srv.drop)
	return srv
}

// drop closes the agent's ends, as its death does.
func (s server) drop() {
	for _, f := range s.pipes {
		_ = f.Close()
	}
}

func serverMarks(agent *testenv.Process) []string {
	return []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=" + session, "CLAUDE_CODE_MESSAGING_SOCKET=/run/cc-socks/" + agent.PID() + ".sock"}
}

// newest waits until n containers run, and returns the name of the latest.
func (d dock) newest(n int) (name string) {
	d.T.Helper()
	d.Eventually(fmt.Sprint(n, " containers run"), func() bool {
		names := strings.Fields(d.docker("ps", "--format", "{{.Names}}"))
		return len(names) == n
	})
	return d.docker("ps", "--latest", "--format", "{{.Names}}")
}
