package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestASessionItsWorktreeAndItsBranchGoInOneSweep(t *testing.T) {
	s := newShop(t)
	w, busy := s.worktree("w"), s.worktree("busy")
	// The server works where it was started, and ends with its last session.
	server := tmuxtest.Start(s.In(w), "agents")
	server.Shells("wm-%d", 1)
	server.Do("set", "-s", "exit-empty", "on")
	other := tmuxtest.Start(s.In(busy), "people")
	mine := other.Busy("mine")
	server.Quiet()
	s.idle(w, busy)
	s.Config("tmux.idle = '1s'")

	s.Report(0, "clean", "--yes").Judges(report.Held, "agents:wm-0")
	s.Stays(w)
	s.clean(0).Did(report.Reaped, "agents:wm-0", w, "refs/heads/worktree-w")
	s.Gone(w)
	s.Stays(busy)
	tmuxtest.Stay(mine)
}

func (s shop) bytesIn(dirs ...string) (sum int64) {
	for _, dir := range dirs {
		kib, err := strconv.ParseInt(strings.Fields(s.Run("du", "-sk", dir).Exits(0).Stdout)[0], 10, 64)
		s.Must(err)
		sum += kib << 10
	}
	return sum
}

func TestEachByteCountsOnceEverywhere(t *testing.T) {
	s := newShop(t)
	dead, held, live, scratch := s.worktree("dead"), s.worktree("held"), s.worktree("live"), s.scratch(1)
	for _, w := range []string{dead, held, live} {
		s.install(w, 1<<20)
	}
	s.Write(held+"/work", "unsaved")
	s.Write(scratch+"/tasks/b1.output", strings.Repeat("x", 1<<20))
	s.idle(dead, held, scratch)
	want := s.bytesIn(dead, held, live, scratch)

	var totals, byAgent, metrics int64
	r := s.Report(0, "status")
	for _, total := range r.Totals {
		totals += total.Bytes
	}
	for _, sum := range r.ByAgent {
		byAgent += sum.Disk
	}
	for line := range strings.Lines(s.Janitor("status", "--format", "prometheus").Exits(0).Stdout) {
		if strings.HasPrefix(line, "janitor_item_bytes{") {
			bytes, err := strconv.ParseInt(strings.Fields(line)[1], 10, 64)
			s.Must(err)
			metrics += bytes
		}
	}
	if totals != want || byAgent != want || metrics != want {
		t.Errorf("du has %d bytes, totals %d, by_agent %d and the metrics %d", want, totals, byAgent, metrics)
	}
}

func TestHardLinksIntoAStoreAreNotPromised(t *testing.T) {
	s := newShop(t)
	w := s.worktree("w")
	build := s.install(w, 1<<20)
	s.Must(os.Link(build+"/left-pad/index.js", build+"/left-pad/twin.js"))
	for i := range 16 {
		s.Must(os.Link(s.Write(fmt.Sprint(s.Home, "/store/", i), strings.Repeat("x", 1<<20)), fmt.Sprint(build, "/left-pad/", i)))
	}
	log := s.Home + "/.claude/debug/" + claudeSession + ".txt"
	s.Must(os.MkdirAll(filepath.Dir(log), 0o755))
	s.Must(os.Link(s.Home+"/store/0", log))
	s.idle(w)
	promised := s.Report(0, "status").ByAgent[0].DeadDisk
	if e := s.clean(0).Did(report.Reaped, w, log).Effect; promised < 1<<20 || promised >= 2<<20 || e.Disk+e.Trash >= 2<<20 {
		t.Errorf("%d bytes were promised, and the effect is %+v", promised, e)
	}
}

func TestEachProcessThatWasEndedIsNamed(t *testing.T) {
	onMachine(t, func(m machine) {
		s := shopIn(m.Sandbox)
		w := s.worktree("w")
		s.idle(w)
		var targets []string
		for range 12 {
			targets = append(targets, m.orphan("claude", claudeServer+"sleep 3600"+overSocket).target()+" ")
		}
		out := s.Janitor("clean", "--yes", "--kill").Exits(0).Prints(targets...).Stdout
		if !regexp.MustCompile(`14 reaped \(.* of disk and .* of memory\)`).MatchString(out) {
			t.Errorf("disk and memory are not apart:\n%s", out)
		}
		s.Janitor("log").Exits(0).Prints(targets...)
		s.Janitor("trash", "empty").Exits(0)
		s.Janitor("log").Exits(0).Prints(targets...)
	})
}

func TestAHintWorksWhenItIsPasted(t *testing.T) {
	s := newShop(t)
	odd, twin := s.Path(".claude/worktrees/it's\ta\x1b\u202e $(b)"), s.Path(`.claude/worktrees/it's\ta\x1b\u202e $(b)`)
	for _, dir := range []string{odd, twin} {
		s.Git("worktree", "add", "--quiet", "--detach", dir)
	}
	s.Write(odd+"/work", "unsaved")
	s.idle(odd)
	paste := func(after string, args ...string) testenv.Result {
		t.Helper()
		_, hint, found := strings.Cut(s.In(s.Home).Janitor(args...).Exits(0).Stdout, after)
		hint, _, _ = strings.Cut(hint, "\n")
		hint, _, _ = strings.Cut(hint, "; or ")
		if !found {
			t.Fatalf("%q gives no hint after %q", args, after)
		}
		return s.In(s.Home).Run("bash", "-c", hint).Exits(0)
	}
	paste("commit or delete them: ", "explain", odd).Prints("work")
	paste("until: ", "keep", odd).Prints("Released")
	s.idle(odd)
	paste("move it all to the trash: ", "explain", odd)
	s.Gone(odd)
	s.Stays(twin)
}

func TestOutsideARepositoryAllSweepsAreInView(t *testing.T) {
	first := newRepo(t)
	second, outside := first.In(first.Root).Repo("second"), first.In(first.Root)
	runs := []testenv.Run{first.ShellRun("1-First0", old)}
	first.Janitor("reap", "refs", "markers").Exits(0)
	runs = append(runs, second.ShellRun("2-Second", old))
	second.Janitor("reap", "refs", "markers").Exits(0)
	runs = append(runs, first.ShellRun("3-TheJob", old))
	outside.Janitor("schedule", "run").Exits(0)

	outside.Janitor("trash", "list").Exits(0).Prints(runs[0].HeadRef, runs[1].HeadRef, runs[2].HeadRef)
	outside.Janitor("log").Exits(0).Prints("\n1 ", "\n2 ", "\n3 ")
	outside.Janitor("undo").Exits(0).Prints("of sweep 3")
	first.Whole(runs[2])
	outside.Janitor("undo").Exits(0).Prints("of sweep 2")
	second.Whole(runs[1])
	outside.Janitor("undo", runs[0].Key).Exits(0)
	first.Whole(runs[0])
}
