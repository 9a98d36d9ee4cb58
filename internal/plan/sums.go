package plan

import (
	"cmp"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// Size is the one figure that a report has for the item.
func (n *Node) Size() int64 {
	if n.Kind.About.Memory {
		return n.Share.Memory
	}
	return n.Share.Stored()
}

// Settled is the verdict after a sweep, which calls an item live that it found changed at the last moment.
func (n *Node) Settled() report.Verdict {
	if n.Is(kind.Spared) && n.Outcome().Reason != "" {
		return report.Live
	}
	return n.Verdict
}

// Totals sums up the wanted items by kind and verdict.
func (p *Plan) Totals() []report.Total {
	totals := []report.Total{}
	for n := range p.Wanted {
		verdict := n.Settled()
		if verdict == "" {
			continue
		}
		i := slices.IndexFunc(totals, func(t report.Total) bool { return t.Kind == n.Kind.Name && t.Verdict == verdict })
		if i < 0 {
			i, totals = len(totals), append(totals, report.Total{Kind: n.Kind.Name, Verdict: verdict})
		}
		t := &totals[i]
		t.Count++
		t.Bytes += n.Size()
		if n.IsGone() {
			t.Reaped++
			t.ReapedBytes += n.Size()
		}
	}
	slices.SortFunc(totals, func(a, b report.Total) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Verdict, b.Verdict))
	})
	return totals
}

// Sum adds up some items.
func Sum(nodes ...*Node) (sum report.Sum) {
	for _, n := range nodes {
		sum.Items++
		sum.Disk += n.Share.Stored()
		sum.Memory += n.Share.Memory
		if n.Taken() {
			sum.DeadDisk += n.Share.Disk
			sum.DeadMemory += n.Share.Memory
		}
	}
	return sum
}

// SumsBy adds up items under the names that they are given. It returns the biggest first, and never nil.
func SumsBy(nodes []*Node, name func(*Node) string) []report.Sum {
	groups := map[string][]*Node{}
	for _, n := range nodes {
		groups[name(n)] = append(groups[name(n)], n)
	}
	sums := make([]report.Sum, 0, len(groups))
	for name, group := range groups {
		sum := Sum(group...)
		sum.Name = name
		sums = append(sums, sum)
	}
	slices.SortFunc(sums, func(a, b report.Sum) int {
		return cmp.Or(cmp.Compare(max(b.Disk, b.Memory), max(a.Disk, a.Memory)), cmp.Compare(a.Name, b.Name))
	})
	return sums
}
