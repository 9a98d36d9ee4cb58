package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// links is how the nodes relate.
type links struct {
	providers, sharers map[kind.Resource][]*Node
	// inner has all that lies in a node, at any depth.
	inner map[*Node][]*Node
}

func link(nodes []Node) links {
	l := links{map[kind.Resource][]*Node{}, map[kind.Resource][]*Node{}, map[*Node][]*Node{}}
	for i := range nodes {
		n := &nodes[i]
		for _, r := range n.Provides {
			l.providers[r] = append(l.providers[r], n)
		}
		for _, r := range n.Shares {
			l.sharers[r] = append(l.sharers[r], n)
		}
	}
	nestPaths(nodes)
	for i := range nodes {
		if n := &nodes[i]; n.Path == "" && len(n.Provides) > 0 {
			n.outer = smallestAround(n, l.providers[n.Provides[0]])
		}
	}
	for i := range nodes {
		for outer := nodes[i].outer; outer != nil; outer = outer.outer {
			l.inner[outer] = append(l.inner[outer], &nodes[i])
		}
	}
	return l
}

// nestPaths puts each node in the nearest one above it. Of two with one path, the later lies in the earlier.
func nestPaths(nodes []Node) {
	byPath := make(map[string]*Node, len(nodes))
	for i := range nodes {
		if n := &nodes[i]; n.Path != "" && n.Verdict != "" {
			n.outer, byPath[n.Path] = byPath[n.Path], n
		}
	}
	var (
		lastDir string
		around  *Node
	)
	for i := range nodes {
		n := &nodes[i]
		if n.Path == "" || n.Verdict == "" || n.outer != nil {
			continue
		}
		// The files of one directory come in a row, and may be a hundred thousand.
		if dir := parent(n.Path); dir != lastDir {
			lastDir, around = dir, nil
			for ; dir != "" && around == nil; dir = parent(dir) {
				around = byPath[dir]
			}
		}
		n.outer = around
	}
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// smallestAround picks, of the nodes that provide the same as n, the least that provides more.
// Of two that provide as much, the one that goes later is the outer.
func smallestAround(n *Node, others []*Node) (outer *Node) {
	compare := func(a, b *Node) int {
		return cmp.Or(cmp.Compare(len(a.Provides), len(b.Provides)), cmp.Compare(stageOf(a), stageOf(b)))
	}
	for _, other := range others {
		if compare(other, n) > 0 && (outer == nil || compare(other, outer) < 0) {
			outer = other
		}
	}
	return outer
}

func stageOf(n *Node) kind.Stage {
	if n.Remover == nil {
		return kind.StageAnchors
	}
	return n.Remover.Stage
}

// taker returns the node whose remover would take n, or nil. A tree takes all that is
// in it, since removing a part first would change it. What runs is ended by its own remover if it can be.
func taker(n *Node) (by *Node) {
	for at := n; at != nil && (by == nil || n.Path != ""); at = at.outer {
		if at.Goes {
			by = at
		}
	}
	return by
}

// removers returns the nodes that take a resource away no later than at a stage, or nil if it stays.
func (l links) removers(r kind.Resource, stage kind.Stage) (all []*Node) {
	inTime := func(n *Node) *Node {
		if by := taker(n); by != nil && stageOf(by) <= stage {
			return by
		}
		return nil
	}
	for _, n := range l.providers[r] {
		if by := inTime(n); by != nil {
			return []*Node{by}
		}
	}
	for _, n := range l.sharers[r] {
		all = append(all, inTime(n))
	}
	if slices.Contains(all, nil) {
		return nil
	}
	return all
}

// usersOf sorts the users of n into those that stay, and the nodes that take the others away by a stage.
func (l links) usersOf(n *Node, stage kind.Stage) (staying []kind.Use, needs []*Node) {
	for _, use := range n.UsedBy {
		by := l.removers(use.By, stage)
		if by == nil {
			staying = append(staying, use)
		}
		needs = append(needs, by...)
	}
	return staying, needs
}

// sessionOf is an item's own session, that of the item which it is a part of, or for
// one that an agent has made, that of the checkout which has it.
func (l links) sessionOf(n *Node) string {
	switch {
	case n.Verdict == "" || n.Verdict == report.Foreign:
		return ""
	case n.Owner.Session != "":
		return n.Owner.Session
	case n.Part && n.Path != "" && n.outer != nil:
		return l.sessionOf(n.outer)
	}
	for _, use := range n.UsedBy {
		for _, user := range l.providers[use.By] {
			if use.By == kind.Checkout(user.Path) && user.Verdict != report.Foreign && n.Owner.Agent != "" {
				return user.Owner.Session
			}
		}
	}
	return ""
}
