package daemon

import (
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/report"
)

const (
	// gaugeEvery is how often the watcher asks how full the disks are.
	gaugeEvery = 5 * time.Second
	// climbAgain is its rest after it could not clear a disk, since a try looks into every build.
	climbAgain = 10 * time.Minute
)

// gauges watches the disks of the last sweep.
type gauges struct {
	// resting has, for each disk, the time before which its being short calls for nothing.
	resting map[string]time.Time
	next    time.Time
}

// note takes the disks from a sweep's report. tried says that the sweep has done what it could for them.
func (g *gauges) note(disks []report.Disk, tried bool, now time.Time) {
	resting := map[string]time.Time{}
	for _, d := range disks {
		if resting[d.Path] = g.resting[d.Path]; tried && d.Short {
			resting[d.Path] = now.Add(climbAgain)
		}
	}
	g.resting = resting
}

// call reports whether a disk has run short.
func (g *gauges) call(c *config.Config, now time.Time) (short bool) {
	if now.Before(g.next) && g.next.Sub(now) <= gaugeEvery {
		return false
	}
	g.next = now.Add(gaugeEvery)
	for path, until := range g.resting {
		if !sweep.Gauge(c, path).Short {
			g.resting[path] = time.Time{}
		} else if !now.Before(until) {
			short = true
		}
	}
	return short
}
