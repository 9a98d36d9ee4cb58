// Package plan resolves the items of all kinds at once: what goes, after what, and whose each byte is.
// It is pure: it names no kind, and touches no file, process or clock.
// It imports only kind, report and helpers.
package plan

import "github.com/janitor/janitor/internal/kind"

// Plan is a verdict on each item that takes all the others into account.
type Plan struct {
	// Nodes is in the order of the items.
	Nodes []Node
}

// Node is an item in a plan.
type Node struct {
	*kind.Item
	// Judgement is the last word. Item.Judgement stays that of the item's own evidence.
	*kind.Judgement
	// Share is the bytes that count for this item, and for no wanted one inside it.
	Share kind.Cost
	// Needs is the items that must go first, or together with it.
	Needs []*Node
	// Follows is the items that it serves. They go too, but later.
	Follows []*Node
	// With is the item that it lies in, and whose removal takes it along.
	With *Node
	// Session is the one that it belongs to, or "".
	Session string
	// Wanted says that the command is about it. Any other item is only evidence.
	Wanted bool
	// Goes says that its own remover is to take it.
	Goes bool

	outer *Node
}

// Taken reports whether the item is gone once the plan has been applied.
func (n *Node) Taken() bool { return n.Goes || n.With != nil }

// Wanted yields the items that the command is about.
func (p *Plan) Wanted(yield func(*Node) bool) {
	for i := range p.Nodes {
		if n := &p.Nodes[i]; n.Wanted && !yield(n) {
			return
		}
	}
}

// Graph is what the scans have found.
type Graph struct {
	Items    []*kind.Item
	Failures []Failure
}

// Failure is a scan that may have missed items.
type Failure struct {
	Kind *kind.Kind
	// In is nil for a scan of the machine.
	In  *kind.Repo
	Err error
}

// Holds returns the user's hold on an item, or nil. It is asked only of what would go, and of what lies in or around that.
type Holds func(*kind.Item) (*kind.Hold, error)
