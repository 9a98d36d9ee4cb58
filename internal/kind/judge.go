package kind

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// JudgeFile is the verdict on a file of a known shape that has no evidence but
// its own: it must be a plain file of ours, and it lives for ttl after its last
// change. A change in the future counts as recent.
func JudgeFile(info fsx.Info, ttl time.Duration, now time.Time) (report.Verdict, string) {
	if odd := info.Oddity(); odd != "" {
		return report.Foreign, "it is " + odd
	}
	age := now.Sub(info.ModTime())
	if age < ttl {
		return report.Live, "changed " + human.Duration(age) + " ago"
	}
	return report.Dead, "unchanged for " + human.Duration(age) + " (limit " + human.Duration(ttl) + ")"
}

// JudgeOwner is the verdict on an item whose owner is not proved gone.
func JudgeOwner(answer owner.Answer) Judgement {
	if answer.State == owner.Alive {
		return Judgement{Verdict: report.Live, Reason: answer.Reason}
	}
	return Judgement{Verdict: report.Unknown, Reason: answer.Reason}
}
