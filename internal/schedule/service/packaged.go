package service

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/config/cronspec"
	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// everyonesUnitDir is where `systemctl --global enable` puts its links.
const everyonesUnitDir = "/etc/systemd/user"

// Unit is a unit of the package that has been enabled.
type Unit struct {
	Name string

	job     job.Job
	enabled time.Time
	global  bool
}

// Disable is the command that stops the unit for good.
func (u Unit) Disable() string {
	if u.global {
		return "systemctl --user mask --now " + u.Name
	}
	return "systemctl --user disable --now " + u.Name
}

// Packaged looks for the link that enables a unit which janitor did not write.
// systemctl could not tell from a shell that is outside the user's session.
func Packaged() (Unit, bool) {
	own, err := unitDir()
	if err != nil {
		return Unit{}, false
	}
	return packagedIn(own, everyonesUnitDir)
}

func packagedIn(own, everyones string) (Unit, bool) {
	for _, dir := range []string{own, everyones} {
		for _, link := range []string{filepath.Join(dir, "default.target.wants", watchUnit), filepath.Join(dir, "timers.target.wants", timerUnit)} {
			name := filepath.Base(link)
			info, err := fsx.Lstat(link)
			if err != nil {
				continue
			}
			// A file in the user's directory hides the package's, and a link to /dev/null there masks it.
			content, err := fsx.ReadFile(filepath.Join(own, name), maxUnit)
			if fsx.Missing(err) {
				content, err = fsx.ReadFile(link, maxUnit)
			}
			if err != nil || isOwn(filepath.Join(own, name)) {
				continue
			}
			u := Unit{name, job.Job{With: "systemd", Watch: name == watchUnit}, info.ModTime(), dir != own}
			if !hasDropIns(name, own, everyones) {
				u.job.Schedule = scheduleOf(string(content))
			}
			return u, true
		}
	}
	return Unit{}, false
}

func hasDropIns(unit string, dirs ...string) bool {
	for _, dir := range dirs {
		if names, _ := fsx.Names(filepath.Join(dir, unit+".d")); len(names) > 0 {
			return true
		}
	}
	return false
}

// scheduleOf knows only the timer as it is packaged.
func scheduleOf(timer string) string {
	schedule, err := cronspec.Parse(config.Default().Watch.Schedule)
	if err != nil || timer != fmt.Sprintf(sweepTimer, timerLines(schedule)) {
		return ""
	}
	return schedule.String()
}
