package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func sleepAfterSpawn() *Rule {
	return &Rule{
		Name: "sleep-after-spawn", Area: inefficiency, Severity: report.Low, Effort: report.Small,
		Finds: "a fixed sleep that stands in for a readiness check after `&` or `tmux new-session`",
		Notes: "The spawn may be in a function of the same file. The rule is quiet if a poll follows the sleep, or if the " +
			"next command kills the process or waits for it.",
		Lesser: "the next command neither types into the process nor connects to it",
		Impact: "On a fast machine the time is wasted; on a loaded one the next step runs before the process is ready.",
		Fix:    "Poll for a sign of readiness, with a deadline.",
		Fires: []string{
			`tmux new-session -d -s "$name" claude
sleep 5
tmux send-keys -t "=$name:" "$task" Enter`,
			`server &
pid=$!
echo started
sleep 2
curl localhost`,
		},
		Mild: []string{
			`tmux -L x new -d -s a && sleep 1`,
			`start() { nohup server >log 2>&1 & }
start
sleep "$WAIT"
client`,
			`tmux new-session -d -s a
tmux send-keys -t =a: claude Enter
sleep 3`,
			`if [ -n "$x" ]; then a & else b & fi
sleep 1
use`,
		},
		Quiet: []string{
			`server &
for _ in $(seq 50); do
  curl -fs localhost:8080 && break
  sleep 0.1
done`,
			`record &
sleep 10
kill $!`,
			`make
sleep 1`,
			`work &
sleep 5 &
wait`,
			`for h in a b; do
  job "$h" &
  sleep 1
done`,
			`work &
pid=$!
sleep 60 && kill $pid &
wait $pid`,
		},
		script: func(p *Pass, s *shell.Script) {
			for _, z := range p.sleepsOf(s, afterSpawn) {
				p.report(siteOf(z.Stmt), "sleeps %s and trusts that what line %d started is ready", span(z.seconds), z.cause.Line).
					noiseIf(z.Next == nil || !slices.ContainsFunc(head(z.Next.Tree()), talksTo))
			}
		},
	}
}

func talksTo(s *shell.Stmt) bool {
	call, _ := tmux(s)
	return call.is("send-keys", "paste-buffer") || s.Is("curl", "wget", "nc", "psql", "redis-cli")
}
