package plan

import (
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// admitServant is admit for an item that serves others, which have had their turn. If one of them stays, that is the reason to give.
func (r *resolver) admitServant(n *Node) {
	j := r.served(n)
	switch {
	case j == nil:
		r.admit(n)
	case n.Verdict == report.Dead || n.Verdict == report.Held && j.Verdict == report.Live:
		n.Judgement = j
	}
}

// served returns the verdict on an item that serves one which stays, or nil. It is held or unknown as that one is, and else live.
func (r *resolver) served(n *Node) *kind.Judgement {
	for _, use := range n.Serves {
		masters := r.providers[use.By]
		if len(masters) == 0 || !masters[0].Wanted {
			return &kind.Judgement{Verdict: report.Live, Reason: use.Reason}
		}
		master := masters[0]
		if taker(master) != nil {
			continue
		}
		staying, _ := r.usersOf(master, stageOf(master))
		if i := slices.IndexFunc(staying, r.isNoServant); i >= 0 {
			return &kind.Judgement{Verdict: report.Live, Reason: use.Reason + ": " + staying[i].Reason}
		}
		j := *master.Judgement
		j.Reason = use.Reason + ": " + j.Reason
		if j.Verdict != report.Held && j.Verdict != report.Unknown {
			j.Verdict = report.Live
		}
		return &j
	}
	return nil
}

func (r *resolver) isNoServant(use kind.Use) bool {
	return !slices.ContainsFunc(r.providers[use.By], func(n *Node) bool { return len(n.Serves) > 0 })
}

// masters returns the nodes that take away what n serves.
func (r *resolver) masters(n *Node) (all []*Node) {
	for _, use := range n.Serves {
		all = append(all, r.removers(use.By, kind.StageAnchors)...)
	}
	return all
}
