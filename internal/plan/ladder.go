package plan

import (
	"cmp"
	"slices"
)

// Sheds reports whether the item gives up bytes, or ends, with no need of the trash.
func (n *Node) Sheds() bool {
	return n.Remover != nil && (n.Remover.Final != "" || n.Part && n.Loses != "")
}

// FreesAtOnce reports whether taking the item frees most of its bytes. Any other only moves them to the trash.
func (n *Node) FreesAtOnce() bool {
	if n.Part {
		return n.Sheds() && (n.With == nil || n.With.Loses != "")
	}
	by := cmp.Or(n.With, n)
	return by.Sheds() || by.Remover != nil && by.Remover.Thins
}

// Climb picks, of items that only wait out a limit, the first few that have some bytes: what is had again,
// then other parts, then whole items, and among each the longest idle first.
func Climb(waiting []*Node, bytes int64) (picked []*Node) {
	sizes := map[*Node]int64{}
	for _, n := range waiting {
		if n.Part {
			sizes[n] += n.Share.Disk
		} else {
			sizes[cmp.Or(n.With, n)] += n.Share.Disk
		}
	}
	rung := func(n *Node) int {
		switch {
		case n.Sheds():
			return 0
		case n.Part:
			return 1
		}
		return 2
	}
	order := slices.DeleteFunc(slices.Clone(waiting), func(n *Node) bool { return sizes[n] == 0 })
	slices.SortStableFunc(order, func(a, b *Node) int { return cmp.Or(rung(a)-rung(b), cmp.Compare(b.Age, a.Age)) })
	for _, n := range order {
		if bytes > 0 {
			picked, bytes = append(picked, n), bytes-sizes[n]
		}
	}
	return picked
}
