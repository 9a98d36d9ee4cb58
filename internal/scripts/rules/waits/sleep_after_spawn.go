package waits

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// sleepAfterSpawn finds a fixed sleep that stands in for a readiness check after `&` or `tmux new-session`.
//
// The spawn may be in a function of the same file. The rule is quiet if a poll follows the sleep, or if the next command kills
// the process or waits for it.
//
// It is milder if the next command neither types into the process nor connects to it.
func sleepAfterSpawn() *rule.Rule {
	return &rule.Rule{
		Name: "sleep-after-spawn", Area: rule.Inefficiency, Severity: report.Low, Milder: report.Info, Effort: report.Small,
		Impact: "On a fast machine the time is wasted; on a loaded one the next step runs before the process is ready.",
		Fix:    "Poll for a sign of readiness, with a deadline.",
		Script: func(p *rule.Pass, s *shell.Script) {
			for _, z := range p.SleepsOf(s, facts.AfterSpawn) {
				p.Report(rule.SiteOf(z.Stmt), "sleeps %s and trusts that what line %d started is ready", span(z.Seconds), z.Cause.Line).
					MildIf(z.Next == nil || !slices.ContainsFunc(facts.Head(z.Next.Tree()), talksTo))
			}
		},
	}
}

func talksTo(s *shell.Stmt) bool {
	call, _ := facts.Tmux(s)
	return call.Is("send-keys", "paste-buffer") || s.Is("curl", "wget", "nc", "psql", "redis-cli")
}
