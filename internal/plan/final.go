package plan

// Final reports whether the item cannot come back. A part that goes with another item
// lies in that one's trash, unless that says otherwise.
func (n *Node) Final() bool {
	return n.Item.Final() && (!n.Part || n.With == nil || n.With.Loses != "")
}

// PartlyFinal reports whether the item can come back, but not all that was in it.
func (n *Node) PartlyFinal() bool {
	return n.Loses != "" && !n.Item.Final() && (n.With == nil || n.With.Loses != "")
}
