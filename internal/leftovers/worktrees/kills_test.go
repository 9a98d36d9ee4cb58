package worktrees_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/janitor/janitor/report"
)

// hash-object runs after the last verdict, just before the removal.
func TestChangeAtTheLastMomentSpares(t *testing.T) {
	p := newProject(t)
	written, locked, entered, dead := p.old("written"), p.old("locked"), p.old("entered"), p.old("dead")
	returned, relocked := p.old("returned"), p.old("relocked")
	p.Must(os.RemoveAll(returned.Dir))
	p.Must(os.RemoveAll(relocked.Dir))
	p.paused("hash-object", func() {
		p.Write(returned.Dir+"/.git", "gitdir: "+p.CommonDir+"/worktrees/returned\n")
		p.Git("worktree", "lock", relocked.Dir)
	}, "reap", returned.Dir, relocked.Dir)
	p.Stays(".git/worktrees/returned", ".git/worktrees/relocked")

	p.paused("hash-object", func() {
		written.Write("README", "other\n")
		p.Git("worktree", "lock", locked.Dir)
		entered.Sleeper()
	}, "reap", "worktrees").Exits(0)
	p.Stays(written.Path("README"), locked.Path("README"), entered.Path("README"))
	p.Gone(dead.Dir)
	p.tidy(dead)
}

// traced is janitor under strace, which injects something at a system call on path.
func (p project) traced(calls, path, inject string, args ...string) []string {
	p.T.Helper()
	if err := p.Command("strace", "-o", os.DevNull, "true").Run(); err != nil {
		p.T.Skipf("this test needs a working strace: %v", err)
	}
	return append([]string{"-f", "-b", "execve", "-o", os.DevNull, "-P", path, "-e", "trace=" + calls, "-e", "inject=" + calls + ":" + inject, "janitor"}, args...)
}

// killedAt runs janitor until it is about to make a system call on path.
func (p project) killedAt(calls, path string, args ...string) {
	p.T.Helper()
	p.Run("strace", p.traced(calls, path, "signal=KILL", args...)...).Exits(-1)
}

const (
	renames = "?rename,?renameat,renameat2"
	// Where a worktree named "a" lies, below the common git dir.
	staging = "/worktrees/a/janitor-aside"
	trashed = "/janitor/trash/1/1-a"
)

func TestCommitWhileSetAsideSpares(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	// The sync of its parent lies between the look at the tree and the look at the entry.
	sweep := p.Start(p.Command("strace", p.traced("fsync", filepath.Dir(w.Dir), "signal=STOP", "reap", "worktrees")...))
	p.Eventually("it is set aside", func() bool { return p.Exists(p.CommonDir + staging + "/tree") })
	p.Git("--git-dir", p.CommonDir+"/worktrees/a", "update-ref", "refs/worktree/late", "HEAD")
	p.Eventually("the sweep has decided", func() bool {
		p.Run("kill", "-CONT", "--", "-"+sweep.PID())
		return !p.Exists(p.CommonDir + staging)
	})
	p.Stays(w.Path("README"))
}

func TestFileWrittenInTheTrashIsKept(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	// The blobs are read after the files are hashed, and before they are deleted.
	p.paused("--batch", func() { p.Write(p.CommonDir+trashed+"/janitor-aside/tree/README", "late\n") }, "reap", "worktrees").Exits(0)
	p.Janitor("undo").Exits(0)
	if got := w.Read("README"); got != "late\n" {
		t.Errorf("it came back as %q", got)
	}
}

func TestRecheck(t *testing.T) {
	p := newProject(t)
	tagged, dead := p.add("tagged", "--detach"), p.add("dead")
	tagged.Commit("a", "a")
	tagged.Git("tag", "v1")
	p.idle(month, tagged, dead)
	// Files are listed after the history is read.
	p.paused("ls-files", func() { p.Git("tag", "-d", "v1") }, "reap", "worktrees")
	p.Stays(tagged.Path("a"))
	p.Gone(dead.Dir)
}

func TestWhatCannotBeKeptFromGCStays(t *testing.T) {
	p := newProject(t, "--ref-format=reftable")
	w := p.old("a")
	for _, word := range []string{"--walk-reflogs", "--indexed-objects"} {
		p.during(word, "exit 1").Janitor("reap", "worktrees").Exits(3)
		p.Stays(w.Path("README"))
	}
	p.reap(0).Did(report.Reaped, w.Dir)
}

func TestKilled(t *testing.T) {
	points := []struct{ name, command, calls, path string }{
		{"before the rename", "reap", renames, staging + "/tree"},
		{"before the entry goes", "reap", renames, trashed},
		{"among the files", "reap", "unlinkat", trashed + "/janitor-aside/tree/src"},
		{"among the files", "undo", renames, trashed + "/janitor-aside/tree/src"},
		{"before the entry returns", "undo", renames, trashed},
		{"before the tree returns", "undo", renames, staging + "/tree"},
		{"before the lock goes", "undo", "?unlink,unlinkat", "/worktrees/a/locked"},
	}
	for _, point := range points {
		for _, then := range []string{"prune", "reap"} {
			t.Run(fmt.Sprint(point.command, " ", point.name, ", then ", then), func(t *testing.T) {
				p := newProject(t)
				commit := p.Commit("src/main.go", "package main\n")
				w := p.old("a")
				before := p.exactly(w)
				if point.command == "undo" {
					p.reap(0)
					p.killedAt(point.calls, p.CommonDir+point.path, "undo")
				} else {
					p.killedAt(point.calls, p.CommonDir+point.path, "reap", "worktrees")
				}
				if then == "prune" {
					p.Git("worktree", "prune")
					p.Git("prune", "--expire=now")
				} else if p.reap(0); point.command == "reap" {
					p.Gone(w.Dir, ".git/worktrees/a")
					p.tidy(w)
				}
				p.Janitor("undo").Exits(0)
				p.SameTree(before, p.exactly(w))
				p.whole(w, commit, "worktree-a")
			})
		}
	}
}

func TestWorkInAHalfRemovedWorktreeStays(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	p.killedAt(renames, p.CommonDir+trashed, "reap", "worktrees")
	p.Write(p.CommonDir+staging+"/tree/late", "written by a process that was inside")
	p.says(p.reap(0), w.Dir, report.Held, "cut short")
	p.Janitor("trash", "empty").Exits(0)
	p.Janitor("reap", "--force", w.Dir).Exits(0)
	p.Janitor("undo").Exits(0)
	p.Stays(w.Path("late"), w.Path("README"))
}

func TestRemnantOfVersion1(t *testing.T) {
	p := newProject(t)
	commit, w := p.Git("rev-parse", "HEAD"), p.old("a")
	aside := filepath.Dir(w.Dir) + "/.janitor-ca978112ca1bbdcafac231b3"
	p.Must(os.Rename(w.Dir, aside))
	p.Write(".git/janitor/worktrees/note.json", fmt.Sprintf(`{"version":1,"path":%q,"branch":"refs/heads/worktree-a","commit":%q,"last":%q}`,
		w.Dir, commit, time.Now().Add(-time.Hour).Format(time.RFC3339)))
	late := p.Write(aside+"/late", "written by a process that was inside")
	p.says(p.reap(0), w.Dir, report.Held, "new files")
	p.Must(os.Remove(late))
	p.reap(0).Did(report.Reaped, w.Dir)
	p.Gone(aside)
	p.Janitor("undo").Exits(0)
	p.whole(w, commit, "worktree-a")
}
