package cursors

import (
	"cmp"
	"errors"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

const (
	ruleCursor   = "wait-cursor"
	ruleLeftover = "leftover-temp"
	ruleNearMiss = "near-miss"
	ruleForeign  = "foreign-cursor"
)

// leftoverGrace is how old a temp file must be. A write takes milliseconds, but
// its writer may be in another container, where we cannot see its pid.
const leftoverGrace = time.Hour

// judgement is a verdict. What it leaves empty takes the usual value.
type judgement struct {
	verdict  report.Verdict
	reason   string
	fix      *kind.Fix
	rule     string
	severity report.Severity
	due      time.Time
}

func (j judgement) apply(it *kind.Item) {
	it.Judged(j.verdict, j.reason)
	it.SetDue(j.due)
	it.Rule, it.Severity, it.Fix = cmp.Or(j.rule, it.Rule), cmp.Or(j.severity, it.Severity), cmp.Or(j.fix, it.Fix)
	if j.verdict == report.Dead {
		it.Remover = remove.File
	}
}

// evidence is what is known of a cursor that is a plain file of ours.
type evidence struct {
	// written is its last write, and pipelineWritten the last to any cursor of its pipeline.
	written, pipelineWritten time.Time
	waiters                  int
	pipelineWaits            bool
	// incomplete says that a waiter or a fresher cursor may have been missed.
	incomplete bool
}

func judgeCursor(e evidence, ttl time.Duration, now time.Time) judgement {
	age, pipelineAge := now.Sub(e.written), now.Sub(e.pipelineWritten)
	j := judgement{verdict: report.Live}
	switch {
	case e.waiters > 0:
		j.reason = "a waiter is running"
	case age < ttl:
		j.reason, j.due = "written "+human.Duration(age)+" ago", e.written.Add(ttl)
	case e.pipelineWaits:
		j.reason = "stale, but a waiter of its pipeline is running"
	case pipelineAge < ttl:
		j.reason = "stale, but another cursor of its pipeline was written " + human.Duration(pipelineAge) + " ago"
		j.due = e.pipelineWritten.Add(ttl)
	case e.incomplete:
		j.verdict, j.reason = report.Unknown, "stale, but its pipeline may be in use: not all of its cursors and waiters could be read"
	default:
		j.verdict = report.Dead
		j.reason = "stale: unwritten for " + human.Duration(age) + " (limit " + human.Duration(ttl) +
			") and its pipeline is idle; an agent that reuses the name would resume from a long-gone message"
	}
	return j
}

// judgeLeftover judges a temp file. writerErr is the result of looking for its writer.
func judgeLeftover(written time.Time, writerErr error, grace time.Duration, now time.Time) judgement {
	const lost = "leftover of a write that never finished, so its agent saw messages twice or missed some"
	gone, old := errors.Is(writerErr, proc.ErrGone), now.Sub(written) >= grace
	switch {
	case gone && old:
		return judgement{verdict: report.Dead, reason: lost + "; its writer is gone"}
	case gone:
		return judgement{
			verdict: report.Live, severity: report.Low, due: written.Add(grace),
			reason: lost + "; it is too new to reap", fix: kind.Advice("once it is an hour old", "janitor", "reap"),
		}
	case !old:
		return judgement{verdict: report.Live, reason: "a write may be in progress", due: written.Add(grace)}
	case writerErr != nil:
		return judgement{verdict: report.Unknown, reason: "cannot tell whether its writer is running: " + writerErr.Error()}
	}
	return judgement{
		verdict: report.Live, severity: report.Low,
		reason: lost + "; a running process has its writer's pid", fix: kind.Advice("remove it by hand if that process is not the writer"),
	}
}

// judgeOddity judges what has a cursor's name and is not a plain file of ours.
func judgeOddity(odd string, temp bool) judgement {
	j := judgement{
		verdict: report.Foreign, rule: ruleForeign, severity: report.High,
		reason: "it is " + odd + ": an agent of this user cannot trust it, so it starts from the tip and misses messages",
		fix:    kind.Advice("find out who made it and remove it, or give each user a directory with EGG_WAIT_CURSOR_DIR"),
	}
	if temp {
		j.severity = report.Medium
		j.reason = "it is " + odd + " at a cursor's temp name: a writer with that pid may fail to store its cursor, and repeat messages"
	}
	return j
}
