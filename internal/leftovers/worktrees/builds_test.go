package worktrees_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// builder is a project with manifests and build directories.
type builder struct{ *testenv.Repo }

func newBuilder(t *testing.T) builder {
	t.Parallel()
	r := testenv.New(t).Repo("app")
	r.Commit(".gitignore", ".claude/\nnode_modules/\ndata/\ntarget/\n.venv/\ndist/\nbuild/*\n")
	r.Commit("package.json", "{}")
	r.Commit("Cargo.toml", "")
	return builder{r}
}

// add makes a worktree that is held for its work, and returns it and its node_modules.
func (p builder) add(dir string) (*testenv.Sandbox, string) {
	p.Git("worktree", "add", "--quiet", "--detach", dir)
	w := p.In(dir)
	w.Write("work", "unsaved")
	return w, w.Install(".", "a", strings.Repeat("x", 1<<20))
}

func (p builder) agent(name string) (*testenv.Sandbox, string) {
	return p.add(".claude/worktrees/" + name)
}

func (p builder) idle() {
	p.Run("find", p.Root, "-exec", "touch", "-h", "-t", time.Now().Add(-30*24*time.Hour).Format("200601021504"), "{}", "+").Exits(0)
}

const cacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n"

func TestOnlyProvedBuildsGo(t *testing.T) {
	p := newBuilder(t)
	p.Config("[worktrees]\nrebuildable = ['node_modules', '.venv', 'venv', 'dist', 'build', 'data']\n")
	w, modules := p.agent("a")
	w.Write("yarn.lock", "")
	for _, file := range []string{"data/results", "target/debug/app", ".venv/pyvenv.cfg", "docs/node_modules/no-manifest", "build/not-itself-ignored", "venv/pyvenv.cfg"} {
		w.Write(file, "x")
	}
	w.Write("venv/.gitignore", "# Made by a tool\n*\n")
	w.Write("tagged/data/CACHEDIR.TAG", cacheTag)
	w.Write("forged/data/CACHEDIR.TAG", "")
	w.Repo(".venv/src/clone")
	w.Write("bare/package.json", "{}")
	w.Repo("bare/node_modules/mirror.git", "--bare")
	w.Git("add", "--force", w.Write("dist/tracked", "x"))
	p.idle()
	before := p.Snapshot(w.Dir)
	gone := []string{"node_modules", "venv", "tagged/data"}
	for name := range before {
		for _, dir := range gone {
			if name == dir || strings.HasPrefix(name, dir+"/") {
				delete(before, name)
			}
		}
	}

	p.Janitor("reap").Exits(0)
	p.Stays(modules)
	f := p.Report(0, "reap", "builds").Did(report.Reaped, modules).Of(modules)
	if f.Details["worktree"] != w.Dir || f.Owner != "claude" || f.Size < 1<<20 || !strings.Contains(f.Reason, "yarn install") {
		t.Errorf("got %+v", f)
	}
	p.SameTree(before, p.Snapshot(w.Dir))
	p.Report(0, "audit", "worktrees").Judges(report.Held, w.Dir) // It is no less idle.
}

func TestWhereBuildsStay(t *testing.T) {
	p := newBuilder(t)
	inMain := p.Write("node_modules/a", "x")
	_, ofPerson := p.add(p.Root + "/mine")
	locked, ofLocked := p.agent("locked")
	kept, ofKept := p.agent("kept")
	used, ofUsed := p.agent("used")
	fresh, ofFresh := p.agent("fresh")
	_, dead := p.agent("dead")
	p.Git("worktree", "lock", locked.Dir)
	p.Janitor("keep", kept.Dir).Exits(0)
	used.Sleeper()
	p.idle()
	p.Age(time.Hour, fresh.Path("work"))

	p.With("JANITOR_BUILDS_REAP=true").Report(0, "reap").Did(report.Reaped, dead)
	p.Report(0, "audit", "builds", "--all").Judges(report.Live, ofUsed, ofFresh).Judges(report.Held, ofLocked, ofKept)
	p.Report(0, "reap", "builds", "--idle", "1m").Did(report.Reaped, ofFresh)
	p.Stays(inMain, ofPerson, ofLocked, ofKept, ofUsed)
}

func TestABuildCountsOnceInASweep(t *testing.T) {
	p := newBuilder(t)
	w, modules := p.agent("dead")
	_, other := p.agent("held")
	p.Must(os.Remove(w.Path("work")))
	p.idle()
	r := p.Report(0, "reap", "worktrees", "builds").Did(report.Reaped, w.Dir, modules, other)
	if f := r.Of(modules); f.Size < 1<<20 || r.Of(w.Dir).Size >= 1<<20 || !f.Final {
		t.Errorf("it is %+v beside its worktree %+v", f, r.Of(w.Dir))
	}
}

// traced starts a sweep under strace, which sends it a signal at a system call on path.
func (p builder) traced(signal, calls, path string) *testenv.Process {
	if err := p.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		p.T.Skipf("this test needs a working strace: %v", err)
	}
	return p.Start(p.Command("strace", "-f", "-b", "execve", "-o", os.DevNull, "-P", path, "-e", "trace="+calls, "-e", "inject="+calls+":signal="+signal,
		"janitor", "reap", "builds"))
}

func TestChangeAtTheLastMomentSparesABuild(t *testing.T) {
	p := newBuilder(t)
	_, written := p.agent("written")
	entered, ofEntered := p.agent("entered")
	_, dead := p.agent("dead")
	_, mixed := p.agent("mixed")
	p.Write(mixed+"/by-hand", "x")
	p.idle()
	// The journal is written after the last verdict, just before the removal.
	journal := p.CommonDir + "/janitor/journal"
	sweep := p.traced("STOP", "fsync", journal)
	p.Eventually("the sweep has judged", func() bool { return p.Exists(journal + "/1.jsonl") })
	p.Write(written+"/a/patch", "x")
	p.Write(mixed+"/a/patch", "x")
	entered.Sleeper()
	p.Eventually("the sweep has ended", func() bool {
		p.Run("kill", "-CONT", "--", "-"+sweep.PID())
		return sweep.Stdout.String() != ""
	})
	p.Stays(written+"/a/patch", mixed+"/a/patch", ofEntered)
	p.Gone(dead)
}

func TestAKillLeavesNoHalf(t *testing.T) {
	p := newBuilder(t)
	w, modules := p.agent("a")
	p.idle()
	p.traced("KILL", "unlinkat", filepath.Dir(w.Dir)).Wait().Exits(-1)
	p.Gone(modules)
	left, _ := filepath.Glob(filepath.Dir(w.Dir) + "/.janitor-*")
	if len(left) != 1 {
		t.Fatalf("the kill left %v", left)
	}
	// One that has not had its last look may have a late change.
	unchecked := strings.TrimSuffix(left[0], "-spent")
	late := p.Write(unchecked+"/a/patch", "x")
	p.Report(0, "reap", "builds").Did(report.Reaped, left[0], unchecked)
	p.Gone(left[0], unchecked)
	p.Janitor("undo").Exits(0)
	p.Stays(late)
	p.Gone(left[0])
}

func TestAKillInTheTrashLosesNothing(t *testing.T) {
	p := newBuilder(t)
	_, modules := p.agent("a")
	notes := p.Write(modules+"/notes", "by hand")
	p.idle()
	p.traced("KILL", "unlinkat", p.CommonDir+"/janitor/trash/1/1-node_modules").Wait().Exits(-1)
	p.Gone(modules)
	p.Janitor("undo").Exits(0)
	p.Stays(notes, modules+"/a/index.js")
	p.Gone(modules + "/.package-lock.json")
}

func TestAKeptBuildKeepsItsWorktree(t *testing.T) {
	p := newBuilder(t)
	w, modules := p.agent("a")
	p.Must(os.Remove(w.Path("work")))
	p.Janitor("keep", modules).Exits(0)
	p.idle()
	p.Report(0, "reap", "worktrees", "builds").Judges(report.Held, w.Dir)
	p.Stays(modules)
}
