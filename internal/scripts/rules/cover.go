package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers whether a script's traps close the gap between the making of a thing and its removal.

// exposed is exposure, less what the traps see to. cleans says whether a trap cleans up the thing.
func (p *Pass) exposed(made *shell.Stmt, removals []*shell.Stmt, cleans func(*cleanup) bool) gap {
	all := p.traps(made.Script)
	if !cleans(all) {
		return exposure(made, removals)
	}
	var onFailure []*shell.Stmt
	for _, one := range all.each() {
		if cleans(one) && !onlyOnSignals(one.traps[0]) {
			onFailure = append(onFailure, one.traps[0])
		}
	}
	var g gap
	switch late := func(trap *shell.Stmt) bool { return trap.Func == made.Func && trap.Index > made.Last }; {
	case len(all.traps) > callersRead:
	case len(onFailure) == 0:
		g = exposure(made, removals)
		g.unseen = ": the trap is only for signals"
	case !slices.ContainsFunc(onFailure, func(trap *shell.Stmt) bool { return !late(trap) }):
		g = exposure(made, slices.Concat(shell.Between(removals, made.Index, onFailure[0].Index), onFailure[:1]))
		g.unseen = ", before the trap is set"
	}
	// Nobody can close every gap that a signal or a quick command leaves.
	if g.mishap < fails {
		return gap{}
	}
	return g
}

// onlyOnSignals reports whether a trap does not run when the script fails or exits by itself.
func onlyOnSignals(trap *shell.Stmt) bool {
	return trap.Name == "trap" && !onExit(trap) && !catches(trap, "ERR", "RETURN") &&
		!slices.ContainsFunc(trap.Args[1:], func(w shell.Word) bool { return !w.Literal() })
}

// each returns the cleanup of each of the first few traps by itself.
func (c *cleanup) each() []*cleanup {
	if c.parts == nil {
		for _, trap := range c.traps[:min(len(c.traps), callersRead)] {
			one := newCleanup(c.script)
			one.add(trap)
			c.parts = append(c.parts, one)
		}
	}
	return c.parts
}
