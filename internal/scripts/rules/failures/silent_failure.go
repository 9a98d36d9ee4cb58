package failures

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// silentFailure finds `|| true` with the output discarded on a command that changes state, and a long `set +e`.
//
// A command that only reads may fail quietly. `set +e` is long if it covers more than 10 commands. A function that is there to
// publish or notify must not end in `|| true`, even with its output kept.
func silentFailure() *rule.Rule {
	return &rule.Rule{
		Name: "silent-failure", Area: rule.Robustness, Severity: report.Info, Effort: report.Trivial,
		Impact: "A step fails and leaves no trace, so the leak or the stale state shows up far from its cause.",
		Fix:    "Test for the one failure that is expected, and let the others be seen.",
		Script: checkSilentFailure,
	}
}

// longLapse is the number of commands past which "set +e" covers more than the command that it was meant for.
const longLapse = 10

func checkSilentFailure(p *rule.Pass, s *shell.Script) {
	for _, st := range s.Stmts {
		if !facts.Excuses(st) {
			continue
		}
		tried := s.Stmts[st.Index+1]
		tree := facts.Head(tried.Tree())
		if i := slices.IndexFunc(tree, facts.ChangesState); i >= 0 && (facts.Discards(tree[i]) || facts.Discards(tried)) {
			p.Report(rule.SiteOf(st), "a failure of %s is neither shown nor acted on", rule.Brief(tree[i].Name))
		} else if name := st.Func.Declares(); st.Next == nil && name != "" && st.Parent.Parent == st.Func && facts.NameHas(name, "publish", "notify", "emit") {
			p.Report(rule.SiteOf(st), "%s reports success when it has delivered nothing", rule.Brief(name)).Fix = "Keep going, but say so: `|| echo ... >&2`."
		}
	}
	sets := s.Calls("set")
	for i, set := range sets {
		if (shell.Options{Errexit: true}).After(set).Errexit {
			continue
		}
		last := s.Stmts[len(s.Stmts)-1]
		if set.Func != nil {
			last = s.Stmts[set.Func.Last]
		}
		for _, next := range facts.Head(sets[i+1:]) {
			if next.Func == set.Func && (shell.Options{}).After(next).Errexit {
				last = s.Stmts[next.Index-1]
				break
			}
		}
		covered := slices.Clone(facts.Head(s.Stmts[set.Index : max(set.Index, last.Index)+1]))
		if len(slices.DeleteFunc(covered, func(st *shell.Stmt) bool { return !facts.Acts(st) })) > longLapse {
			p.Report(rule.SiteOf(set), "set +e hides failures for the next %d lines", last.EndLine()-set.Line).
				Fix = "Keep set -e, and write `command || status=$?` where a failure is expected."
		}
	}
}
