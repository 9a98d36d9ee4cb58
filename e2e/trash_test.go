package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// heavyRun is a dead run whose diff has that many bytes.
func heavyRun(r *testenv.Repo, key string, bytes int) testenv.Run {
	run := r.ShellRun(key, old)
	r.Write(run.Diff, strings.Repeat("x", bytes))
	r.Age(old, run.Diff)
	return run
}

func TestASweepSaysWhatItFreed(t *testing.T) {
	r := newRepo(t)
	heavyRun(r, "1-First0", 2048)
	r.Janitor("reap").Exits(0).Prints("Freed no space. The trash has 2.0 KiB for 7d. Free that now: janitor trash empty 1")
	r.Janitor("trash", "empty", "1").Exits(0).Prints("(2.0 KiB)")

	heavyRun(r, "2-Second", 4096)
	if e := r.Report(0, "reap", "--no-trash").Effect; e == nil || e.Disk != 4096 || e.Trash != 0 || !e.Expires.IsZero() {
		t.Errorf("the effect is %+v", e)
	}
	if e := r.Report(0, "reap").Effect; e != nil {
		t.Errorf("a sweep of nothing has the effect %+v", e)
	}
}

func TestTheBudgetDropsTheOldestButNeverTheYoungOrWork(t *testing.T) {
	r := newRepo(t)
	other := r.In(r.Root).Repo("other")
	r.Commit(".egg-state/contracts/1.json", `{"current_phase":"implement","phases":[{"id":"p","status":"in_progress","tasks":[{"id":"t","files_affected":["src/"]}]}]}`)
	r.Write("work.txt", strings.Repeat("w", 1000))
	r.Janitor("scope", "commit", "-m", "save").Exits(0).Prints("undo 1")
	for i, in := range []*testenv.Repo{other, r, other} {
		heavyRun(in, string(rune('2'+i))+"-Heavy0", 1000)
		in.Janitor("reap").Exits(0)
	}
	backdate(r.Sandbox, 25*time.Hour, r.CommonDir+"/janitor", other.CommonDir+"/janitor")
	heavyRun(r, "5-Young0", 1000)
	left := func(budget string, want ...string) {
		t.Helper()
		r.With("JANITOR_TRASH_MAX_SIZE=" + budget).Janitor("reap").Exits(0)
		out := r.Janitor("trash", "list", "--all-repos").Exits(0).Prints(append(want, "work.txt", "refs/cr/pr2-Heavy0")...).Stdout
		if strings.Count(out, "  diffs ") != len(want) {
			t.Errorf("within %s the trash has %s", budget, out)
		}
	}
	left("5KB", "pr2.Heavy0", "pr3.Heavy0", "pr4.Heavy0", "pr5.Young0")
	left("3500B", "pr4.Heavy0", "pr5.Young0")
	left("1B", "pr5.Young0")
	other.Janitor("undo", "2").Exits(0).Prints("left the trash early", "Restored 3 items")
}

func TestOverTheBudgetASweepSaysItsTrueExpiryAndGivesWayItemByItem(t *testing.T) {
	s := newShop(t)
	big, small := s.scratch(1), s.scratch(2)
	s.Write(big+"/big", strings.Repeat("x", 2<<20))
	s.Git("branch", "claude/done")
	s.idle(big, small)
	s.Config("trash.max_size = '1MB'")
	s.Janitor("clean", "--yes").Exits(0).Prints(" for 24h. ")
	s.Janitor("log").Exits(0).Prints("restorable for 2")

	backdate(s.Sandbox, 25*time.Hour, s.CommonDir+"/janitor", s.Home+"/.local/state/janitor")
	s.Janitor("reap").Exits(0).Says("dropped 1 item of sweep 1")
	s.Janitor("log").Exits(0).Prints("restorable for 5d")
	s.Janitor("undo", big).Exits(1)
	s.Janitor("undo").Exits(0).Prints("Restored 2 items")
	s.Stays(small + "/scratchpad/try.py")
	s.Gone(big)
	s.Git("rev-parse", "--verify", "claude/done")
}

func TestTheOwnerCanEmptyTheTrashAndNoSweepBlocksAnother(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	u := newUser(s, 23001)
	state := u.Getenv("HOME") + "/.local/state/janitor"
	for i, when := range []time.Duration{-400 * 24 * time.Hour, 0, 0} {
		dir := fmt.Sprint(s.Tmp, "/gemini-shell-Ab12C", i)
		s.Age(month, s.Write(dir+"/cache/module/file", ""), dir+"/cache/module", dir+"/cache", dir)
		s.Must(os.Chmod(dir+"/cache/module", 0o555))
		u.own(dir)
		u.run("reap", "state").Exits(0).Prints("1 reaped")
		backdate(s, when, state)
	}
	u.own(state)
	u.run("trash", "empty", "3").Exits(0)
	backdate(s, 8*24*time.Hour, state)
	u.own(state)
	u.run("reap").Exits(0)
	s.Gone(state+"/trash/2", state+"/trash/3")
	s.Stays(state + "/trash/1")
}

func TestAMirrorGetsNothingOfTheTrash(t *testing.T) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) {
		s := shop{r}
		w := s.worktree("w")
		in := s.OpenRepo(w)
		secret := in.Commit("secret", "hunter2")
		in.Git("reset", "--quiet", "--hard", "HEAD^")
		s.idle(w)
		s.Report(0, "reap", "worktrees").Did(report.Reaped, w)
		sent := func(name string) bool {
			s.Git("init", "--quiet", "--bare", "--object-format="+s.Git("rev-parse", "--show-object-format"), s.Root+name)
			s.Git("push", "--quiet", "--mirror", s.Root+name)
			return s.Run("git", "-C", s.Root+name, "cat-file", "-e", secret).Status == 0
		}
		if sent("/now") {
			t.Error("the commit that was dropped has been pushed")
		}

		// The next sweep renames a ref of format 1.
		for name, oid := range s.Refs(kind.TrashRefs + "*") {
			s.Git("update-ref", strings.Replace(name, kind.TrashRefs, "refs/janitor/trash/", 1), oid)
			s.Git("update-ref", "-d", name)
		}
		before := sent("/before")
		s.Janitor("reap").Exits(0)
		if after := sent("/after"); !before || after {
			t.Errorf("under the former name it is sent: %t; after a sweep: %t", before, after)
		}
		gc(r)
		s.Janitor("undo").Exits(0)
		in.Git("cat-file", "-e", secret)
	})
}

func TestASweepThatIsHalfDeletedIsNotUndone(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("7-Ab12Cd", old)
	r.Janitor("reap").Exits(0)
	lock := r.Write(r.CommonDir+"/refs/janitor-trash-1-ref.lock", "")
	r.Janitor("trash", "empty").Exits(3)
	r.Janitor("undo").Exits(3).Says("janitor trash empty 1")
	r.Reaped(run)
	r.Run("rm", lock).Exits(0)
	r.Janitor("trash", "empty", "1").Exits(0)
}
