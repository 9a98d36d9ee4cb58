package waits

import (
	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// coarsePoll finds a bounded poll that sleeps before it first checks, or in long steps.
//
// A step of 5 s or more is long, and so is one of 1 s in a poll of a tmux pane. A loop that only a count ends polls for
// nothing. Every other bounded poll is listed under "sleeps that are fine".
func coarsePoll() *rule.Rule {
	return &rule.Rule{
		Name: "coarse-poll", Area: rule.Inefficiency, Severity: report.Info, Effort: report.Trivial,
		Impact: "The script waits on after the condition has come true.",
		Fix:    "Check first, then sleep for a fraction of a second.",
		Script: func(p *rule.Pass, s *shell.Script) {
			for _, z := range p.SleepsOf(s, facts.BoundedPoll) {
				judgePoll(p, rule.SiteOf(z.Stmt), z.Seconds, z.Early, facts.WatchesPane(z.Loop))
			}
		},
		Python: func(p *rule.Pass, py *shell.Python) {
			for _, l := range pythonLoops(py) {
				if l.Bounded && l.Waits {
					judgePoll(p, rule.LinesOf(py.Stmt, l.sleepLine, l.sleepLine), l.seconds, l.early, false)
				}
			}
		},
	}
}

// longStep is the sleep, in seconds, that a person notices at the end of a wait.
const longStep = 5

func judgePoll(p *rule.Pass, at rule.Site, step float64, early, cheap bool) {
	switch {
	case early:
		p.Report(at, "the poll sleeps %s before it first checks", span(step))
	case step >= longStep, cheap && step >= 1:
		p.Report(at, "the poll checks only every %s", span(step))
	case step < 0:
		p.Approve(at, "a bounded poll that checks before it sleeps")
	default:
		p.Approve(at, "a bounded poll that checks every "+span(step))
	}
}
