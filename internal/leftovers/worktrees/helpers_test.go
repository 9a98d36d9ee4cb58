package worktrees_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const month = 30 * 24 * time.Hour

// project is a repository whose .gitignore is that of a usual project.
type project struct{ *testenv.Repo }

func newProject(t *testing.T, initFlags ...string) project {
	t.Parallel()
	s := testenv.New(t)
	if slices.Contains(initFlags, "--ref-format=reftable") {
		s = s.WithReftable()
	}
	r := s.Repo("app", initFlags...)
	r.Commit(".gitignore", ".claude/\n.env\nnode_modules\n*.pyc\nlogs/\n")
	return project{r}
}

// add makes a worktree as Claude Code does, or with flags as they say.
func (p project) add(name string, flags ...string) *testenv.Repo {
	p.T.Helper()
	if flags == nil {
		flags = []string{"-b", "worktree-" + name}
	}
	return p.addAt(".claude/worktrees/"+name, flags...)
}

func (p project) addAt(path string, flags ...string) *testenv.Repo {
	p.T.Helper()
	p.Git(append([]string{"worktree", "add", "--quiet", p.Path(path)}, flags...)...)
	return &testenv.Repo{Sandbox: p.In(path), CommonDir: p.CommonDir}
}

// idle makes the worktrees, and every entry, look untouched for that long.
func (p project) idle(age time.Duration, worktrees ...*testenv.Repo) {
	p.T.Helper()
	p.Age(age, p.under(p.CommonDir+"/worktrees")...)
	for _, w := range worktrees {
		p.Run("find", w.Dir, "-execdir", "touch", "-h", "-t", time.Now().Add(-age).Format("200601021504.05"), "{}", "+").Exits(0)
	}
}

func (p project) under(dir string) (paths []string) {
	p.Must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

// old makes a worktree that is dead.
func (p project) old(name string, flags ...string) *testenv.Repo {
	p.T.Helper()
	w := p.add(name, flags...)
	p.idle(month, w)
	return w
}

func (p project) audit(status int) testenv.Report {
	p.T.Helper()
	return p.Report(status, "audit", "worktrees", "--all")
}

func (p project) reap(status int) testenv.Report {
	p.T.Helper()
	return p.Report(status, "reap", "worktrees")
}

// says checks the verdict on target, and a part of its reason.
func (p project) says(r testenv.Report, target string, v report.Verdict, reason string) {
	p.T.Helper()
	if f := r.Of(target); f.Verdict != v || !strings.Contains(f.Reason, reason) {
		p.T.Errorf("%s is %s (%s), want %s (%s)", target, f.Verdict, f.Reason, v, reason)
	}
}

// whole checks that a worktree is clean, and has this commit and branch ("HEAD" for none).
func (p project) whole(w *testenv.Repo, commit, branch string) {
	p.T.Helper()
	got := w.Git("rev-parse", "--show-toplevel", "HEAD", "--abbrev-ref", "HEAD") + w.Git("status", "--porcelain")
	if want := w.Dir + "\n" + commit + "\n" + branch; got != want {
		p.T.Errorf("the worktree is\n%s\nwant\n%s", got, want)
	}
	p.tidy(w)
}

// tidy checks that nothing is left of the work on a worktree, and that git finds no fault.
func (p project) tidy(w *testenv.Repo) {
	p.T.Helper()
	left, err := filepath.Glob(filepath.Dir(w.Dir) + "/.janitor-*")
	p.Must(err)
	notes, err := filepath.Glob(p.CommonDir + "/janitor/worktrees/*")
	p.Must(err)
	stagings, err := filepath.Glob(p.CommonDir + "/worktrees/*/janitor-aside")
	p.Must(err)
	left = slices.Concat(left, notes, stagings)
	if list := p.Git("worktree", "list", "--porcelain"); len(left) > 0 || strings.Contains(list, "prunable") || strings.Contains(list, "locked janitor") {
		p.T.Errorf("left behind: %v\n%s", left, list)
	}
	p.Git("fsck", "--no-dangling")
}

// during returns a view in which script runs whenever janitor is about to run a git command with this word.
func (p project) during(word, script string) project {
	git, err := exec.LookPath("git")
	p.Must(err)
	dir := filepath.Dir(p.Script(p.Root+"/bin/git", `case " $* " in *" `+word+` "*) `+script+`;; esac; exec `+git+` "$@"`))
	return project{&testenv.Repo{Sandbox: p.With("PATH=" + dir + ":" + p.Getenv("PATH")), CommonDir: p.CommonDir}}
}

// bind mounts from on to, or skips the test.
func (p project) bind(from, to string) {
	p.T.Helper()
	if out, err := p.Command("mount", "--bind", from, to).CombinedOutput(); err != nil {
		p.T.Skipf("this test needs the right to make a bind mount: %v %s", err, out)
	}
	p.T.Cleanup(func() { _ = p.In(p.Root).Command("umount", "-l", to).Run() })
}

// exactly is a snapshot of a worktree and of its entry, with its index and reflog.
func (p project) exactly(w *testenv.Repo) map[string]string {
	p.T.Helper()
	all := p.Snapshot(w.Dir)
	for name, what := range p.Snapshot(w.Git("rev-parse", "--absolute-git-dir")) {
		all["its entry's "+name] = what
	}
	return all
}

func (p project) kibIn(dir string) int {
	kib, err := strconv.Atoi(strings.Fields(p.Run("du", "-sk", dir).Exits(0).Stdout)[0])
	p.Must(err)
	return kib
}

// paused runs janitor, and does something when that is about to run a git command with this word.
func (p project) paused(word string, meanwhile func(), args ...string) testenv.Result {
	p.T.Helper()
	gate, there := p.Write(p.Root+"/gate", ""), p.Root+"/paused"
	sweep := p.Start(p.during(word, `touch `+there+`; while [ -e `+gate+` ]; do sleep 0.02; done`).Command("janitor", args...))
	defer func() { p.Must(os.Remove(there)) }()
	p.Eventually("janitor has come to "+word, func() bool { return p.Exists(there) })
	meanwhile()
	p.Must(os.Remove(gate))
	return sweep.Wait()
}
