package worktrees_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestUndoAfterGC(t *testing.T) {
	for _, format := range []string{"--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			if s := testenv.New(t); s.Run("git", "init", format, "probe").Status != 0 {
				t.Skip("this git does not know " + format)
			}
			p := newProject(t, format)
			p.Commit("left/out", "x")
			named, detached, sparse, refs := p.add("named"), p.addAt(".claude/worktrees/odd name\n*", "--detach"), p.add("sparse"), p.add("refs")
			tip := named.Commit("a", "a")
			abandoned := detached.Commit("b", "first try")
			detached.Git("reset", "-q", "--hard", "HEAD^")
			squashed := detached.Commit("b", "b")
			base := p.Git("rev-parse", "HEAD")
			p.Commit("other", "x")
			p.Commit("b", "b")
			sparse.Git("sparse-checkout", "set", "src")
			refs.Git("update-ref", "refs/worktree/a", "HEAD")
			p.Must(os.Chmod(named.Dir, 0o750))
			p.idle(month, named, detached, sparse, refs)

			p.reap(0).Did(report.Reaped, named.Dir, detached.Dir, sparse.Dir).Judges(report.Held, refs.Dir)
			p.Gone(named.Dir, detached.Dir, sparse.Dir, ".git/worktrees/named")
			p.tidy(named)
			p.Git("gc", "--quiet", "--prune=now")
			p.Janitor("undo").Exits(0)
			p.whole(named, tip, "worktree-named")
			p.whole(detached, squashed, "HEAD")
			p.whole(sparse, base, "worktree-sparse")
			p.Gone(sparse.Path("left/out"))
			if log := detached.Git("rev-list", "--walk-reflogs", "HEAD"); !strings.Contains(log, abandoned) {
				t.Errorf("the reflog lost %s:\n%s", abandoned, log)
			}
			if info, err := os.Stat(named.Dir); err != nil || info.Mode().Perm() != 0o750 {
				t.Errorf("the directory came back as %v, %v", info, err)
			}
			p.audit(0).Judges(report.Live, named.Dir, detached.Dir, sparse.Dir)
		})
	}
}

func TestBareRepository(t *testing.T) {
	t.Parallel()
	p := project{testenv.New(t).Repo("app.git", "--bare")}
	w := p.addAt(p.Tmp+"/cr-rabbit.a", "--detach")
	p.idle(month, w)
	p.reap(0).Did(report.Reaped, w.Dir)
	p.Janitor("undo").Exits(0)
	p.whole(w, p.Git("rev-parse", "HEAD"), "HEAD")
}

func TestUndoWhenTheWorldHasMoved(t *testing.T) {
	p := newProject(t)
	commit := p.Git("rev-parse", "HEAD")
	moved, taken, deleted, renamed, blocked := p.old("moved"), p.old("taken"), p.old("deleted"), p.old("renamed"), p.old("blocked")
	p.reap(0)
	later := p.Commit("later", "x")
	p.Git("branch", "-f", "worktree-moved", later)
	p.Git("branch", "-D", "worktree-deleted")
	p.Git("checkout", "-q", "worktree-taken")
	namesake := p.addAt(p.Root+"/renamed", "--detach", later)
	blocked.Write("mine", "x")

	result := p.Janitor("undo").Exits(3).Says("has moved", "is checked out elsewhere", "has been deleted")
	if !strings.Contains(result.Stdout+result.Stderr, "something else is there now") {
		t.Errorf("no reason is given: %s", result)
	}
	for _, w := range []*testenv.Repo{moved, taken, deleted} {
		p.whole(w, commit, "HEAD")
	}
	p.whole(renamed, commit, "worktree-renamed")
	p.whole(namesake, later, "HEAD")
	if now := p.Git("rev-parse", "worktree-moved"); now != later {
		t.Errorf("undo moved the branch to %s", now)
	}
	p.Stays(blocked.Path("mine"))
	p.Must(os.RemoveAll(blocked.Dir))
	p.Janitor("undo").Exits(0)
	p.whole(blocked, commit, "worktree-blocked")
}

// hash-object runs after the last verdict, just before the removal.
func TestChangeAtTheLastMomentSpares(t *testing.T) {
	p := newProject(t)
	written, locked, entered, dead := p.old("written"), p.old("locked"), p.old("entered"), p.old("dead")
	gate := p.Root + "/gate"
	sweep := p.Start(p.during("hash-object", `touch `+gate+`; while [ -e `+gate+` ]; do sleep 0.02; done`).Command("janitor", "reap", "worktrees"))
	p.Eventually("the sweep has judged", func() bool { return p.Exists(gate) })
	written.Write("README", "other\n")
	p.Git("worktree", "lock", locked.Dir)
	entered.Sleeper()
	p.Must(os.Remove(gate))
	sweep.Wait().Exits(0)
	p.Stays(written.Path("README"), locked.Path("README"), entered.Path("README"))
	p.Gone(dead.Dir)
	p.tidy(dead)
}

// killedAt runs janitor until it is about to make a system call on path.
func (p project) killedAt(calls, path string, args ...string) {
	p.T.Helper()
	if err := p.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		p.T.Skipf("this test needs a working strace: %v", err)
	}
	strace := []string{"-f", "-b", "execve", "-o", os.DevNull, "-P", path, "-e", "trace=" + calls, "-e", "inject=" + calls + ":signal=KILL", "janitor"}
	p.Run("strace", append(strace, args...)...).Exits(-1)
}

// asideOf is where janitor takes a worktree named "a" apart. Notes of earlier releases rely on it.
func asideOf(w *testenv.Repo) string {
	return filepath.Dir(w.Dir) + "/.janitor-ca978112ca1bbdcafac231b3"
}

func TestKilledRemoval(t *testing.T) {
	const renames = "?rename,?renameat,renameat2"
	points := []struct {
		name, calls string
		path        func(w *testenv.Repo) string
	}{
		{"before the rename", renames, func(w *testenv.Repo) string { return w.Dir }},
		{"among the files", "unlinkat", func(w *testenv.Repo) string { return asideOf(w) + "/src" }},
		{"before the entry goes", renames, func(w *testenv.Repo) string { return w.CommonDir + "/worktrees/a" }},
	}
	for _, point := range points {
		for _, then := range []string{"undo", "reap", "prune"} {
			t.Run(fmt.Sprint(point.name, ", then ", then), func(t *testing.T) {
				p := newProject(t)
				commit := p.Commit("src/main.go", "package main\n")
				w := p.old("a")
				p.killedAt(point.calls, point.path(w), "reap", "worktrees")
				switch then {
				case "reap":
					p.reap(0).Did(report.Reaped, w.Dir)
					p.Gone(w.Dir, ".git/worktrees/a")
					p.tidy(w)
				case "prune":
					p.Git("worktree", "prune")
				}
				p.Janitor("undo").Exits(0)
				p.whole(w, commit, "worktree-a")
			})
		}
	}
}

func TestWorkInARemnantStays(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	p.killedAt("unlinkat", asideOf(w), "reap", "worktrees")
	late := p.Write(asideOf(w)+"/late", "written by a process that was inside")
	p.says(p.reap(0), w.Dir, report.Held, "new files")
	p.Janitor("undo").Exits(3)
	p.Stays(late)
	p.Must(os.Remove(late))
	p.reap(0).Did(report.Reaped, w.Dir)
}

func TestKilledUndo(t *testing.T) {
	for _, verb := range []string{"update-ref", "read-tree", "symbolic-ref"} {
		t.Run(verb, func(t *testing.T) {
			p := newProject(t)
			w := p.old("a")
			p.reap(0)
			p.Write(".git/janitor/worktrees/.janitor-1.tmp", "a note that was cut short")
			p.during(verb, "kill -9 $PPID; exit").Janitor("undo").Exits(-1)
			p.Gone(w.Dir)
			p.Janitor("undo").Exits(0)
			p.whole(w, p.Git("rev-parse", "HEAD"), "worktree-a")
		})
	}
}

func TestNoTrashOnAFullDisk(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	p := project{s.Repo(s.Mount("disk", "1m") + "/app")}
	w := p.old("a")
	p.Run("sh", "-c", "cat /dev/zero >../filler").Exits(1)
	p.reap(3).Did(report.Failed, w.Dir)
	p.Stays(w.Path("README"))
	p.Report(0, "reap", "worktrees", "--no-trash").Did(report.Reaped, w.Dir)
	p.Gone(w.Dir, ".git/worktrees/a")
	p.tidy(w)
}
