package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// Resolve gives each item its last verdict. It changes no item.
//
//  1. An item goes only if all that it contains may go. Keeping a thing keeps what is inside it and what holds it.
//  2. An item goes only if each of its users goes too, and no later. A failed scan keeps what it might have used.
//     One that serves another goes only if that does.
//  3. Each byte belongs to the innermost wanted item that has it.
//  4. The anchor of a run stays while a part of the run was left out, or cannot be judged.
//
// It begins with all that may go and only ever takes back, so items that use only each other go together.
func Resolve(g Graph, holds Holds, p Policy) *Plan {
	r := resolver{nodes: make([]Node, len(g.Items)), failures: g.Failures, holds: holds, policy: p}
	for i, it := range g.Items {
		r.nodes[i] = Node{Item: it, Judgement: &it.Judgement, Share: it.Cost, Wanted: p.wants(it)}
	}
	r.links = link(r.nodes)
	var related, servants []*Node
	for i := range r.nodes {
		n := &r.nodes[i]
		n.Session = r.sessionOf(n)
		if len(n.Serves) > 0 {
			servants = append(servants, n)
			continue
		}
		r.admit(n)
		if n.Goes && len(n.UsedBy)+len(r.inner[n]) > 0 {
			related = append(related, n)
		}
	}
	for _, n := range servants {
		r.admitServant(n)
		if n.Goes {
			related = append(related, n)
		}
	}
	for settled := false; !settled; {
		settled = true
		for _, n := range related {
			if j := r.obstacle(n); n.Goes && j != nil {
				n.Judgement, n.Goes, settled = j, false, false
			}
		}
	}
	r.holdAnchors()
	for i := range r.nodes {
		r.conclude(&r.nodes[i])
	}
	for i := range r.nodes {
		n := &r.nodes[i]
		n.Goes = n.Goes && n.With == nil
	}
	return &Plan{r.nodes}
}

type resolver struct {
	links
	nodes    []Node
	failures []Failure
	holds    Holds
	policy   Policy
}

// admit lets a dead item go, unless something other than its users and its contents keeps it.
func (r *resolver) admit(n *Node) {
	if n.Verdict != report.Dead || !n.Wanted {
		return
	}
	if j := r.objection(n); j != nil {
		n.Judgement = j
		return
	}
	n.Goes = n.Reapable()
}

func (r *resolver) objection(n *Node) *kind.Judgement {
	for at := n; at != nil; at = at.outer {
		if j := r.kept(at, n, at != n); j != nil {
			return j
		}
	}
	for _, f := range r.failures {
		if f.Kind.MightUse != nil && (f.In == nil || f.In == n.Home) && f.Kind.MightUse(n.Item) {
			return &kind.Judgement{Verdict: report.Unknown, Reason: f.Err.Error()}
		}
	}
	// Two kinds have judged the very same thing, and the one that keeps it wins.
	if twin := n.outer; twin != nil && n.Path != "" && twin.Path == n.Path && !mayGo(twin.Item) {
		return &twin.Item.Judgement
	}
	if hold := r.policy.off(n.Item); hold != nil {
		return held(hold, "", n)
	}
	return nil
}

// mayGo reports whether an item's own evidence lets it go with another. What is foreign to one kind is for the other to judge.
func mayGo(it *kind.Item) bool { return it.Verdict == report.Dead || it.Verdict == report.Foreign }

// kept returns the verdict on n if the user has kept at, which is n or lies in or around it.
func (r *resolver) kept(at, n *Node, around bool) *kind.Judgement {
	switch hold, err := r.holds(at.Item); {
	case err != nil:
		return &kind.Judgement{Verdict: report.Unknown, Reason: err.Error(), Fix: kind.Advice("mend that file, or remove it to release every hold")}
	case hold == nil || around && hold.Inside:
		return nil
	case at == n:
		return held(hold, "", n)
	default:
		return held(hold, at.Target+": ", n)
	}
}

// held is only information: the user has asked for it.
func held(hold *kind.Hold, about string, n *Node) *kind.Judgement {
	j := &kind.Judgement{Verdict: report.Held, Reason: about + hold.Why + "; " + n.Item.Reason, Severity: report.Info, Effort: report.Trivial, Fix: hold.Fix}
	j.SetDue(hold.Until)
	return j
}

// obstacle returns the verdict on an item that its users or its contents keep, or nil.
func (r *resolver) obstacle(n *Node) *kind.Judgement {
	if j := cmp.Or(r.used(n, stageOf(n)), r.served(n)); j != nil {
		return j
	}
	for _, in := range r.inner[n] {
		if j := cmp.Or(r.kept(in, n, false), r.used(in, stageOf(n))); j != nil {
			return j
		}
		own := in.Item.Judgement
		yields := r.policy.Forced[n.Key()] && (own.Waits() || own.Verdict == report.Held)
		if !mayGo(in.Item) && !in.Part && !yields {
			own.Reason = "it holds " + in.Target + ", which stays: " + own.Reason
			return &own
		}
	}
	return nil
}

// used returns the verdict on an item that has a user which is still there at a stage, or nil.
func (r *resolver) used(n *Node, stage kind.Stage) *kind.Judgement {
	staying, _ := r.usersOf(n, stage)
	if len(staying) == 0 {
		return nil
	}
	reason := staying[0].Reason
	if len(staying) > 1 {
		reason += " (one of " + strconv.Itoa(len(staying)) + " that use it)"
	}
	return &kind.Judgement{Verdict: report.Live, Reason: reason}
}

func (r *resolver) holdAnchors() {
	type run struct {
		home *kind.Repo
		key  string
	}
	unfinished := map[run]bool{}
	for i := range r.nodes {
		n := &r.nodes[i]
		leftOut := n.Verdict == report.Dead && r.policy.Skipped[n.Key()]
		if n.Owner.Run != "" && (leftOut || n.Verdict == report.Unknown) {
			unfinished[run{n.Home, n.Owner.Run}] = true
		}
	}
	for i := range r.nodes {
		if n := &r.nodes[i]; n.Goes && n.Anchor() && unfinished[run{n.Home, n.Owner.Run}] {
			n.WaitForRun()
		}
	}
}

// WaitForRun leaves an anchor in place for a later sweep.
func (n *Node) WaitForRun() {
	j := *n.Judgement
	j.Reason = "it stays until the rest of its run is gone; " + j.Reason
	n.Judgement, n.Goes = &j, false
}

// conclude gives a node what follows once it is settled which go.
func (r *resolver) conclude(n *Node) {
	switch by := taker(n); {
	case by != nil:
		_, needs := r.usersOf(n, stageOf(by))
		for _, needed := range needs {
			if needed != by && !slices.Contains(by.Needs, needed) {
				by.Needs = append(by.Needs, needed)
			}
		}
		by.Follows = append(by.Follows, r.masters(n)...)
		if by != n {
			n.With, n.Judgement = by, &kind.Judgement{Verdict: report.Dead, Reason: "it goes with " + by.Target}
		}
	case n.Verdict != report.Foreign && n.Verdict != "":
		// A user is the plainest sign of life, whatever else is known or missing.
		n.Judgement = cmp.Or(r.used(n, stageOf(n)), n.Judgement)
	}
	for outer := n.outer; outer != nil && n.Wanted; outer = outer.outer {
		if outer.Wanted {
			outer.Share = outer.Share.Less(n.Cost)
			break
		}
	}
}
