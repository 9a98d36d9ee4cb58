package setup_test

import (
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const (
	configFile = ".config/janitor/config.toml"
	recordFile = ".local/state/janitor/setup.json"
	claudeFile = ".claude/settings.json"
)

// machine has stand-ins for the service managers. Its commands run in the home directory.
func machine(t *testing.T) *testenv.Sandbox {
	t.Parallel()
	s := testenv.New(t).WithManagers()
	return s.In(s.Home)
}

// files is the home directory, without janitor's store and what the stand-ins note.
func files(s *testenv.Sandbox) map[string]string {
	all := s.Snapshot(s.Home, ".local")
	delete(all, "calls")
	return all
}

func has(s *testenv.Sandbox, file string, texts ...string) {
	s.T.Helper()
	for _, text := range texts {
		if got := s.Read(file); !strings.Contains(got, text) {
			s.T.Errorf("want %q in %q", text, got)
		}
	}
}

func TestSetUpAgainAndRemove(t *testing.T) {
	s := machine(t)
	repo := s.Repo("src/host/owner/group/app")
	dead := repo.ShellRun("1-aaaaaa", 2*human.Day)
	s.Repo(".cache/tool")
	s.Write(claudeFile, "\ufeff{\"model\":\"x\",\"hooks\":{}}")
	for _, dir := range []string{".codex", ".gemini", ".config/opencode"} {
		s.Must(os.MkdirAll(s.Path(dir), 0o755))
	}
	before := files(s)

	s.Janitor("setup").Exits(2).Says("--yes", "--print")
	s.Janitor("setup", "--remove").Exits(2)
	s.Janitor("setup", "--print", "--yes").Exits(0).Prints(`roots = ["~/src"]`, "worktrees.reap = true", "@every 15m", "claude in ~/"+claudeFile)
	s.SameTree(before, files(s))
	s.Gone(recordFile)

	s.Janitor("setup", "--yes").Exits(0).Prints("Set up.", "Still off", "codex runs it only once you trust it")
	want := "roots = [\"~/src\"]\n"
	for _, kind := range []string{"worktrees", "builds", "state", "branches", "git"} {
		want += "\n[" + kind + "]\nreap = true\n"
	}
	if got := s.Read(configFile); got != want+"\n[disk]\nmin_free = \"5%\"\n\n[trash]\nmax_size = \"10GB\"\n" {
		t.Errorf("got %q", got)
	}
	for _, file := range []string{claudeFile, ".codex/hooks.json", ".gemini/settings.json"} {
		has(s, file, "janitor hook")
	}
	if info, err := os.Stat(s.Path(recordFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the copies of agents' settings are not private: %v", err)
	}
	s.Janitor("schedule", "status").Exits(0)

	set, record := files(s), s.Read(recordFile)
	s.Janitor("setup", "--yes").Exits(0).Prints("Already set up")
	s.Janitor("setup", "--remove", "--print").Exits(0).Prints("remove git.reap = true")
	if s.SameTree(set, files(s)); s.Read(recordFile) != record {
		t.Error("the record has changed")
	}

	s.Janitor("setup", "--remove", "--yes").Exits(0).Prints("Removed.")
	s.SameTree(before, files(s))
	s.Gone(recordFile)
	s.Janitor("setup", "--remove", "--yes").Exits(0).Prints("Nothing")

	// janitor has never been run in this repository, so only roots can lead to it.
	s.Janitor("setup", "--yes").Exits(0)
	s.Janitor("schedule", "run").Exits(0)
	repo.Reaped(dead)
}

func TestTheUsersConfigSurvives(t *testing.T) {
	s := machine(t)
	s.Repo("src/app")
	const theirs = "\ufeff# mine\r\nroots = []\r\nbranches.idle = \"9d\" # why\r\ntrash = { ttl = \"3d\" }\r\n\r\n[worktrees]\r\nreap = false\r\n[git]"
	target := s.Write("dotfiles/janitor.toml", theirs)
	s.Must(os.Chmod(target, 0o600))
	s.Must(os.MkdirAll(s.Path(".config/janitor"), 0o755))
	s.Must(os.Symlink(target, s.Path(configFile)))
	before := files(s)

	s.With("JANITOR_BUILDS_REAP=false").Janitor("setup", "--yes").Exits(0).
		Prints("keep worktrees.reap = false", "keep JANITOR_BUILDS_REAP=false", "under no root", "~/src/app")
	const want = "\ufeff# mine\r\nroots = []\r\nbranches.idle = \"9d\" # why\r\nbranches.reap = true\r\ntrash = { max_size = \"10GB\", ttl = \"3d\" }\r\n\r\n" +
		"[worktrees]\r\nreap = false\r\n[git]\r\nreap = true\r\n\r\n[state]\r\nreap = true\r\n\r\n[disk]\r\nmin_free = \"5%\""
	if got := s.Read(target); got != want {
		t.Errorf("got %q", got)
	}
	s.Janitor("setup", "--remove", "--yes").Exits(0)
	s.SameTree(before, files(s))
}

func TestRemoveLeavesWhatIsTheUsers(t *testing.T) {
	s := machine(t)
	s.Write(claudeFile, "{\n  \"model\": \"x\"\n}\n")
	s.Janitor("hook", "install", "--agent", "gemini").Exits(0)
	s.Janitor("setup", "--yes").Exits(0)

	s.Write(configFile, strings.NewReplacer("10GB", "2GB", "[git]\n", "[git]\nlock_grace = \"2d\"\n").Replace(s.Read(configFile)))
	s.Write(claudeFile, strings.Replace(s.Read(claudeFile), `"x"`, `"y"`, 1))
	s.Janitor("schedule", "install", "--schedule", "@daily").Exits(0)
	s.Janitor("setup", "--remove", "--yes").Exits(0).Prints("you have changed it", "you have installed it since")

	if got := strings.TrimSpace(s.Read(configFile)) + s.Read(claudeFile); got != "[git]\nlock_grace = \"2d\"\n\n[trash]\nmax_size = \"2GB\"{\n  \"model\": \"y\"\n}\n" {
		t.Errorf("got %q", got)
	}
	has(s, ".gemini/settings.json", "janitor hook")
	s.Janitor("schedule", "status").Exits(0).Prints("@daily")
}

func TestAJobThatIsThereGetsNoSecond(t *testing.T) {
	t.Run("packaged", func(t *testing.T) {
		s := machine(t)
		s.EnableUnit("../../packaging/systemd/janitor.timer", "timers.target")
		s.Write("systemctl.broken", "") // Outside a session, cron would be chosen.
		s.Janitor("setup", "--yes").Exits(0).Prints("the packaged janitor.timer")
		s.Gone("crontab", "Library/LaunchAgents", ".config/systemd/user/janitor.timer")
	})
	t.Run("the user's", func(t *testing.T) {
		s := machine(t)
		s.Janitor("schedule", "install", "--with", "cron", "--schedule", "@daily").Exits(0)
		s.Janitor("setup", "--yes").Exits(0)
		s.Janitor("setup", "--remove", "--yes").Exits(0)
		s.Janitor("schedule", "status").Exits(0).Prints("cron", "@daily")
	})
}

func TestOneFaultStopsNoOtherStep(t *testing.T) {
	s := machine(t)
	s.Write(claudeFile, "{")
	for _, name := range []string{"systemctl", "launchctl", "crontab"} {
		s.Write(name+".broken", "")
	}
	s.Janitor("setup", "--yes").Exits(3).Says("claude can have no hook", "refused")
	has(s, configFile, "[worktrees]")

	s.Write(claudeFile, "{}")
	s.Run("/bin/sh", "-c", "rm *.broken").Exits(0)
	s.Janitor("setup", "--yes").Exits(0)
	s.Janitor("schedule", "status").Exits(0)
	s.Janitor("setup", "--remove", "--yes").Exits(0)
	s.Gone(configFile, recordFile)
}

func TestAConfigThatCannotBeEditedStays(t *testing.T) {
	s := machine(t)
	s.Config("rots = []\n")
	s.Janitor("setup", "--yes").Exits(2).Says("config.toml:1", "Did you mean roots?")
	s.Janitor("setup", "--yes", "--config", os.DevNull).Exits(2).Says("not a regular file")
	s.Must(os.Remove(s.Path(configFile)))
	s.Must(os.Symlink("nowhere", s.Path(configFile)))
	s.Janitor("setup", "--yes").Exits(2).Says("symlink")
	s.Gone("calls", recordFile)

	s.Must(os.Remove(s.Path(configFile)))
	full := strings.Repeat("#", 1<<20-10)
	s.Config(full)
	if s.Janitor("setup", "--yes").Exits(3).Says("would not load"); s.Read(configFile) != full {
		t.Error("the config was replaced by one that is too large to load")
	}
	s.Config("git.reap = true\n")
	s.Janitor("setup", "--remove", "--yes").Exits(0)
	has(s, configFile, "git.reap = true")
}

func TestARecordOfVersion1IsRead(t *testing.T) {
	s := machine(t)
	sample, err := os.ReadFile("testdata/formats/setup-1.json")
	s.Must(err)
	s.Write(recordFile, strings.ReplaceAll(string(sample), "/home/user", s.Home))
	s.Config("[git]\nreap = true\n")
	s.Write(claudeFile, "{}")
	s.Janitor("setup", "--remove", "--yes").Exits(0)
	if s.Gone(".config", recordFile); s.Read(claudeFile) != "{ }" {
		t.Errorf("got %q", s.Read(claudeFile))
	}
	s.Write(recordFile, `{"version":2}`)
	s.Janitor("setup", "--yes").Exits(3).Says("newer janitor")
}

func TestTheQuestionsOnATerminal(t *testing.T) {
	s := machine(t)
	server := tmuxtest.Start(s, "screen")
	start := func(name string) tmuxtest.Session {
		return server.New(name, `trap : INT; janitor setup; echo "status $?."; exec sleep 600`, "-x", "80", "-y", "50")
	}
	const first, second = "Make these changes?", "End it unattended?"

	start("declined").Shows(first).Type("").Shows("status 1.")
	interrupted := start("interrupted").Shows(first).Type("y").Shows(second)
	server.Do("send-keys", "-t", interrupted.ID, "C-c")
	interrupted.Shows("status ")
	s.Gone(configFile, recordFile)

	// The user edits the file while the question is open.
	agreed := start("agreed").Shows(first)
	const theirs = "git.reap = false\ntmux.reap = false\n"
	s.Config(theirs)
	agreed.Type("y").Shows(second).Type("").Shows("status 0.")
	if has(s, configFile, theirs, "[worktrees]"); strings.Contains(s.Read(configFile), "processes") {
		t.Error("Enter has allowed ending processes")
	}

	start("ending").Shows("(processes.reap)").Shows(second).Type("y").Shows("status 0.")
	has(s, configFile, theirs, "[processes]\nreap = true")
	start("settled").Shows("Already set up").Shows("status 0.")

	if s.Janitor("setup", "--remove", "--yes").Exits(0); s.Read(configFile) != theirs {
		t.Errorf("got %q", s.Read(configFile))
	}
}
