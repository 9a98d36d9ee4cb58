package cursors

import (
	"errors"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

func TestJudge(t *testing.T) {
	now := time.Unix(1e9, 0)
	old, recent := now.Add(-time.Hour), now.Add(-time.Hour+time.Second)
	cursor := func(e evidence) judgement { return judgeCursor(e, time.Hour, now) }
	for name, c := range map[string]struct {
		got  judgement
		want report.Verdict
	}{
		"stale":                  {cursor(evidence{written: old}), report.Dead},
		"fresh":                  {cursor(evidence{written: recent, incomplete: true}), report.Live},
		"future":                 {cursor(evidence{written: now.Add(time.Hour)}), report.Live},
		"waited on":              {cursor(evidence{written: old, waiters: 1}), report.Live},
		"pipeline waits":         {cursor(evidence{written: old, pipelineWaits: true}), report.Live},
		"fresh pipeline":         {cursor(evidence{written: old, pipelineWritten: recent}), report.Live},
		"incomplete":             {cursor(evidence{written: old, incomplete: true}), report.Unknown},
		"old temp, writer gone":  {judgeLeftover(old, proc.ErrGone, leftoverGrace, now), report.Dead},
		"new temp, writer gone":  {judgeLeftover(recent, proc.ErrGone, leftoverGrace, now), report.Live},
		"old temp, writer runs":  {judgeLeftover(old, nil, leftoverGrace, now), report.Live},
		"old temp, cannot check": {judgeLeftover(old, errors.New("denied"), leftoverGrace, now), report.Unknown},
	} {
		if c.got.verdict != c.want {
			t.Errorf("%s: %s (%s), want %s", name, c.got.verdict, c.got.reason, c.want)
		}
	}
}
