package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/report"
)

func TestUndoOfOneRefLeavesTheRestInTheTrash(t *testing.T) {
	r := newRepo(t)
	a, b := r.ShellRun("1-First0", old), r.ShellRun("2-Second", old)
	r.Janitor("reap").Exits(0)
	r.Janitor("undo", a.HeadRef).Exits(0).Prints(a.HeadRef, a.Marker, "Restored 2 items")
	r.Gone(a.Diff)
	r.Reaped(b)
	gc(r)
	r.Janitor("undo", "1", a.HeadRef).Exits(1).Says("not in the trash of sweep 1")
	r.Janitor("undo", "1").Exits(0)
	r.Whole(a, b)
	r.Janitor("trash", "list").Exits(0).Prints("empty")
}

func TestUndoTakesEachTargetFromItsLatestSweep(t *testing.T) {
	r := newRepo(t)
	a, b := r.ShellRun("1-First0", old), r.ShellRun("2-Second", old)
	r.Janitor("reap").Exits(0)
	r.Age(old, r.Write(a.Diff, "a later diff"))
	id := r.Report(0, "reap").Of(a.Diff).ID

	r.Janitor("undo", b.Marker, "refs/cr/pr9-Absent").Exits(1).Says("refs/cr/pr9-Absent is not in the trash")
	r.Reaped(b)
	r.Janitor("undo", b.Marker, id).Exits(0)
	r.Whole(b)
	if r.Read(a.Diff) != "a later diff" || r.Exists(a.Marker) {
		t.Error("the diff is not that of the latest sweep alone")
	}
	r.Janitor("undo", "nonsense").Exits(2)
}

func TestReapTakesOnlyItsTargets(t *testing.T) {
	r := newRepo(t)
	a, b, c, live := r.ShellRun("1-First0", old), r.ShellRun("2-Second", old), r.ShellRun("3-Third0", old), r.ShellRun("4-Live00", young)
	r.Janitor("reap", a.Key, "refs/cr/pr9-Absent").Exits(1).Says("knows nothing")
	r.Janitor("reap", "worktree").Exits(2).Says("Did you mean worktrees?")
	r.Janitor("reap", "--dry-run", a.Key).Exits(0)
	r.Whole(a)

	r.Janitor("reap", a.Key, b.Marker).Exits(0)
	r.Reaped(a, b)
	r.Whole(c)
	if !r.Report(0, "audit").LastGoodSweep.IsZero() {
		t.Error("a sweep of some items counts as the last good sweep")
	}
	result := r.Janitor("reap", r.Report(0, "audit").Of(c.HeadRef).ID, live.Diff).Exits(1).Says(live.Diff + " stays: its last heartbeat was 4h ago")
	if refs := r.Refs("refs/cr"); refs[c.HeadRef] != "" || refs[c.BaseRef] == "" {
		t.Errorf("refs are %v after %s", refs, result)
	}
	r.Stays(c.Marker, c.Diff)
	r.Whole(live)
}

func TestForceTakesOnlyWhatTheClockOrANameProtects(t *testing.T) {
	p := newProject(t)
	recent, kept := p.ShellRun("1-Recent", young), p.ShellRun("2-Kept00", young)
	owned := begin(p.Sandbox, "--owner-pid", p.Sleeper().PID())
	p.Janitor("keep", kept.Key).Exits(0)
	garbled := p.ShellRun("4-Garble", old)
	p.Write(garbled.Marker, "?")
	p.Git("update-ref", "refs/cr/by-hand", "HEAD")
	stray, open, link := p.Write(p.Tmp+"/cross-review-pr1.txt", "x"), p.Write(p.Tmp+"/cross-review-pr2.txt", "x"), p.Tmp+"/cross-review-pr3.txt"
	p.Must(os.Symlink(stray, link))
	reader := p.Command("sleep", "3600")
	file, err := os.Open(open)
	p.Must(err)
	defer file.Close()
	reader.Stdin = file
	p.Start(reader)

	p.Janitor("reap", "--force").Exits(2).Says("needs a TARGET")
	p.Janitor("reap", "--force", "refs").Exits(2)
	p.Janitor("reap", "--force", "--no-trash", recent.Key).Exits(2).Says("--no-trash")
	p.Janitor("reap", recent.Key, stray, "refs/cr/by-hand").Exits(1)
	p.Whole(recent)

	agedWorktree(p.Repo, "../linked", 0)
	for _, target := range []string{kept.Key, owned.Key, open, link, p.Dir} {
		p.Janitor("reap", "--force", target).Exits(1).Says("stays")
	}
	p.Janitor("reap", "--force", garbled.Key).Exits(3)
	p.Whole(kept, owned, garbled)
	p.Stays(open, link)

	p.Report(0, "reap", "--force", recent.Key, stray, "refs/cr/by-hand").Did(report.Reaped, stray, "refs/cr/by-hand")
	p.Reaped(recent)
	p.Janitor("undo").Exits(0)
	p.Whole(recent)
	p.Stays(stray)
	p.Git("rev-parse", "--verify", "refs/cr/by-hand")
}

func TestForceEndsOnlyAnIdleSession(t *testing.T) {
	r := newRepo(t)
	server := tmuxtest.Start(r.Sandbox, "default")
	idle, other, busy := server.New("mine", tmuxtest.Shell), server.New("other", tmuxtest.Shell), server.Busy("busy")
	r.Janitor("reap", "default:mine").Exits(1)
	r.Janitor("reap", "--force", "default:busy").Exits(1)
	server.Quiet()
	r.Janitor("reap", "--force", "default:mine").Exits(0)
	tmuxtest.Gone(idle)
	tmuxtest.Stay(other, busy)
}

func TestAPathFindsItsRepository(t *testing.T) {
	r := newRepo(t)
	home := r.In(r.Home)
	inside, outside := agedWorktree(r, ".claude/worktrees/a", 2*week), agedWorktree(r, r.Home+"/.codex/worktrees/ab12/repo", 2*week)
	recent, run := agedWorktree(r, ".claude/worktrees/b", 3*time.Hour), r.ShellRun("7-Ab12Cd", old)

	home.Janitor("explain", inside).Exits(0).Prints("dead")
	home.Janitor("reap", recent).Exits(1).Says("stays: changed 3h ago")
	home.Janitor("reap", "refs", inside, ".codex/worktrees/ab12/repo/").Exits(0).Prints("undo 1")
	r.Gone(inside, outside)
	r.Whole(run)
	home.Janitor("undo", ".codex/worktrees/ab12/repo").Exits(0)
	r.Stays(outside + "/README")
	r.Gone(inside)
	home.Repo("unrelated").Janitor("undo").Exits(0)
	r.Stays(inside + "/README")

	r.Janitor("reap", "worktrees", "--idle", "2h").Exits(0)
	r.Gone(recent)
	home.Janitor("undo", recent).Exits(0)
	r.Stays(recent + "/README")

	r.Must(os.RemoveAll(outside))
	home.Janitor("explain", outside).Exits(0).Prints("its directory is missing")
}

func TestTargetsAreCompleted(t *testing.T) {
	r := newRepo(t)
	run, tree := r.ShellRun("7-Ab12Cd", old), agedWorktree(r, ".claude/worktrees/a", 2*week)
	r.Janitor("__complete", "reap", "").Exits(0).Prints("worktrees\n", run.Key, run.HeadRef, tree)
	r.Janitor("__complete", "explain", ".cl").Exits(0).Prints(".claude/worktrees/a\t")
	r.Janitor("reap").Exits(0)
	if out := r.Janitor("__complete", "undo", "refs/cr/p").Exits(0).Prints(run.HeadRef).Stdout; strings.Contains(out, run.BaseRef) {
		t.Errorf("offered %s", out)
	}
}

func TestUndoSaysWhatTheTrashOrTheJournalHasLost(t *testing.T) {
	for name, lose := range map[string]func(text, diff string) (string, string){
		"a file": func(text, diff string) (string, string) { return text, diff },
		"a byte": func(text, _ string) (string, string) {
			return strings.Replace(text, "cross-review", "cross-reviw", 1), ""
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			run := r.ShellRun("7-Ab12Cd", old)
			r.Janitor("reap").Exits(0)
			journal := r.CommonDir + "/janitor/journal/1.jsonl"
			diffs, err := filepath.Glob(r.CommonDir + "/janitor/trash/1/*-cross-review-pr7.Ab12Cd")
			r.Must(err)
			text, file := lose(r.Read(journal), diffs[0])
			if r.Write(journal, text); file != "" {
				r.Must(os.Remove(file))
			}
			r.Janitor("undo").Exits(3)
			r.Stays(journal, run.Marker)
		})
	}
}
