package worktrees_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestUndoAfterGC(t *testing.T) {
	for _, format := range []string{"--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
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

func TestTheTrashHoldsOnlyWhatGitCannotGiveBack(t *testing.T) {
	p := newProject(t)
	p.Commit("package.json", "{}")
	p.Commit("assets/big", strings.Repeat("tracked\n", 1<<19))
	p.Write(".env", "KEY=1")
	w := p.add("a")
	w.Write(".env", "KEY=1")
	w.Install(".", "left-pad", strings.Repeat("x", 50<<20))
	w.Write("assets/node_modules/only-the-name", "kept")
	p.idle(month, w)
	before := p.exactly(w)
	maps.DeleteFunc(before, func(name, _ string) bool { return strings.HasPrefix(name, "node_modules") })

	p.Janitor("reap", "worktrees").Exits(0).Prints("Freed 54.")
	if p.Janitor("trash", "list").Exits(0).Prints("KiB"); p.kibIn(".git/janitor/trash") > 200 {
		t.Errorf("the trash has %d KiB", p.kibIn(".git/janitor/trash"))
	}
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
}

func TestWhatGitHidesComesBack(t *testing.T) {
	p := newProject(t)
	p.Git("config", "filter.strip.clean", "grep -v SECRET")
	p.Commit(".gitattributes", "conf filter=strip\n")
	p.Commit("conf", "public\n")
	p.Commit("notes", "x")
	w := p.add("a")
	p.Git("config", "core.ignorecase", "true")
	p.Git("config", "core.filemode", "false")
	w.Write("NOTES", "a file that git takes for another")
	w.Git("add", w.Write("conf", "public\nSECRET\n"))
	p.Must(os.Chmod(w.Path("notes"), 0o700))
	w.WriteDeep(".", "a file that git cannot reach")
	p.idle(month, w)
	before := p.exactly(w)
	p.Report(0, "reap", "--force", w.Dir).Did(report.Reaped, w.Dir)
	p.Git("gc", "--quiet", "--prune=now")
	p.Git("config", "filter.strip.smudge", "false")
	p.Git("config", "filter.strip.required", "true")
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
}

func TestAFileWhoseBlobIsDamagedIsKept(t *testing.T) {
	p := newProject(t)
	p.Commit("sound", "another file\n")
	w := p.old("a")
	w.Git("status") // Git will not read the file or its blob again.
	p.Age(month-time.Hour, p.under(p.CommonDir+"/worktrees")...)
	before := p.exactly(w)
	object := func(file string) string {
		oid := p.Git("rev-parse", "HEAD:"+file)
		return p.CommonDir + "/objects/" + oid[:2] + "/" + oid[2:]
	}
	p.Must(os.Remove(object("README")))
	p.Write(object("README"), p.Read(object("sound")))
	p.reap(0).Did(report.Reaped, w.Dir)
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
}

func TestUndoThatFailsHalfwayLosesNothing(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	p := project{s.Repo(s.Mount("disk", "3m") + "/app")}
	p.Commit("left/out", "x")
	p.Commit("src/big", strings.Repeat("x", 512<<10))
	w := p.add("a")
	w.Git("sparse-checkout", "set", "src")
	abandoned := w.Commit("src/try", "first")
	w.Git("reset", "-q", "--hard", "HEAD^")
	p.idle(month, w)
	before := p.exactly(w)
	p.reap(0).Did(report.Reaped, w.Dir)

	room := p.Write("../room", strings.Repeat("x", 128<<10))
	p.Run("sh", "-c", "cat /dev/zero >../filler").Exits(1)
	p.Must(os.Remove(room))
	p.Janitor("undo").Exits(3).Prints("no space left")
	p.Gone(w.Dir)
	p.Must(os.Remove(p.Path("../filler")))
	p.Git("reflog", "expire", "--expire=now", "--all")
	p.Git("gc", "--quiet", "--prune=now")
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.exactly(w))
	w.Git("cat-file", "-e", abandoned+":src/try")
}

func TestUndoRefusesADamagedTrash(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	p.reap(0)
	list := p.Path(".git/janitor/trash/1/1-a/janitor-aside/thinned")
	sound := p.Read(list)
	p.Write(list, strings.Replace(sound, "README", "READYE", 1))
	p.Janitor("undo").Exits(3).Prints("damaged")
	p.Must(os.Remove(list))
	p.Janitor("undo").Exits(3).Prints("thinned")
	p.Gone(w.Dir)
	p.Write(list, sound)
	p.Janitor("undo").Exits(0)
	p.whole(w, p.Git("rev-parse", "HEAD"), "worktree-a")
}

func TestUndoFollowsTheRepository(t *testing.T) {
	for _, relative := range []string{"true", "false"} {
		t.Run("relative links: "+relative, func(t *testing.T) {
			t.Parallel()
			p := project{testenv.New(t).WithReftable().Repo("app")}
			p.Git("config", "worktree.useRelativePaths", relative)
			commit, w := p.Git("rev-parse", "HEAD"), p.old("a")
			rename := func(name string) {
				p.Must(os.Rename(p.Dir, p.Root+"/"+name))
				p = project{p.OpenRepo(p.Root + "/" + name)}
				w = &testenv.Repo{Sandbox: p.In(".claude/worktrees/a")}
			}
			p.reap(0).Did(report.Reaped, w.Dir)
			rename("second")
			p.Janitor("undo").Exits(0)
			if relative == "true" {
				rename("third")
			}
			p.whole(w, commit, "worktree-a")
		})
	}
}

func TestAnotherDisk(t *testing.T) {
	for _, disk := range []string{"bound", "memory"} {
		t.Run(disk, func(t *testing.T) {
			p := newProject(t)
			dir := p.Root + "/disk"
			if disk == "memory" {
				p.Mount(dir, "8m")
			} else {
				p.Bind(filepath.Dir(p.Write(p.Root+"/real/x", "")), dir)
			}
			p.Commit("big", strings.Repeat("x", 1<<20))
			p.Must(os.Mkdir(p.Path(".claude"), 0o755))
			p.Must(os.Symlink(dir, p.Path(".claude/worktrees")))
			p.add("a")
			w := &testenv.Repo{Sandbox: p.In(dir + "/a")}
			w.Write("node_modules/only-the-name", "kept")
			p.idle(month, w)
			before := p.exactly(w)
			p.reap(0).Did(report.Reaped, w.Dir)
			if left, _ := filepath.Glob(dir + "/.janitor-*"); (len(left) == 0) != (disk == "memory") || p.kibIn(dir) > 100 {
				t.Errorf("its disk still has %v, of %d KiB", left, p.kibIn(dir))
			}
			p.Janitor("undo").Exits(0)
			p.SameTree(before, p.exactly(w))
			p.idle(month, w)
			p.reap(0).Did(report.Reaped, w.Dir)
			p.Janitor("trash", "empty").Exits(0)
			p.tidy(w)
		})
	}
}
