package lease

import (
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// Judgement is the verdict on a run, which its marker, refs and diff share.
type Judgement struct {
	Verdict report.Verdict
	Reason  string
	// Proven says that the run is live by a process, and not just by its heartbeat.
	Proven bool
	// Due is when the lease runs out, if the verdict rests on it.
	Due time.Time
}

// Judge applies the first line of the liveness table that fits. A nil marker
// is a run that has none.
func Judge(m *Marker, ttl time.Duration, now time.Time) Judgement {
	switch {
	case m == nil:
		return Judgement{Verdict: report.Dead, Reason: "its run has no marker"}
	case m.Locked:
		return Judgement{Verdict: report.Live, Reason: "a running process holds the run's lock", Proven: true}
	case m.Err != nil:
		return Judgement{Verdict: report.Unknown, Reason: fmt.Sprintf("cannot read the marker %s: %v", m.Path, m.Err)}
	case m.Info.Oddity() != "":
		return Judgement{Verdict: report.Foreign, Reason: "the run's marker is " + m.Info.Oddity()}
	case m.Owner != nil && m.OwnerState == proc.Running:
		return Judgement{Verdict: report.Live, Reason: fmt.Sprintf("its owner, pid %d, is running", m.Owner.PID), Proven: true}
	case m.Released:
		return Judgement{Verdict: report.Dead, Reason: "the agent session that began the run has ended"}
	case m.Owner != nil && m.OwnerState == proc.Gone:
		return Judgement{Verdict: report.Dead, Reason: fmt.Sprintf("its owner, pid %d, is gone", m.Owner.PID)}
	}
	beat := m.Info.ModTime()
	switch age := now.Sub(beat); {
	case age < -time.Minute:
		return Judgement{Verdict: report.Live, Reason: "its last heartbeat is in the future", Due: beat.Add(ttl)}
	case age < ttl:
		return Judgement{Verdict: report.Live, Reason: "its last heartbeat was " + human.Duration(age) + " ago", Due: beat.Add(ttl)}
	case m.Owner != nil && m.OwnerState == proc.Unreadable:
		return Judgement{Verdict: report.Unknown, Reason: fmt.Sprintf("cannot tell whether its owner, pid %d, is running", m.Owner.PID)}
	default:
		return Judgement{Verdict: report.Dead, Reason: "no heartbeat for " + human.Duration(age) + " (limit " + human.Duration(ttl) + ")"}
	}
}
