package rules

import (
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func coarsePoll() *Rule {
	return &Rule{
		Name: "coarse-poll", Area: inefficiency, Severity: report.Info, Effort: report.Trivial,
		Finds: "a bounded poll that sleeps before it first checks, or in long steps",
		Notes: "A step of 5 s or more is long, and so is one of 1 s in a poll of a tmux pane. A loop that only a count ends polls for nothing. " +
			"Every other bounded poll is listed under \"sleeps that are fine\".",
		Impact: "The script waits on after the condition has come true.",
		Fix:    "Check first, then sleep for a fraction of a second.",
		Fires: []string{
			`for _ in $(seq 30); do
  sleep 1
  ready && break
done`,
			`for i in {1..20}; do
  tmux capture-pane -p -t =a: | grep -q ready && break
  sleep 1
done`,
			`for i in 1 2 3; do ready && break; sleep 10; done`,
			`while [ $n -lt 9 ]; do n=$((n+1)); sleep 1; if ready; then break; fi; done`,
			`python3 <<EOF
for _ in range(9):
    time.sleep(1)
    if ready():
        break
EOF`,
		},
		Quiet: []string{
			`for _ in $(seq 30); do
  ready && break
  sleep 1
done`,
			`for ((i=0; i<9; i++)); do [ -f x ] && break; sleep 0.2; done`,
			`until ready; do sleep 10; done`,
			`while :; do
  report
  turns=$((turns + 1))
  [ "$most" -gt 0 ] && [ "$turns" -ge "$most" ] && break
  sleep 300
done`,
			`python3 <<EOF
while time.monotonic() < end:
    if ready():
        break
    time.sleep(0.2)
EOF`,
		},
		script: func(p *Pass, s *shell.Script) {
			for _, z := range p.sleepsOf(s, boundedPoll) {
				judgePoll(p, siteOf(z.Stmt), z.seconds, z.early, watchesPane(z.loop))
			}
		},
		python: func(p *Pass, py *shell.Python) {
			for _, l := range pythonLoops(py) {
				if l.bounded && l.waits {
					judgePoll(p, linesOf(py.Stmt, l.sleepLine, l.sleepLine), l.seconds, l.early, false)
				}
			}
		},
	}
}

// longStep is the sleep, in seconds, that a person notices at the end of a wait.
const longStep = 5

func judgePoll(p *Pass, at Site, step float64, early, cheap bool) {
	switch {
	case early:
		p.report(at, "the poll sleeps %s before it first checks", span(step))
	case step >= longStep, cheap && step >= 1:
		p.report(at, "the poll checks only every %s", span(step))
	case step < 0:
		p.fine(at, "a bounded poll that checks before it sleeps")
	default:
		p.fine(at, "a bounded poll that checks every "+span(step))
	}
}
