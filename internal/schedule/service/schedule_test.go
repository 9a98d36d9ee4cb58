package service_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

var managers = []string{"systemd", "cron", "launchd"}

const (
	unitDir = ".config/systemd/user"
	plist   = "Library/LaunchAgents/io.github.janitor.janitor.plist"
)

// machine is a sandbox in which the service managers are stand-ins.
func machine(t *testing.T) *testenv.Sandbox {
	t.Parallel()
	return testenv.New(t).WithManagers()
}

// installed reads the job's command line back as its manager would.
func installed(s *testenv.Sandbox, manager string) (argv []string) {
	switch manager {
	case "cron":
		command := strings.SplitN(strings.TrimSpace(s.Read(s.Path(s.Home, "crontab"))), " ", 6)[5]
		if regexp.MustCompile(`[^\\]%`).MatchString(command) {
			s.T.Fatalf("cron would cut %s at the %%", command)
		}
		return []string{"/bin/sh", "-c", strings.NewReplacer(`\%`, "%", `\\`, `\`).Replace(command)}
	case "launchd":
		var doc struct {
			Args   []string `xml:"dict>array>string"`
			Names  []string `xml:"dict>dict>key"`
			Values []string `xml:"dict>dict>string"`
		}
		s.Must(xml.Unmarshal([]byte(s.Read(s.Path(s.Home, plist))), &doc))
		if filepath.Base(doc.Args[0]) != "janitor" {
			s.T.Errorf("macOS would take the job for %s", doc.Args[0])
		}
		for i, value := range doc.Values {
			argv = append(argv, doc.Names[i]+"="+value)
		}
		return slices.Concat([]string{"/usr/bin/env"}, argv, []string{"/bin/sh", "-c", `exec "$0" "$@"`}, doc.Args)
	}
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(s.Read(s.Path(s.Home, unitDir, "janitor.service")))[1]
	expand := strings.NewReplacer("%%", "%", "%", "SPECIFIER", "$$", "$", "$", "VARIABLE", `\\`, `\`, `\"`, `"`, `"`, "")
	for _, word := range regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`).FindAllString(line, -1) {
		argv = append(argv, expand.Replace(word))
	}
	return argv
}

// awkward puts janitor, git, the temp dir and the config in a directory whose name needs every kind of quoting.
func awkward(s *testenv.Sandbox) (_ *testenv.Repo, dir string) {
	dir = s.Path(`a b%h $HOME 'q' "d" \\% é=<&>;`)
	self, err := exec.LookPath("janitor")
	s.Must(err)
	git, err := exec.LookPath("git")
	s.Must(err)
	s.Script(filepath.Join(dir, "git"), `echo >>"$HOME/git-used"; exec `+human.Quote(git)+` "$@"`)
	s.Run("cp", self, dir).Exits(0)
	s.Write(filepath.Join(dir, "config.toml"), "runs.ttl = \"1h\"\n")
	s = s.With("TMPDIR="+dir, "JANITOR_TEMP_DIRS="+dir, "JANITOR_CONFIG="+dir+"/config.toml", "PATH="+dir+":"+s.Getenv("PATH"),
		"GITHUB_TOKEN=hunter2", "JANITOR_TOKEN=hunter2", "GIT_CONFIG_VALUE_0=hunter2")
	return s.Repo(filepath.Join(dir, "repo")), dir
}

func TestTheJobReapsWithAnEmptyEnvironment(t *testing.T) {
	for _, manager := range managers {
		t.Run(manager, func(t *testing.T) {
			r, dir := awkward(machine(t))
			dead, live := r.ShellRun("1-aaaaaa", human.Day/12), r.ShellRun("2-bbbbbb", 0)
			r.Run(dir+"/janitor", "schedule", "install", "--with", manager).Exits(0).Prints("Installed")
			argv := installed(r.Sandbox, manager)
			if strings.Contains(strings.Join(argv, " "), "hunter2") {
				t.Errorf("a secret is in %q", argv)
			}
			r.Must(os.Remove(r.Path(r.Home, "git-used")))
			job := r.In(r.Root).Command(argv[0], argv[1:]...)
			job.Env = []string{}
			if got := r.Start(job).Wait().Exits(0); got.Stdout+got.Stderr != "" {
				t.Errorf("the job is not silent: %s", got)
			}
			r.Stays(r.Path(r.Home, "git-used"), r.Path(r.CommonDir, "janitor", "last-sweep"))
			r.Reaped(dead)
			r.Whole(live)
		})
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("this test needs systemd-analyze")
	}
	r, dir := awkward(machine(t))
	for _, flag := range []string{"--all-repos", "--watch", "--schedule=@every 7m", "--schedule=TZ=Europe/Paris 5 3 1,15 * 5-7"} {
		r.Run(dir+"/janitor", "schedule", "install", "--with", "systemd", flag).Exits(0)
		units, err := filepath.Glob(r.Path(r.Home, unitDir, "*"))
		r.Must(err)
		got := r.With("XDG_RUNTIME_DIR="+r.Tmp).Run("systemd-analyze", append([]string{"--user", "verify"}, units...)...).Exits(0)
		if strings.Contains(got.Stdout+got.Stderr, "janitor") {
			t.Errorf("with %s: %s", flag, got)
		}
		for _, unit := range units {
			if strings.Contains(r.Read(unit), "PrivateTmp") {
				t.Errorf("%s would not see the user's temp dir", unit)
			}
		}
	}
}

func TestInstallStatusRemove(t *testing.T) {
	for _, manager := range managers {
		t.Run(manager, func(t *testing.T) {
			s := machine(t)
			s.Janitor("schedule", "install", "--with", manager, "--print").Exits(0).Prints("schedule", "run")
			s.Gone(s.Path(s.Home, "calls"), s.Path(s.Home, unitDir), s.Path(s.Home, plist))
			s.Janitor("schedule", "status").Exits(1).Prints("Not installed")

			s.Janitor("schedule", "install", "--with", manager).Exits(0)
			s.Janitor("schedule", "install").Exits(0).Prints("Already installed", manager)
			s.Janitor("schedule", "install", "--schedule", "@daily").Exits(0).Prints("Installed")
			s.Janitor("schedule", "status").Exits(0).Prints(manager, "@daily", "not run yet")

			s.Run("/bin/sh", "-c", `rm -f "$HOME"/on.* "$HOME/crontab"`).Exits(0)
			s.Janitor("schedule", "status").Exits(1).Prints("Problem")
			s.Janitor("schedule", "install").Exits(0)
			s.Janitor("schedule", "status", "--format", "json").Exits(0).Prints(`"problems":[]`)

			s.Janitor("schedule", "remove").Exits(0).Prints("Removed the job from " + manager + ".")
			s.Janitor("schedule", "remove").Exits(0).Prints("No job")
			s.Janitor("schedule", "status").Exits(1).Prints("Not installed")
			s.Gone(s.Path(s.Home, unitDir, "janitor.timer"), s.Path(s.Home, "on.janitor.timer"), s.Path(s.Home, plist), s.Path(s.Home, "on.agent"))
		})
	}
}

func TestAStoppedJobIsReported(t *testing.T) {
	r := machine(t).Repo("repo")
	r.Janitor("schedule", "install", "--with", "cron").Exits(0)
	r.Janitor("schedule", "run").Exits(0)
	r.Janitor("audit", "schedule", "--fail-on", "info").Exits(0)

	record := r.Path(r.Home, ".local/state/janitor/job.json")
	r.Age(4*human.Day, record)
	r.Age(3*human.Day, r.Path(r.Home, ".local/state/janitor/job-run.json"))
	r.Janitor("reap").Exits(0) // A sweep by hand must not hide it.
	if f := r.Report(1, "audit", "--fail-on", "high").Of(record); f.Severity != report.High || !strings.Contains(f.Reason, "last ran 3d ago") {
		t.Errorf("got %+v", f)
	}
	r.Janitor("schedule", "status").Exits(1).Prints("overdue")
	r.Janitor("schedule", "run").Exits(0)
	r.Janitor("schedule", "status").Exits(0)

	r.Write(record, `{"version":2}`)
	r.Janitor("audit", "schedule").Exits(3).Says("newer janitor")
	r.Janitor("schedule", "install").Exits(3).Says("newer janitor")
}

func TestOthersEntriesStay(t *testing.T) {
	s := machine(t)
	const theirs = "MAILTO=me\r\n\n# janitor\n0 1 * * * janitor reap # mine\n"
	table := s.Write(s.Path(s.Home, "crontab"), theirs)
	s.Janitor("schedule", "install", "--with", "cron").Exits(0)
	s.Write(table, s.Read(table)+"@reboot later\n")
	s.Janitor("schedule", "install", "--with", "cron", "--schedule", "@hourly").Exits(0)
	if got := s.Read(table); !strings.HasPrefix(got, theirs+"0 * * * * ") || strings.Count(got, "schedule run") != 1 {
		t.Errorf("got %q", got)
	}

	unit := s.Write(s.Path(s.Home, unitDir, "janitor.service"), "[Service]\n")
	s.Janitor("schedule", "install", "--with", "systemd").Exits(3).Says("not janitor's")

	broken := s.Write(s.Path(s.Home, "crontab.broken"), "")
	s.Janitor("schedule", "install", "--with", "cron").Exits(3).Says("cannot read the crontab")
	s.Janitor("schedule", "remove").Exits(3)
	s.Must(os.Remove(broken))
	s.Janitor("schedule", "remove").Exits(0)
	if got := s.Read(table) + s.Read(unit); got != theirs+"@reboot later\n[Service]\n" {
		t.Errorf("got %q", got)
	}
}

func TestThereIsOneJob(t *testing.T) {
	s := machine(t)
	s.Janitor("schedule", "install", "--with", "cron").Exits(0)
	s.Janitor("schedule", "install", "--with", "systemd").Exits(0)
	s.Janitor("schedule", "install", "--watch").Exits(0).Prints("the watcher with systemd")
	left, err := filepath.Glob(s.Path(s.Home, unitDir, "*"))
	s.Must(err)
	if !slices.Equal(left, []string{s.Path(s.Home, unitDir, "janitor-watch.service")}) || s.Read(s.Path(s.Home, "crontab")) != "" {
		t.Errorf("an old job is left: %v", left)
	}
	s.Gone(s.Path(s.Home, "on.janitor.timer"))
}

func TestWithoutASystemdSession(t *testing.T) {
	s := machine(t)
	s.Write(s.Path(s.Home, "systemctl.broken"), "")
	s.Write(s.Path(s.Home, "launchctl.broken"), "")
	s.Janitor("schedule", "install", "--with", "systemd").Exits(3).Says("refused", "Nothing was installed")
	s.Janitor("schedule", "install", "--with", "launchd").Exits(3).Says("refused", "Nothing was installed")
	s.Gone(s.Path(s.Home, unitDir, "janitor.timer"), s.Path(s.Home, plist))
	if _, err := os.Stat("/bin/launchctl"); err != nil {
		s.Janitor("schedule", "install").Exits(0).Prints("with cron")
	}
}

func TestWhatCronCannotDo(t *testing.T) {
	s := machine(t)
	for flag, reason := range map[string]string{
		"--watch": "cannot keep the watcher", "--schedule=@every 7m": "divide an hour", "--schedule=TZ=UTC @daily": "time zone",
		"--metrics=line\nbreak": "control character",
	} {
		s.Janitor("schedule", "install", "--with", "cron", flag).Exits(2).Says(reason)
	}
	s.With("JANITOR_KEEP="+strings.Repeat("x", 999)).Janitor("schedule", "install", "--with", "cron").Exits(2).Says("cron reads 998")
	s.Gone(s.Path(s.Home, "crontab"))
}

func TestThePackagedTimerCounts(t *testing.T) {
	s := machine(t)
	link := s.EnableUnit("../../../packaging/systemd/janitor.timer", "timers.target")
	s.Janitor("schedule", "status").Exits(0).Prints("packaged janitor.timer", "@every 15m", "not run yet")
	s.Janitor("schedule", "status", "--format", "json").Exits(0).Prints(`"installed":true`, `"unit":"janitor.timer"`)
	s.Janitor("schedule", "status", "--with", "cron").Exits(1).Prints("Not installed")
	s.Janitor("schedule", "remove").Exits(0).Prints("systemctl --user disable --now janitor.timer")

	s.Janitor("schedule", "run").Exits(0)
	s.Age(4*human.Day, link)
	s.Age(3*human.Day, s.Path(s.Home, ".local/state/janitor/job-run.json"))
	s.Janitor("schedule", "status").Exits(1).Prints("overdue", "last ran 3d ago")
	// The user may have made it weekly.
	s.Write(s.Path(s.Home, unitDir, "janitor.timer.d/override.conf"), "[Timer]\nOnCalendar=\nOnCalendar=weekly\n")
	s.Janitor("schedule", "status").Exits(0).Prints("a sweep with systemd, as the packaged")

	s.Must(os.Remove(s.Path(s.Home, "on.janitor.timer")))
	s.Janitor("schedule", "status").Exits(1).Prints("not running it", "systemctl --user enable --now janitor.timer")
	s.Must(os.Remove(s.Path("usr/lib/systemd/user/janitor.timer"))) // The package is removed.
	s.Janitor("schedule", "status").Exits(1).Prints("Not installed")
}

func TestThePackagedWatcherCounts(t *testing.T) {
	s := machine(t)
	s.EnableUnit("../../../packaging/systemd/janitor-watch.service", "default.target")
	s.Janitor("schedule", "status").Exits(0).Prints("the watcher with systemd", "packaged janitor-watch.service")
}

func TestStatusDoesNotWaitForAManagerThatHangs(t *testing.T) {
	s := machine(t)
	s.Janitor("schedule", "install", "--with", "systemd").Exits(0)
	s.Script("fake/systemctl", "exec sleep 100")
	s.Janitor("schedule", "status").Exits(1).Prints("systemd did not answer in time")
}
