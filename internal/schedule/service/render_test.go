package service

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/config/cronspec"
)

var update = flag.Bool("update", false, "rewrite the units under packaging/systemd")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPackagedUnitsAreInStep(t *testing.T) {
	schedule := must(cronspec.Parse(config.Default().Watch.Schedule))
	timer := must(units(Spec{Program: "/usr/bin/janitor", Args: []string{"schedule", "run"}, Schedule: schedule}))
	watcher := must(units(Spec{Program: "/usr/bin/janitor", Args: []string{"watch"}, Watch: true}))
	for _, f := range append(timer, watcher...) {
		f.Path = filepath.Join("../../../packaging/systemd", f.Path)
		if *update {
			must(0, put([]File{f}))
		}
		if have := string(must(os.ReadFile(f.Path))); have != f.Content {
			t.Errorf("%s is out of date: run this test with -update. Want:\n%s", f.Path, f.Content)
		}
	}
}

func TestSchedulesAreTranslated(t *testing.T) {
	for _, c := range []struct{ schedule, systemd, cron, launchd string }{
		{"@every 15m", "OnCalendar=*-*-* *:00,15,30,45:00\nPersistent=true\n", "0,15,30,45 * * * * ", "<dict><key>Minute</key><integer>45</integer></dict>"},
		{"@every 1d", "OnCalendar=*-*-* 00:00:00\n", "0 0 * * * ", "<key>Hour</key><integer>0</integer><key>Minute</key><integer>0</integer>"},
		{"5 3 1 6 7", "OnCalendar=*-06-01 03:05:00\nOnCalendar=Sun *-06-* 03:05:00\n", "5 3 1 6 0 ", "<integer>6</integer><key>Weekday</key><integer>0</integer><key>Hour"},
		{"@every 90m", "OnUnitActiveSec=5400s\n", "", "<key>StartInterval</key><integer>5400</integer>"},
		{"TZ=UTC @daily", "OnCalendar=*-*-* 00:00:00 UTC\n", "", ""},
	} {
		spec := Spec{Program: "/bin/janitor", Schedule: must(cronspec.Parse(c.schedule))}
		for name, want := range map[string]string{"systemd": c.systemd, "cron": c.cron, "launchd": c.launchd} {
			m, _ := named(name)
			files, err := m.Render(spec)
			if (err != nil) != (want == "") || err == nil && !strings.Contains(files[len(files)-1].Content, want) {
				t.Errorf("%s with %s: got %v, %v; want %q", c.schedule, name, files, err, want)
			}
		}
	}
}

func FuzzCrontab(f *testing.F) {
	for _, table := range []string{"", "A=b", "* * * * * x\r\n\n", "a\n1 * * * * old" + cronTag + "\r\nb\n"} {
		f.Add(table)
	}
	f.Fuzz(func(t *testing.T, table string) {
		const line = "0 * * * * job" + cronTag + "\n"
		with, others := withLine(table, line), withLine(table, "")
		if withLine(with, line) != with || strings.Count(with, line) != 1 {
			t.Errorf("installing twice changes %q", with)
		}
		if left := withLine(with, ""); left != others && left != others+"\n" {
			t.Errorf("removing leaves %q of %q", left, table)
		}
	})
}

func TestAUnitThatIsEnabledForEveryone(t *testing.T) {
	own, everyones := t.TempDir(), t.TempDir()
	must(0, os.Mkdir(everyones+"/timers.target.wants", 0o755))
	must(0, os.Symlink(must(filepath.Abs("../../../packaging/systemd/janitor.timer")), everyones+"/timers.target.wants/janitor.timer"))
	if u, ok := packagedIn(own, everyones); !ok || u.job.Schedule != "@every 15m" || !strings.Contains(u.Disable(), "mask") {
		t.Errorf("got %+v", u)
	}
	must(0, os.Symlink(os.DevNull, own+"/janitor.timer"))
	if _, ok := packagedIn(own, everyones); ok {
		t.Error("a masked unit counts")
	}
	must(0, os.Remove(own+"/janitor.timer"))
	must(0, put([]File{{own + "/janitor.timer", "# " + signature}}))
	if _, ok := packagedIn(own, everyones); ok {
		t.Error("janitor's own unit counts as the package's")
	}
}
