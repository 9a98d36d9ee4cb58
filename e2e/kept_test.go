package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// agedWorktree adds a clean worktree whose last change is that long ago.
func agedWorktree(r *testenv.Repo, dir string, age time.Duration) string {
	r.T.Helper()
	dir = r.Path(dir)
	r.Git("worktree", "add", "--quiet", "--detach", dir)
	entry := r.In(dir).Git("rev-parse", "--absolute-git-dir")
	r.Run("find", dir, entry, "-exec", "touch", "-h", "-t", time.Now().Add(-age).Format("200601021504"), "{}", "+").Exits(0)
	return dir
}

func TestRunEndHonoursTheSettingKeep(t *testing.T) {
	r := newRepo(t)
	r.Config(`keep = ["7-*"]`)
	kept, other := r.ShellRun("7-Kept00", young), r.ShellRun("8-Other0", young)
	keptTree, otherTree := agedWorktree(r, "../kept", 2*week), agedWorktree(r, "../other", 2*week)
	r.Janitor("run", "adopt", kept.Key, "worktrees", keptTree).Exits(0)
	r.Janitor("run", "adopt", other.Key, "worktrees", otherTree).Exits(0)

	r.Janitor("run", "end", kept.Key).Exits(0).Says("7-Kept00 is kept", "the setting keep")
	r.Janitor("run", "end", other.Key).Exits(0)
	r.Whole(kept)
	r.Reaped(other)

	r.Age(old, kept.Marker)
	r.Report(0, "reap", "worktrees", "--idle", "1ns").Judges(report.Held, keptTree).Did(report.Reaped, otherTree)
	r.Stays(keptTree)
}

func TestRunEndStopsAtHoldsThatCannotBeRead(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("7-Ab12Cd", young)
	holds := r.Write(r.Home+"/.local/state/janitor/holds.json", `{"version":99}`)
	r.Janitor("run", "end", run.Key).Exits(3).Says("newer janitor")
	r.Whole(run)
	r.Must(os.Remove(holds))
	r.Janitor("run", "end", run.Key).Exits(0)
	r.Reaped(run)
}

func TestAFailedBeginIsTakenBackWhateverIsKept(t *testing.T) {
	p := newProject(t)
	p.Config(`keep = ["*"]`)
	p.Janitor("run", "begin", "--pr", "7", "--head", "0000000").Exits(1)
	noRuns(p.Repo)
}

func TestARunThatIsKeptFromOutsideStaysWhole(t *testing.T) {
	r := newRepo(t)
	kept, other := r.ShellRun("7-Kept00", old), r.ShellRun("8-Other0", old)
	r.Janitor("audit").Exits(0)
	r.In(r.Home).Janitor("keep", kept.Key).Exits(0)
	r.Janitor("reap").Exits(0)
	r.Whole(kept)
	r.Reaped(other)
}

func TestTrashEmptyLeavesWorkUnlessItIsNamed(t *testing.T) {
	r := newRepo(t)
	r.Commit(".egg-state/contracts/1.json", `{"current_phase":"implement","phases":[{"id":"p","status":"in_progress","tasks":[{"id":"t","files_affected":["src/"]}]}]}`)
	r.Write("src/in.txt", "in scope")
	work := r.Write("elsewhere/out.txt", "the only copy")
	r.Janitor("scope", "commit", "-m", "save").Exits(0).Prints("undo 1")
	r.ShellRun("7-Ab12Cd", old)
	r.Janitor("reap").Exits(0).Prints("undo 2")

	r.Janitor("trash", "empty").Exits(0).Prints("Emptied 1 sweep", "Sweep 1 stays", "janitor trash empty 1")
	r.Janitor("undo", "2").Exits(1)
	r.Janitor("undo", "1").Exits(0)
	if r.Read(work) != "the only copy" {
		t.Error("the work has changed")
	}
	r.Janitor("scope", "commit", "-m", "save").Exits(0).Prints("undo 3")
	r.Janitor("trash", "empty", "3").Exits(0).Prints("Emptied 1 sweep")
	r.Janitor("trash", "list").Exits(0).Prints("empty")
}

func TestOneRepositoryCannotStopTheCleaningOfAll(t *testing.T) {
	for name, settings := range map[string]string{"keep": `keep = ["*"]`, "off": "tmux.reap = false\nworktrees.reap = false\nruns.ttl = '30d'"} {
		t.Run(name, func(t *testing.T) {
			careful := newRepo(t)
			plain := careful.In(careful.Root).Repo("plain")
			careful.Config("tmux.reap = true\nworktrees.reap = true")
			careful.Write(".janitor.toml", settings)
			own, other := careful.ShellRun("1-Own000", old), plain.ShellRun("2-Other0", old)
			ownTree, otherTree := agedWorktree(careful, ".claude/worktrees/a", 2*week), agedWorktree(plain, ".claude/worktrees/a", 2*week)
			orphan := careful.Write(careful.Tmp+"/cross-review-pr3.Orphan", "x")
			careful.Age(old, orphan)
			careful.Janitor("log").Exits(0)
			plain.Janitor("log").Exits(0)

			linked := agedWorktree(careful, "../linked", 0)
			server := tmuxtest.Start(careful.In(careful.Root), "default")
			inside, beside, outside := server.New("wm-in", tmuxtest.Shell, "-c", careful.Dir), server.New("wm-linked", tmuxtest.Shell, "-c", linked), server.New("wm-out", tmuxtest.Shell, "-c", plain.Path(".git"))
			home := careful.In(careful.Home).With("JANITOR_TMUX_IDLE=1ns")
			server.Quiet()
			home.Janitor("reap", "--all-repos").Exits(0)
			tmuxtest.Gone(outside)
			tmuxtest.Stay(inside, beside)
			careful.Whole(own)
			plain.Reaped(other)
			careful.Stays(ownTree)
			careful.Gone(orphan, otherTree)
		})
	}
}

func TestABusyStoreKeepsNoOtherLocked(t *testing.T) {
	first := newRepo(t)
	busy, last := first.In(first.Root).Repo("repo2"), first.In(first.Root).Repo("repo3")
	var dead, live []testenv.Run
	for i, r := range []*testenv.Repo{first, busy, last} {
		digit := string(rune('1' + i))
		dead, live = append(dead, r.ShellRun(digit+"-Dead00", old)), append(live, r.ShellRun(digit+"-Live00", young))
		r.Janitor("run", "touch", live[i].Key).Exits(0)
	}
	lock, err := os.Open(busy.CommonDir + "/janitor/lock")
	busy.Must(err)
	defer lock.Close()
	busy.Must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	sweep := first.Start(first.In(first.Home).Command("janitor", "reap", "--all-repos"))
	for _, r := range []*testenv.Repo{first, last} {
		r.Eventually("its dead run is reaped, and its lock is free", func() bool {
			probe, err := os.Open(r.CommonDir + "/janitor/lock")
			r.Must(err)
			defer probe.Close()
			return !strings.Contains(r.Run("ls", r.CommonDir+"/cr-runs").Stdout, "Dead") && syscall.Flock(int(probe.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
		})
	}
	first.Janitor("run", "touch", live[0].Key).Exits(0)
	if busy.Whole(dead[1]); sweep.Ended() {
		t.Fatalf("the sweep did not wait for the busy store: %s", sweep.Wait())
	}
	busy.Must(syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
	sweep.Wait().Exits(0)
	busy.Reaped(dead[1])
}
