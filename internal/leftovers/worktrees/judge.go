package worktrees

import (
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

// obstacle is a reason to keep a worktree, and the way out.
type obstacle struct {
	reason string
	fix    *kind.Fix
	// firm says that not even --force gets past it.
	firm bool
}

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
	// hasJanitor says that this very command works in it.
	hasJanitor bool
	// owner is the agent that its entry names.
	owner owner.Answer
	// forced says that the user insists on it.
	forced bool
	// holds is what would be lost or broken.
	holds []obstacle
	// err is what could not be read.
	err error
}

// active is the later of its last change and its session's last activity.
func (e evidence) active() time.Time {
	if e.owner.Active.After(e.last) {
		return e.owner.Active
	}
	return e.last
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
	idle := now.Sub(e.active())
	idleFor := "idle for " + human.Duration(idle) + " (limit " + human.Duration(e.limit) + ")"
	firm := slices.IndexFunc(e.holds, func(o obstacle) bool { return o.firm })
	switch {
	case e.alien != "":
		return is(report.Foreign, e.alien)
	case e.tool == "" && e.run == nil && !e.forced:
		return is(report.Foreign, "it is in no agent's location, and no run adopted it")
	case e.hasJanitor:
		return is(report.Live, "janitor itself is using it")
	case e.owner.State == owner.Alive:
		return is(report.Live, e.owner.Reason)
	case e.run != nil && e.run.Verdict == report.Live:
		return judgement{report.Live, obstacle{reason: e.run.Reason}, e.run.Due}
	case idle < e.limit && !e.forced && e.owner.Active.After(e.last):
		return judgement{report.Live, obstacle{reason: "its session was active " + human.Duration(idle) + " ago"}, e.owner.Active.Add(e.limit)}
	case idle < e.limit && !e.forced:
		return judgement{report.Live, obstacle{reason: "changed " + human.Duration(idle) + " ago"}, e.last.Add(e.limit)}
	case e.run != nil && e.run.Verdict != report.Dead:
		return is(e.run.Verdict, e.run.Reason)
	case e.err != nil:
		return is(report.Unknown, e.err.Error())
	case e.owner.State == owner.Unknown && e.owner.Reason != "":
		return is(report.Unknown, e.owner.Reason)
	case firm >= 0 || len(e.holds) > 0 && !e.forced:
		held := e.holds[max(firm, 0)]
		held.reason = allOf(e.holds, max(firm, 0)) + "; " + idleFor
		return judgement{verdict: report.Held, obstacle: held}
	case len(e.holds) > 0:
		return is(report.Dead, "forced, though "+allOf(e.holds, 0))
	case e.owner.State == owner.Gone:
		return is(report.Dead, idleFor+"; "+e.owner.Reason)
	case e.run != nil:
		return is(report.Dead, idleFor+"; "+e.run.Reason)
	}
	return is(report.Dead, idleFor)
}

// allOf gives every reason, and that at an index first.
func allOf(holds []obstacle, first int) string {
	text := holds[first].reason
	for i, o := range holds {
		if i != first {
			text += "; " + o.reason
		}
	}
	return text
}
