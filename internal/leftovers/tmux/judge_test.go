package tmux

import (
	"errors"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

func TestJudge(t *testing.T) {
	const idle, long = time.Hour, 2 * time.Hour
	trouble := errors.New("trouble")
	run := func(v report.Verdict) *lease.Judgement { return &lease.Judgement{Verdict: v, Reason: "its run"} }
	finished := listing{listed: true, status: terminated}
	for name, c := range map[string]struct {
		evidence
		want report.Verdict
	}{
		"unmanaged":                  {evidence{work: ended, quiet: long}, report.Foreign},
		"dead panes":                 {evidence{named: true, work: ended}, report.Dead},
		"attached":                   {evidence{named: true, work: ended, attached: true, run: run(report.Dead)}, report.Live},
		"idle at the limit":          {evidence{named: true, work: prompts, quiet: idle}, report.Dead},
		"idle under the limit":       {evidence{named: true, work: prompts, quiet: idle - 1}, report.Live},
		"active in the future":       {evidence{named: true, work: prompts, quiet: -long}, report.Live},
		"directory gone":             {evidence{named: true, work: prompts, dirsGone: true, quiet: idle}, report.Dead},
		"directory gone, typed into": {evidence{named: true, work: prompts, dirsGone: true}, report.Live},
		"agent, directory gone":      {evidence{named: true, work: busy, dirsGone: true, quiet: long}, report.Live},
		"shell awake":                {evidence{named: true, work: stirring, quiet: long}, report.Live},
		"processes unreadable":       {evidence{named: true, quiet: long, workErr: trouble}, report.Unknown},
		"run dead":                   {evidence{work: busy, run: run(report.Dead)}, report.Dead},
		"run dead, janitor inside":   {evidence{work: busy, run: run(report.Dead), hasJanitor: true}, report.Live},
		"run live":                   {evidence{work: ended, quiet: long, run: run(report.Live), listing: finished}, report.Live},
		"run kept":                   {evidence{work: ended, run: run(report.Held)}, report.Held},
		"run unknown":                {evidence{work: ended, run: run(report.Unknown)}, report.Unknown},
		"adoptions unreadable":       {evidence{named: true, work: ended, runErr: trouble}, report.Unknown},
		"terminated, quiet":          {evidence{work: busy, quiet: long, listing: finished}, report.Dead},
		"terminated, printing":       {evidence{work: busy, listing: finished}, report.Live},
		"terminated, untrusted":      {evidence{named: true, work: busy, quiet: long, listing: listing{listed: true, status: terminated, distrust: "no"}}, report.Held},
		"terminated, in doubt":       {evidence{work: busy, quiet: long, listing: listing{listed: true, status: terminated, registryErr: trouble}}, report.Unknown},
		"trust unknown":              {evidence{work: ended, listing: listing{listed: true, trustErr: trouble}}, report.Unknown},
		"dead without the word":      {evidence{named: true, work: ended, listing: listing{listed: true, distrust: "no"}}, report.Dead},
	} {
		if got, reason := judge(&c.evidence, idle); got != c.want || reason == "" {
			t.Errorf("%s: got %s (%s), want %s", name, got, reason, c.want)
		}
	}
}
