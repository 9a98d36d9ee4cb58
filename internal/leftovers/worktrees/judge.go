package worktrees

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

// obstacle is a reason to keep a worktree, and the way out.
type obstacle struct{ reason, fix string }

// evidence is what is known of one worktree, or of the entry of a missing one.
type evidence struct {
	// alien says why it is not ours to judge.
	alien string
	// tool is empty outside the agent locations.
	tool string
	// run is the verdict on the run that adopted it, if one did.
	run *lease.Judgement
	// last is the latest change, and limit how long it lives after that.
	last  time.Time
	limit time.Duration
	// user names a process inside.
	user string
	// holds is what would be lost or broken.
	holds []obstacle
	// err is what could not be read.
	err error
}

type judgement struct {
	verdict report.Verdict
	obstacle
	due time.Time
}

// judge gives the verdict. A sign of life counts even if other evidence is
// missing; only "dead" needs all of it.
func judge(e evidence, now time.Time) judgement {
	is := func(v report.Verdict, reason string) judgement {
		return judgement{verdict: v, obstacle: obstacle{reason: reason}}
	}
	idle := now.Sub(e.last)
	idleFor := "idle for " + human.Duration(idle) + " (limit " + human.Duration(e.limit) + ")"
	switch {
	case e.alien != "":
		return is(report.Foreign, e.alien)
	case e.tool == "" && e.run == nil:
		return is(report.Foreign, "it is in no agent's location, and no run adopted it")
	case e.user != "":
		return is(report.Live, e.user+" is using it")
	case e.run != nil && e.run.Verdict == report.Live:
		return judgement{report.Live, obstacle{reason: e.run.Reason}, e.run.Due}
	case idle < e.limit:
		return judgement{report.Live, obstacle{reason: "changed " + human.Duration(idle) + " ago"}, e.last.Add(e.limit)}
	case e.run != nil && e.run.Verdict != report.Dead:
		return is(e.run.Verdict, e.run.Reason)
	case e.err != nil:
		return is(report.Unknown, e.err.Error())
	case len(e.holds) > 0:
		return judgement{verdict: report.Held, obstacle: obstacle{e.holds[0].reason + "; " + idleFor, e.holds[0].fix}}
	case e.run != nil:
		return is(report.Dead, idleFor+"; "+e.run.Reason)
	}
	return is(report.Dead, idleFor)
}
