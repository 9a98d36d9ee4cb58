package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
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
		if out := r.Janitor("trash", "list", "--all-repos").Exits(0).Prints(want...).Stdout; strings.Count(out, "Sweep ") != len(want) {
			t.Errorf("within %s the trash has %s", budget, out)
		}
	}
	left("5KB", "Sweep 1,", "Sweep 2,", "Sweep 3,", "Sweep 4,", "Sweep 5,")
	left("3500B", "Sweep 1,", "Sweep 4,", "Sweep 5,")
	left("1B", "Sweep 1,", "Sweep 5,")
	other.Janitor("undo", "2").Exits(1).Says("trash.max_size")
}

func TestASweepThatIsHalfDeletedIsNotUndone(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("7-Ab12Cd", old)
	r.Janitor("reap").Exits(0)
	lock := r.Write(r.CommonDir+"/refs/janitor/trash/1-ref.lock", "")
	r.Janitor("trash", "empty").Exits(3)
	r.Janitor("undo").Exits(3).Says("janitor trash empty 1")
	r.Reaped(run)
	r.Run("rm", lock).Exits(0)
	r.Janitor("trash", "empty", "1").Exits(0)
}
