package branches

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/git/merged"
	"github.com/janitor/janitor/report"
)

// evidence is what is known of one branch.
type evidence struct {
	trunk, ours, forced bool
	// use says what needs the branch, and cannot go with it.
	use string
	// last is when it last moved, and limit how long it lives after that.
	last  time.Time
	limit time.Duration
	proof merged.Proof
	// borrower is a repository that may need its commits, and has no copy.
	borrower string
	// err is what could not be read.
	err error
}

type judgement struct {
	verdict report.Verdict
	reason  string
	due     time.Time
}

// atRest reports whether all that is left to ask is what the branch holds.
func (e evidence) atRest(now time.Time) bool {
	return !e.trunk && e.use == "" && e.err == nil && !e.recent(now)
}

func (e evidence) recent(now time.Time) bool { return !e.forced && now.Sub(e.last) < e.limit }

// judge gives the verdict. A sign of life counts even if other evidence is missing; only "dead" needs all of it.
func judge(e evidence, now time.Time) judgement {
	is := func(v report.Verdict, reason string) judgement { return judgement{verdict: v, reason: reason} }
	idle := human.Duration(now.Sub(e.last))
	idleFor := "; idle for " + idle
	if !e.forced {
		idleFor += " (limit " + human.Duration(e.limit) + ")"
	}
	const notOurs = "it has no agent's prefix, and fits none of branches.patterns"
	switch {
	case e.trunk:
		return is(report.Foreign, "it is a trunk")
	case !e.ours && e.proof.How != "":
		return is(report.Foreign, notOurs+"; "+e.proof.String())
	case !e.ours:
		return is(report.Foreign, notOurs)
	case e.use != "":
		return is(report.Live, e.use)
	case e.recent(now):
		return judgement{report.Live, "changed " + idle + " ago", e.last.Add(e.limit)}
	case e.err != nil:
		return is(report.Unknown, e.err.Error())
	case e.proof.Err != nil:
		return is(report.Unknown, e.proof.Err.Error())
	case e.proof.How == "" && !e.forced:
		return is(report.Held, e.proof.String()+idleFor)
	case e.borrower != "" && !e.forced:
		return is(report.Held, e.borrower+" borrows this repository's objects, and may need its commits; "+e.proof.String()+idleFor)
	}
	return is(report.Dead, e.proof.String()+idleFor)
}
