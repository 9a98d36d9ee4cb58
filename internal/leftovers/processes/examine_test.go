package processes

import (
	"testing"

	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

func TestAnApplicationNeedNotHaveAWindow(t *testing.T) {
	browser := []string{"Chromium", "--headless", "--remote-debugging-pipe"}
	for name, c := range map[string]struct {
		args          []string
		open          proc.Inside
		plain, forced report.Verdict
	}{
		"a headless browser":    {browser, proc.Inside{App: true, Window: true}, report.Dead, report.Dead},
		"a tool in a bundle":    {[]string{"tool", "--enable-automation"}, proc.Inside{App: true}, report.Held, report.Dead},
		"a window in no bundle": {[]string{"mpv"}, proc.Inside{Window: true}, report.Foreign, report.Foreign},
	} {
		p := &process{args: c.args, open: c.open}
		p.open.Out.Lost = true
		tr := &tree{members: []*process{p}, roots: []*process{p}, evidence: evidence{owner: owner.Answer{State: owner.Gone}}}
		new(survey).examine(tr, nil)
		plain := judge(tr.evidence, tr.spoke).verdict
		tr.forced = true
		if forced := judge(tr.evidence, tr.spoke).verdict; plain != c.plain || forced != c.forced {
			t.Errorf("%s is %s, and with force %s", name, plain, forced)
		}
	}
}
