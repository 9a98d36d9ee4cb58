package worktrees_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestWhatNoLongerHolds(t *testing.T) {
	p := newProject(t)
	p.Commit(".gitignore", ".claude/\n.loom*\n.env\ndist/\nlocal/\n*.log\n")
	p.Commit("package.json", "{}")
	p.Config("[worktrees]\ndisposable = [\"*.log\", \"/scratch/\"]\n")
	p.Write(".env", "KEY=1")
	p.Write("local/a", "same")
	loom := p.addAt(".loom/worktrees/issue-7", "--detach")
	for file, content := range map[string]string{".env": "KEY=1", "local/a": "same", "dist/app.js": "x", ".loom-managed": "", "src/run.log": "x", "scratch/a": "x"} {
		loom.Write(file, content)
	}
	differs, more, marker := p.add("differs"), p.add("more"), p.add("marker")
	differs.Write(".env", "KEY=2")
	more.Write("local/a", "same")
	more.Write("local/b", "only here")
	marker.Write(".loom-managed", "")
	p.idle(month, loom, differs, more, marker)

	p.reap(0).Did(report.Reaped, loom.Dir).Judges(report.Held, differs.Dir, more.Dir, marker.Dir)
	p.Janitor("undo").Exits(0)
	p.Stays(loom.Path(".env"), loom.Path("src/run.log"), loom.Path(".loom-managed"), loom.Path("dist/app.js"))
}

func TestForceTakesWorkAndKeepsIt(t *testing.T) {
	for _, format := range []string{"--object-format=sha1", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			p := newProject(t, format)
			p.Config("[trash]\nttl = \"1ms\"\n")
			w := p.addAt(p.Root+"/mine", "--detach")
			w.Commit("lone", "on no branch")
			w.Git("update-ref", "refs/worktree/saved", w.Dangling("saved"))
			w.Git("merge", "--no-commit", "-s", "ours", "--allow-unrelated-histories", w.Dangling("other"))
			w.Git("add", w.Write("new", "only in the index"))
			w.Write("new", "only in the file")
			w.Write(".env", "KEY=2")
			w.Repo("nested")
			before := p.exactly(w)
			p.Janitor("reap", w.Dir).Exits(1)
			p.Report(0, "reap", "--force", w.Dir).Did(report.Reaped, w.Dir)
			p.Gone(w.Dir)

			p.Janitor("reap").Exits(0)
			p.Janitor("trash", "empty")
			p.Git("gc", "--quiet", "--prune=now")
			p.Janitor("undo").Exits(0)
			p.SameTree(before, p.exactly(w))
			w.Git("cat-file", "-e", "MERGE_HEAD:file")
			w.Git("cat-file", "-e", "refs/worktree/saved:file")
			w.Git("cat-file", "-e", ":new")
		})
	}
}

func TestWhatForceDoesNotTake(t *testing.T) {
	p := newProject(t)
	locked, used, kept, outer, fresh := p.add("locked"), p.add("used"), p.add("kept"), p.add("outer"), p.add("fresh")
	p.Git("worktree", "lock", locked.Dir)
	used.Sleeper()
	p.Janitor("keep", kept.Dir).Exits(0)
	p.addAt(outer.Dir+"/.claude/worktrees/inner", "--detach")
	for _, dir := range []string{locked.Dir, used.Dir, kept.Dir, outer.Dir, p.Dir} {
		p.Janitor("reap", "--force", dir).Exits(1)
		p.Stays(dir + "/README")
	}
	p.Report(0, "reap", "worktrees", "--idle", "1ms").Did(report.Reaped, fresh.Dir)
}

func TestCommitsLeftBehind(t *testing.T) {
	for _, format := range []string{"--object-format=sha1", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			p := newProject(t, format)
			p.Git("checkout", "-q", "--detach")
			var all []*testenv.Repo
			add := func(name string) *testenv.Repo {
				w := p.add(name, "--detach")
				w.Commit(name, "work")
				all = append(all, w)
				return w
			}
			left, amended, branched, squashed := add("left"), add("amended"), add("branched"), add("squashed")
			amended.Git("commit", "-q", "--amend", "-m", "better")
			amended.Git("branch", "amended")
			branched.Git("branch", "branched")
			p.Git("checkout", "-q", "main")
			p.Git("merge", "-q", "--squash", squashed.Git("rev-parse", "HEAD"))
			p.Git("commit", "-qm", "squash")
			visitor := p.add("visitor", "--detach", p.Dangling("someone else's"))
			for _, w := range append(all, visitor) {
				w.Git("checkout", "-q", "--detach", "main")
			}
			p.idle(month, append(all, visitor)...)
			p.says(p.reap(0).Did(report.Reaped, amended.Dir, branched.Dir, squashed.Dir, visitor.Dir), left.Dir, report.Held, "left 1 commit behind")
		})
	}
}

func TestCherryPickInAReftable(t *testing.T) {
	p := newProject(t, "--ref-format=reftable")
	w, dead := p.add("picking"), p.add("dead")
	w.Run("git", "cherry-pick", "HEAD").Exits(1) // It stops, because the pick is empty.
	p.idle(month, w, dead)
	p.says(p.reap(0).Did(report.Reaped, dead.Dir), w.Dir, report.Held, "cherry-pick")
}

func TestMovedAndForgotten(t *testing.T) {
	p := newProject(t)
	moved, forgotten, deleted := p.old("moved"), p.old("forgotten"), p.old("deleted")
	other := project{p.Sandbox.Repo(p.Root + "/other")}
	orphan := other.addAt(p.Home+"/.codex/worktrees/0a1f/other", "--detach")
	there := &testenv.Repo{Sandbox: p.In(p.Root + "/renamed")}
	p.Must(os.Rename(moved.Dir, there.Dir))
	there.Write("README", "edited")
	for _, dir := range []string{p.Path(".git/worktrees/forgotten"), other.Dir, deleted.Dir} {
		p.Must(os.RemoveAll(dir))
	}
	r := p.reap(0).Did(report.Reaped, deleted.Dir)
	p.says(r, forgotten.Dir, report.Held, "forgotten")
	p.says(r, orphan.Dir, report.Held, "is gone")
	for _, dir := range []string{there.Dir, forgotten.Dir, orphan.Dir} {
		if f := r.Of(dir); f.Size == 0 || f.Owner == "" || !strings.Contains(f.Fix, "worktree repair "+dir) {
			t.Errorf("got %+v", f)
		}
	}
	there.Git("commit", "-qam", "git still works")

	before := p.Snapshot(orphan.Dir)
	p.Report(0, "reap", "--force", orphan.Dir).Did(report.Reaped, orphan.Dir)
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.Snapshot(orphan.Dir))
}

func TestOtherWaysToUseIt(t *testing.T) {
	p := newProject(t)
	p.Script("serve", "sleep 3600")
	p.Git("add", "serve")
	p.Git("commit", "-qm", "script")
	script, unit, agent, open, dead := p.old("script"), p.old("unit"), p.old("agent"), p.old("open"), p.old("dead")
	p.Start(p.Command(script.Path("serve")))
	p.Write(p.Home+"/.config/systemd/user/app.service", "[Service]\nExecStart="+unit.Path("serve")+"\n")
	p.Write(p.Home+"/Library/LaunchAgents/app.plist", "<plist><dict><key>Program</key><string>"+agent.Path("serve")+"</string></dict></plist>")
	staying := []string{script.Dir, unit.Dir, agent.Dir}
	if p.Command("unshare", "--mount", "true").Run() == nil {
		p.Write(p.Root+"/there/x", "")
		inside := p.Start(p.Command("unshare", "--mount", "sh", "-c", `mount --bind "$1" "$2" && exec <"$2/README" && echo in && exec sleep 3600`, "sh", open.Dir, p.Root+"/there"))
		p.Eventually("the file is open", func() bool { return inside.Stdout.String() != "" })
		staying = append(staying, open.Dir)
	}
	p.reap(0).Did(report.Reaped, dead.Dir)
	p.Stays(staying...)
}

func TestOwners(t *testing.T) {
	p := newProject(t)
	alive, gone := p.Sleeper(), p.Sleeper()
	gone.KillGroup()
	gone.Wait()
	lock := func(name, reason string) *testenv.Repo {
		w := p.add(name)
		p.Git("worktree", "lock", "--reason", reason, w.Dir)
		return w
	}
	ofDead, ofLive := lock("dead", "claude session dead (pid "+gone.PID()+")"), lock("live", "claude session live (pid "+alive.PID()+")")
	ofPerson := lock("person", "claude is slow here")
	thread := func(name, id string) *testenv.Repo {
		w := p.addAt(p.Home+"/.codex/worktrees/0a1f/"+name, "--detach")
		p.Write(".git/worktrees/"+name+"/codex-thread.json", fmt.Sprintf(`{"version":1,"ownerThreadId":%q}`, id))
		return w
	}
	const id = "0198a7c2-0000-7000-8000-00000000000"
	loaded, unloaded := thread("loaded", id+"1"), thread("unloaded", id+"2")
	held, err := os.Open(p.Write(p.Home+"/.codex/thread-writer-locks/"+id+"1.lock", ""))
	p.Must(err)
	defer held.Close()
	p.Must(syscall.Flock(int(held.Fd()), syscall.LOCK_EX))
	p.audit(0).Judges(report.Live, ofDead.Dir)

	p.idle(8*24*time.Hour, ofDead, ofLive, ofPerson, loaded, unloaded)
	p.audit(0).Judges(report.Live, ofLive.Dir, loaded.Dir).Judges(report.Held, ofPerson.Dir)
	p.reap(0).Did(report.Reaped, ofDead.Dir, unloaded.Dir)
	p.Stays(ofLive.Dir, ofPerson.Dir, loaded.Dir)
}

func TestAReviewsScratchGoesWithItsParent(t *testing.T) {
	p := newProject(t)
	fork := p.Dangling("the head of a fork's pull request")
	w, worked := p.addAt(p.Tmp+"/cr-rabbit.Ab12Cd/head", "--detach", fork), p.addAt(p.Tmp+"/cr-rabbit.Worked/head", "--detach", fork)
	worked.Commit("fix", "made here")
	parent := &testenv.Repo{Sandbox: w.In("..")}
	parent.Write("review.log", "x")
	p.idle(3*time.Hour, parent, &testenv.Repo{Sandbox: worked.In("..")})
	before := p.Snapshot(parent.Dir)
	p.reap(0).Did(report.Reaped, w.Dir).Judges(report.Held, worked.Dir)
	p.Gone(parent.Dir)
	p.Git("gc", "--quiet", "--prune=now")
	p.Janitor("undo").Exits(0)
	p.SameTree(before, p.Snapshot(parent.Dir))
	p.whole(w, fork, "HEAD")
}
