package waits

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// busyWait finds a loop, shell or Python, that only waits for a condition and has no deadline.
//
// A counter or a clock that the loop tests is a deadline. A loop that has no way out, runs in the background or does work
// between its checks is a daemon, a heartbeat or a sampler, and is left alone. So is one that lasts as long as a process works,
// such as a progress meter, and an OCF resource agent, whose manager keeps the deadline.
//
// It is milder if it waits for a person or for a job to finish, or is a Python loop that wakes only to look at the clock.
func busyWait() *rule.Rule {
	return &rule.Rule{
		Name: "busy-wait", Area: rule.Inefficiency, Severity: report.Low, Milder: report.Info, Effort: report.Small,
		Impact: "If the condition never comes, the script hangs for ever and keeps all that it holds.",
		Fix:    "Give the loop a deadline and fail when it passes, or block on the event itself.",
		Script: checkBusyWait,
		Python: checkPythonBusyWait,
	}
}

func checkBusyWait(p *rule.Pass, s *shell.Script) {
	if len(s.Calls("sleep")) == 0 || supervised(s) {
		return
	}
	seen := map[*shell.Stmt]bool{}
	for _, z := range p.SleepsOf(s, facts.EndlessPoll) {
		if seen[z.Loop] {
			continue
		}
		if seen[z.Loop] = true; !detached(z.Loop) && !outlastsWork(z.Loop) {
			p.Report(rule.LinesOf(z.Loop, z.Loop.Line, z.Line), "the loop sleeps and polls with no deadline").MildIf(patient(z))
		}
	}
}

// detached reports whether a loop runs in the background, where it holds nothing up.
func detached(loop *shell.Stmt) bool {
	return slices.ContainsFunc(facts.WithCallers([]*shell.Stmt{loop}), func(s *shell.Stmt) bool {
		return facts.Subshell(s) != nil && facts.Subshell(s).Background
	})
}

// outlastsWork knows the loop that is a "wait": it lasts as long as a process that nobody has told to stop.
func outlastsWork(loop *shell.Stmt) bool {
	return slices.ContainsFunc(facts.Head(loop.Inside()), func(s *shell.Stmt) bool { return facts.Runs(s, 1, facts.ProbesProcess) }) &&
		!facts.Earlier(loop, 8, func(s *shell.Stmt) bool { return facts.Kills(s) && facts.Subshell(s) == facts.Subshell(loop) })
}

// patient reports whether a loop waits for something that has no natural deadline, by its long step or by its words.
func patient(z facts.Sleep) bool {
	return z.Seconds >= 10 || facts.NameHas(z.Loop.Source(z.Loop.Cmd)[:min(len(z.Loop.Source(z.Loop.Cmd)), 2000)]+" "+z.Loop.Func.Declares(),
		"pause", "paused", "approval", "approve", "approved", "confirm", "resume", "human", "watch", "monitor", "follow", "parallel", "slot", "ctrl")
}

// supervised knows an OCF resource agent, whose every action the cluster manager ends at a deadline.
func supervised(s *shell.Script) bool {
	return len(s.Readers("OCF_SUCCESS")) > 0 || len(s.Readers("OCF_ERR_GENERIC")) > 0
}

func checkPythonBusyWait(p *rule.Pass, py *shell.Python) {
	for _, l := range pythonLoops(py) {
		if l.Endless() {
			p.Report(l.site, "the Python loop sleeps and polls with no deadline")
		} else if l.idle && l.Bounded && !l.counted {
			p.Report(l.site, "the Python loop wakes only to look at the clock").Mild().
				Fix = "Sleep, or wait on an event, until the nearest deadline."
		}
	}
}
