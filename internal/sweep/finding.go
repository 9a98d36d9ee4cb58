package sweep

import (
	"cmp"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

// reporter turns a plan's items into findings.
type reporter struct {
	*Plan
	// reapKind has the command for each kind, which a hundred thousand findings may share.
	reapKind map[*kind.Kind]string
}

func (p *Plan) reporter() reporter {
	r := reporter{p, map[*kind.Kind]string{}}
	for _, s := range p.scans {
		r.reapKind[s.kind] = ReapCommand(p.env, s.kind.Name)
	}
	return r
}

// Finding is what an audit says of one of the plan's items.
func (p *Plan) Finding(n *plan.Node) report.Finding { return p.reporter().found(n) }

// keyOf is the part of a finding that its ID follows from.
func keyOf(it *kind.Item) report.Finding {
	return report.Finding{ID: it.ID, Kind: it.Kind.Name, Rule: it.Rule, Target: it.Target, Repo: it.Repo()}
}

// large is the size from which a dead item is a matter of disk or memory, and not of tidiness.
const large = 1 << 30

// usual is the severity, the effort and the advice that go with an item's verdict.
func usual(n *plan.Node) (report.Severity, report.Effort, string) {
	switch {
	case n.Verdict == report.Dead && n.Size() >= large:
		return report.High, report.Trivial, ""
	case n.Verdict == report.Dead:
		return report.Medium, report.Trivial, ""
	case n.Verdict == report.Unknown:
		return report.High, report.Small, "mend that, and run janitor again"
	case n.Verdict == report.Held || n.Verdict == "":
		return report.Low, report.Small, "look at it, and remove it by hand if it is not needed"
	}
	return report.Info, report.Trivial, "nothing to do"
}

// found is an item's finding in an audit.
func (r reporter) found(n *plan.Node) report.Finding {
	severity, effort, advice := usual(n)
	f := keyOf(n.Item)
	f.Verdict, f.Reason, f.Fix = n.Verdict, n.Reason, r.fixOf(n, advice)
	f.Severity, f.Effort = cmp.Or(n.Severity, severity), cmp.Or(n.Effort, effort)
	f.Run, f.Owner = n.Owner.Run, cmp.Or(n.Owner.Other, n.Owner.Agent)
	f.Agent, f.Session = n.Owner.Agent, n.Session
	f.Size, f.Age, f.Details, f.Final = n.Size(), n.Age, n.Details, n.Taken() && n.Final()
	f.PartlyFinal = n.Taken() && n.PartlyFinal()
	return f
}

// foreseen is an item's finding in a dry run.
func (r reporter) foreseen(n *plan.Node) report.Finding {
	f := r.found(n)
	f.Action = report.Kept
	if n.Taken() {
		f.Action = report.WouldReap
	}
	return f
}

// done is an item's finding after a sweep.
func (r reporter) done(n *plan.Node) report.Finding {
	f := r.found(n)
	f.Action, f.Verdict, f.Final = report.Kept, n.Settled(), n.Is(kind.Removed) && n.Final()
	f.PartlyFinal = n.Is(kind.Removed) && n.PartlyFinal()
	if n.IsGone() {
		f.Action = report.Reaped
	} else if n.Is(kind.Failed) {
		f.Action = report.Failed
	}
	if !n.Pending() {
		f.Reason = cmp.Or(n.Outcome().Reason, f.Reason)
	}
	if f.Verdict != n.Verdict {
		f.Severity, f.Effort, f.Fix = report.Info, report.Trivial, "nothing to do"
	}
	return f
}
