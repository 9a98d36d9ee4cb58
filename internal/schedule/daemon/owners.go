package daemon

import (
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// owners is the processes that runs live by. Their end changes no file, so they are polled.
type owners struct {
	processes map[proc.Identity]bool
	// locks is the markers whose flock is held.
	locks []string
	// missed says that a run died between the scan and our look at it.
	missed bool
}

func ownersOf(env *kind.Env, plan *sweep.Plan) owners {
	live := map[string]bool{}
	for it := range plan.Items {
		if it.Verdict == report.Live && it.Run != "" {
			live[it.Target] = true
		}
	}
	o := owners{processes: map[proc.Identity]bool{}}
	for _, repo := range env.Repos {
		markers, _ := lease.Snapshot(repo.Git.CommonDir) // The scan has reported any trouble.
		for _, m := range markers {
			switch j := lease.Judge(m, repo.Config.Runs.TTL.Duration, env.Now); {
			case m.Locked:
				o.locks = append(o.locks, m.Path)
			case j.Proven:
				o.processes[*m.Owner] = true
			case j.Verdict == report.Dead && live[m.Path]:
				o.missed = true
			}
		}
	}
	return o
}

// anyEnded reports whether a run has lost what kept it alive.
func (o owners) anyEnded() bool {
	for id := range o.processes {
		if id.Check(time.Now()) != proc.Running {
			return true
		}
	}
	return o.missed || slices.ContainsFunc(o.locks, func(path string) bool { return !lease.Held(path) })
}
