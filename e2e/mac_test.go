package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// TestAsOnAMac has the tests that bear most on what a Mac does otherwise.
func TestAsOnAMac(t *testing.T) {
	testenv.AsOnAMac(t, map[string]func(*testing.T){
		"demo":         TestTheDemoCleansItsOwnMachineAndNoOther,
		"killed agent": TestProcessesOfAKilledAgentEndAndItsTwinsStay,
		"next step":    TestProcessesEndWithoutRunningTheirNextStep,
		"hidden steps": TestProcessesUnderAHiddenProgramKeepTheirNextStep,
		"helper":       TestProcessesOfAWorkingScriptKeepTheirHelper,
		"last look":    TestProcessesAreJudgedAgainAtTheLastLook,
		"forking":      TestProcessesThatForkForAClientStay,
		"versioned":    TestAnAgentIsKnownThroughALinkToItsVersion,
		"spelling":     TestWhatIsUsedUnderAnotherSpellingStays,
		"doctor":       TestDoctor,
	})
}

func likeAMac() bool { return runtime.GOOS == "darwin" || testenv.Imitating() }

// sleeperAt makes a program that sleeps, and unlike the sleep of macOS shows its environment. It is the test binary.
func sleeperAt(s *testenv.Sandbox, name string) string {
	self, err := os.Executable()
	s.Must(err)
	path := s.Path(name)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	if os.Link(self, path) != nil {
		s.Run("cp", self, path).Exits(0)
	}
	return path
}

// sleepIfAsked is the whole of a program from [sleeperAt].
func sleepIfAsked() {
	if len(os.Args) != 2 || filepath.Base(os.Args[0]) == "janitor" {
		return
	}
	if seconds, err := strconv.ParseFloat(os.Args[1], 64); err == nil {
		time.Sleep(time.Duration(seconds * float64(time.Second)))
		os.Exit(0)
	}
}

func TestProcessesUnderAHiddenProgramKeepTheirNextStep(t *testing.T) {
	onMachine(t, func(m machine) {
		// As on a Mac, neither the shell nor xargs shows an environment.
		marks := strings.ReplaceAll(claudeCommand, "$$", `'$$'`)
		step := m.perl("step", `open F, ">step"; print F "$$\n"; close F; sleep`)
		j := m.orphan("claude", leader+"env -i /bin/sh -c 'echo x | xargs env HOME="+m.Home+" "+marks+step+"; echo >next' >&5").below("step")
		m.outwait()
		m.stay(report.Held, "(xargs) above it shows no environment", j)
		m.Gone("next")
	})
}

func TestProcessesOfAWorkingScriptKeepTheirHelper(t *testing.T) {
	onMachine(t, func(m machine) {
		script := m.orphan("claude", claudeCommand+wrapped("sleep 3600 & echo $! >helper; while :; do /bin/sleep 0.1; done")+" >&5")
		helper := m.pidIn("helper")
		m.outwait()
		if m.stay(report.Held, "processes", script); helper.Ended() {
			t.Error("the helper was ended")
		}
	})
}

func TestProcessesThatForkForAClientStay(t *testing.T) {
	onMachine(t, func(m machine) {
		server := m.orphan("claude", claudeServer+m.perl("postgres", `$l = IO::Socket::UNIX->new(Local => "relative", Listen => 1);
			open F, ">listens"; print F "\n"; close F; $c = $l->accept;
			if (!fork) { close $l; <$c>; exit } close $c; open F, ">forked"; print F "\n"; close F; wait; sleep`)+overSocket)
		m.line("listens")
		client := m.dial("unix", m.Path("relative"))
		m.line("forked")
		m.stay(report.Held, "1 client", server)
		m.Must(client.Close())
		m.until(server, "lost their other end")
		m.end(server)
	})
}

func TestAnAgentIsKnownThroughALinkToItsVersion(t *testing.T) {
	onMachine(t, func(m machine) {
		m.Must(os.Symlink(sleeperAt(m.Sandbox, "versions/2.1.358"), m.Path("claude")))
		agent := m.Start(m.Command(m.Path("claude"), "3600"))
		snapshot := m.Write(fmt.Sprintf("%s/.claude/shell-snapshots/snapshot-zsh-%d-abc123.sh", m.Home, time.Now().UnixMilli()), "")
		m = m.with("JANITOR_STATE_TTL=1ms")
		m.Must(os.RemoveAll(m.Tmp + "/claude-0"))
		m.Report(0, "audit", "state", "--all").Judges(report.Live, snapshot)
		agent.KillGroup()
		m.Report(0, "reap", "state").Did(report.Reaped, snapshot)
	})
}

// holding starts a program under a name, in dir, and waits for it to settle.
func holding(s *testenv.Sandbox, name, dir string, args ...string) *testenv.Process {
	program := s.Path(s.Root, "programs", name)
	if !s.Exists(program) {
		s.Must(os.MkdirAll(filepath.Dir(program), 0o755))
		s.Run("cp", s.Command("perl").Path, program).Exits(0)
	}
	s.Write(filepath.Join(s.Root, "programs", "script"), `use IO::Socket; $| = 1;
		open F, "<", $ENV{OPEN}; $l = IO::Socket::UNIX->new(Local => $ENV{BIND}, Listen => 1) if $ENV{BIND}; print "ready\n"; sleep`)
	if len(args) > 0 { // The first argument is the script's name.
		s.Write(filepath.Join(dir, args[0]), s.Read(filepath.Join(s.Root, "programs", "script")))
	} else {
		args = []string{filepath.Join(s.Root, "programs", "script")}
	}
	p := s.Start(s.In(dir).Command(program, args...))
	s.Eventually(name+" is ready", func() bool { return p.Stdout.String() != "" })
	return p
}

func TestWhatIsUsedUnderAnotherSpellingStays(t *testing.T) {
	testenv.Isolated(t, func(box *testenv.Sandbox) {
		if !testenv.Imitating() {
			box.Respell()
		}
		s, other := shopIn(box), testenv.Respelled
		entered, opened, linked, free := s.worktree("déjà"), s.worktree("opened"), s.worktree("linked"), s.worktree("free")
		s.Must(os.Symlink(other(linked)+"/package.json", s.Home+"/link"))
		lock, unrelated := s.Write(s.CommonDir+"/index.lock", ""), s.Repo.Repo(s.Home+"/src/other")
		stale := s.Write(unrelated.CommonDir+"/index.lock", "")
		s.idle(entered, opened, linked, free, lock, stale)
		users := []*testenv.Process{
			holding(box, "editor", other(entered)), holding(box.With("OPEN="+other(opened)+"/package.json"), "editor", s.Root),
			holding(box, "git", other(s.Dir)), // A commit keeps its lock closed while the editor runs.
		}
		// This one is no user of its repository, though it has a socket there.
		holding(box.With("BIND="+unrelated.CommonDir+"/fsmonitor--daemon.ipc"), "git", unrelated.Dir, "fsmonitor--daemon", "run")

		reap := []string{"reap", "git", "worktrees", "-C", s.Dir, "-C", other(s.Dir), "-C", unrelated.Dir}
		found := s.Report(0, "audit", "worktrees", "--all", "-C", other(s.Dir), "-C", s.Dir).Judges(report.Dead, free).Findings
		if n := len(slices.DeleteFunc(found, func(f report.Finding) bool { return filepath.Base(f.Target) != "free" })); n != 1 {
			t.Errorf("a worktree counts %d times", n)
		}
		s.Janitor(reap...).Exits(0)
		s.Stays(entered, opened, linked, lock)
		s.Gone(free, stale)
		for _, p := range users {
			p.KillGroup()
		}
		s.In(other(s.Dir)).Janitor("reap", "git", "worktrees").Exits(0)
		s.Gone(entered, opened, lock)
		s.Janitor("undo").Exits(0)
		s.Stays(entered+"/package.json", lock)
	})
}

func TestAKeepHoldsUnderAnotherSpelling(t *testing.T) {
	s := newShop(t)
	s.Respell()
	byCommand, bySetting, free := s.worktree("command"), s.worktree("setting"), s.worktree("free")
	s.idle(byCommand, bySetting, free)
	s.In(testenv.Respelled(s.Dir)).Janitor("keep", testenv.Respelled(byCommand)).Exits(0)
	s.Config(fmt.Sprintf("keep = [%q]\n", testenv.Respelled(bySetting)))
	s.Janitor("reap", "worktrees").Exits(0)
	s.Stays(byCommand, bySetting)
	s.Gone(free)

	inKeptDir := s.worktree("later")
	s.idle(inKeptDir)
	s.In(testenv.Respelled(s.Dir)).Janitor("keep", testenv.Respelled(s.Dir)).Exits(0)
	s.Janitor("reap", "worktrees").Exits(0)
	s.Stays(inKeptDir)
}

func TestAWorktreeThatWasPurgedFromATempDirGoes(t *testing.T) {
	s := newShop(t)
	s.Config(fmt.Sprintf("worktrees.dirs = [%q, %q]\n", s.Tmp+"/trees", s.Home+"/trees"))
	purged, unsaved, staged, elsewhere := s.Tmp+"/trees/purged", s.Tmp+"/trees/unsaved", s.Tmp+"/trees/staged", s.Home+"/trees/elsewhere"
	for _, dir := range []string{purged, unsaved, staged, elsewhere} {
		s.Git("worktree", "add", "--quiet", "--detach", dir)
		if dir == staged {
			s.Write(dir+"/package.json", "staged")
			s.Git("-C", dir, "add", ".")
		}
		s.Must(os.Remove(dir + "/.git"))
		s.Must(os.Remove(dir + "/package.json"))
	}
	s.Write(unsaved+"/notes.md", "unsaved")
	s.idle(purged, unsaved, staged, elsewhere)
	s.Report(0, "reap", "worktrees").Did(report.Reaped, purged)
	s.Stays(unsaved, staged, elsewhere)
	s.Janitor("reap", "--force", elsewhere).Exits(1)
	s.Janitor("reap", "--force", unsaved).Exits(0)
	s.Gone(unsaved)
	s.Janitor("undo").Exits(0)
	s.Stays(unsaved + "/notes.md")
}

func TestSocketsAreFoundWithoutARuntimeDir(t *testing.T) {
	t.Parallel()
	m := machine{Sandbox: testenv.New(t)}
	var sockets []string
	for _, dir := range []string{"cc-socks", fmt.Sprint("cc-socks-", os.Geteuid()), "cc-socks-old"} {
		m.Must(os.Mkdir(m.Path(m.Tmp, dir), 0o700))
		listener, path := m.listen("unix", m.Path(m.Tmp, dir, "9999999.sock"))
		m.Must(listener.Close())
		sockets = append(sockets, path)
	}
	m.Age(month, sockets...)
	m.Janitor("reap", "state").Exits(0)
	m.Gone(sockets[:2]...)
	m.Stays(sockets[2])
}
