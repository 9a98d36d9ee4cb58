package scope_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const (
	contractFile = ".egg-state/contracts/7.json"
	strict       = "EGG_TASK_FILE_RESTRICTIONS_ENFORCE=true"
	wide         = `{"current_phase": "implement", "phases": [{"id": "phase-1", "tasks": [{"id": "t", "files_affected": ["**"]}]}]}`
)

// oddNames are paths that break whatever splits, quotes or globs.
var oddNames = []string{"-rf", "lib/a b", "lib/line\nbreak", "lib/*", "lib/é'\"$(x)", ":(top)x"}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../testdata/formats/scope/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// world is a clone on the branch "task", and its bare remote, which has main.
type world struct {
	*testenv.Repo
	server *testenv.Sandbox
	// guarded is the side that has the hook.
	guarded *testenv.Sandbox
}

// newWorld has the sample contract on main if planned is set.
func newWorld(t *testing.T, planned bool) *world {
	t.Helper()
	s := testenv.New(t)
	s.Git("init", "--quiet", "--bare", "--template=", "server.git")
	w := &world{Repo: s.Repo("clone"), server: s.In("server.git")}
	for _, name := range []string{"src/auth/login.py", "lib/a", "lib/b", "lib/c"} {
		w.Write(name, name+"\n")
	}
	if planned {
		w.Write(contractFile, sample(t, "contract.json"))
	}
	w.commitAll()
	w.Git("remote", "add", "origin", w.server.Dir)
	w.Git("push", "--quiet", "origin", "main")
	w.Git("checkout", "--quiet", "-b", "task")
	return w
}

func (w *world) commitAll() {
	w.T.Helper()
	w.Git("add", "--all")
	w.Git("commit", "--quiet", "-m", "change")
}

// push pushes the current branch, with more variables.
func (w *world) push(env ...string) testenv.Result {
	w.T.Helper()
	return w.With(env...).Run("git", "push", "--force", "origin", "HEAD")
}

// upstream commits a file to main, as someone who is not restricted.
func (w *world) upstream(name, content string) {
	w.T.Helper()
	w.Git("checkout", "--quiet", "main")
	w.Commit(name, content)
	w.push("EGG_AGENT_ROLE=planner").Exits(0)
	w.Git("checkout", "--quiet", "-")
}

// strays fails the test unless scope check reports exactly these paths.
func (w *world) strays(want []string, flags ...string) {
	w.T.Helper()
	var got []string
	for _, f := range w.Report(min(len(want), 1), append([]string{"scope", "check"}, flags...)...).Findings {
		got = append(got, f.Target)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.T.Errorf("out of scope: %q, want %q", got, want)
	}
}

func quiet(t *testing.T, r testenv.Result) {
	t.Helper()
	if strings.Contains(r.Exits(0).Stderr, "janitor") {
		t.Errorf("want no word from the guard in %s", r)
	}
}

// eachGuard runs a test with the pre-push hook, and with the pre-receive hook.
func eachGuard(t *testing.T, planned bool, test func(*testing.T, *world)) {
	t.Parallel()
	for _, name := range []string{"pre-push", "pre-receive"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, planned)
			if w.guarded = w.Sandbox; name == "pre-receive" {
				w.guarded = w.server
			}
			w.install()
			test(t, w)
		})
	}
}

func (w *world) install(flags ...string) {
	w.T.Helper()
	if w.guarded == w.server {
		flags = append(flags, "--pre-receive")
	}
	w.guarded.Janitor(append([]string{"scope", "install"}, flags...)...).Exits(0)
}
