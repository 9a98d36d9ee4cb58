package hazards

import (
	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// tmuxPrefixTarget finds a tmux command that types into, restarts or changes a target which tmux may match by prefix.
//
// A target is exact if it has `=`, is an id, was printed by tmux, holds a time or a process id, or has just been looked up by
// its whole name. Commands that only read are left alone, and kills are `unguarded-delete`'s.
//
// It is milder if the name is fixed and ends in no number, ends in an id or a role, was just made, names its server too or may
// be an id; it is in a skill or in the text of a trap; or the command only changes layout or settings.
func tmuxPrefixTarget() *rule.Rule {
	return &rule.Rule{
		Name: "tmux-prefix-target", Area: rule.Robustness, Severity: report.Medium, Milder: report.Info, Effort: report.Trivial,
		Impact: "Once worker-1 is gone, what was meant for it goes to worker-10.",
		Fix:    exactTarget,
		Script: checkTmuxPrefixTarget,
	}
}

func checkTmuxPrefixTarget(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Commands() {
		for call := range facts.TmuxCalls(st) {
			types := call.Is("send-keys", "paste-buffer", "respawn-pane", "respawn-window")
			if !types && !call.Arranges() {
				continue
			}
			if target, loose := looseTarget(st, call); loose > exact {
				p.Report(rule.SiteOf(st), "tmux takes the target %s as a prefix, so %s can reach another", rule.Brief(target), call.Command).
					MildIf(!types || loose < sibling || facts.InTrap(st))
				break
			}
		}
	}
}
