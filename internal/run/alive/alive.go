// Package alive judges a run on this machine, which may just have woken: leases
// ran on while it slept, and heartbeats did not.
// It imports only kind, lease, store, clock and helpers.
package alive

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Judge is [lease.Judge] by the repository's settings. A run whose lease ran out
// only because the machine slept gets time to beat.
func Judge(env *kind.Env, repo *kind.Repo, m *lease.Marker) lease.Judgement {
	ttl := repo.Config.Runs.TTL.Duration
	j := lease.Judge(m, ttl, env.Now)
	if j.Verdict != report.Dead || m == nil || env.Now.Sub(m.Info.ModTime()) < ttl {
		return j
	}
	w, _ := look(env)
	if env.Now.Before(w.Until) && lease.Judge(m, ttl+w.Slept, env.Now).Verdict == report.Live {
		reason := "the machine has slept for " + human.Duration(w.Slept) + ", so it has another " + human.Duration(w.Until.Sub(env.Now)) + " to beat"
		return lease.Judgement{Verdict: report.Live, Reason: reason, Due: w.Until}
	}
	return j
}

// Note stores what the clocks say, so that the next sleep is noticed and the
// grace after this one ends. Without the note, runs only live longer or as their leases say.
func Note(env *kind.Env) {
	if w, changed := look(env); changed {
		_ = fsx.SaveJSON(env.User.Path(wakeFile), w)
	}
}

// wake is the last sleep that was noticed. Its clock stays true until the next
// one, so the file is written only then.
type wake struct {
	Version int           `json:"version"`
	Clock   clock.Reading `json:"clock"`
	Slept   time.Duration `json:"slept_ns,omitempty"`
	// Until is when the grace after it ends.
	Until time.Time `json:"until,omitzero"`
}

const (
	wakeFile    = "wake.json"
	wakeVersion = 1
)

func look(env *kind.Env) (_ wake, changed bool) {
	type both struct{ stored, now wake }
	w, _ := kind.Once(env, wakeFile, func() (w both, _ error) {
		_ = fsx.LoadJSON(env.User.Path(wakeFile), wakeVersion, &w.stored) // Then no sleep is known.
		w.now = w.stored.at(clock.Now(), env.Config.Watch.Settle.Duration)
		return w, nil
	})
	return w.now, w.now != w.stored
}

// at returns what holds at a later reading. No run's process outlives a boot.
func (w wake) at(now clock.Reading, settle time.Duration) wake {
	next := wake{Version: wakeVersion, Clock: now, Slept: now.SleptSince(w.Clock)}
	grace := clock.Grace(next.Slept, settle)
	switch {
	case now.Boot != w.Clock.Boot || now.Wall.Before(w.Clock.Wall):
		return wake{Version: wakeVersion, Clock: now}
	case grace == 0:
		return w
	}
	// A short sleep must not cut short the grace of a long one.
	if left := w.Until.Sub(now.Wall.Add(-next.Slept)); left > 0 {
		grace, next.Slept = max(grace, left), next.Slept+w.Slept
	}
	next.Until = now.Wall.Add(grace)
	return next
}
