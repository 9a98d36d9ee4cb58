package rules

import (
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func fixedSleep() *Rule {
	return &Rule{
		Name: "fixed-sleep", Area: inefficiency, Severity: report.Info, Effort: report.Small,
		Finds: "any other fixed sleep after an action",
		Notes: "A sleep in a poll, in the background, at the start of a block or of a length that is not known is left " +
			"alone, and so is one between two samples of the same thing.",
		Impact: "The script always pays the whole wait, and still fails when the action takes longer.",
		Fix:    "Poll for the effect of the action, with a deadline.",
		Fires: []string{
			`tmux send-keys -t "=$name:" /exit Enter
sleep 3
tmux kill-session -t "=$name"`,
			`kill "$pid"; sleep 0.5`,
			`GRACE=5
stop_it
sleep "$GRACE"`,
			`for s in a b; do stop "$s"; sleep 2; done`,
			`echo stop >"$control"
sleep 2`,
		},
		Quiet: []string{
			`tmux send-keys -t "=$name:" /exit Enter
for _ in $(seq 30); do
  tmux has-session -t "=$name" || break
  sleep 0.1
done`,
			`(sleep 30; kill "$pid") &`,
			`server &
sleep 1
client`,
			`a=$(cpu_ticks)
sleep 2
b=$(cpu_ticks)`,
			`for i in 1 2 3; do measure; sleep 1; done`,
			`setup
sleep infinity`,
		},
		script: func(p *Pass, s *shell.Script) {
			for _, z := range p.sleepsOf(s, afterAction) {
				p.report(siteOf(z.Stmt), "sleeps %s after line %d, whether or not that is done", span(z.seconds), z.cause.Line)
			}
		},
	}
}
