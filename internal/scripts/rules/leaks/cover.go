package leaks

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file answers whether a script's traps close the gap between the making of a thing and its removal.

// exposed is exposure, less what the traps see to. covers says whether a trap cleans up the thing.
func exposed(p *rule.Pass, made *shell.Stmt, removals []*shell.Stmt, covers func(*facts.Cleanup) bool) gap {
	all := p.Traps(made.Script)
	if !covers(all) {
		return exposure(made, removals)
	}
	if len(all.Traps) > facts.CallersRead {
		return gap{}
	}
	var late []*shell.Stmt
	for _, one := range all.Each() {
		switch trap := one.Traps[0]; {
		case !covers(one) || onlyOnSignals(trap):
		case trap.Func == made.Func && trap.Index > made.Last:
			late = append(late, trap)
		default:
			return gap{}
		}
	}
	unseen := ": the trap is only for signals"
	if len(late) > 0 {
		// The thing is safe from where the first of them is set.
		removals, unseen = slices.Concat(shell.Between(removals, made.Index, late[0].Index), late[:1]), ", before the trap is set"
	}
	g := exposure(made, removals)
	g.unseen = unseen
	// Nobody can close every gap that a signal or a quick command leaves.
	if g.mishap < fails {
		return gap{}
	}
	return g
}

// onlyOnSignals reports whether a trap does not run when the script fails or exits by itself.
func onlyOnSignals(trap *shell.Stmt) bool {
	return trap.Name == "trap" && !facts.OnExit(trap) && !facts.Catches(trap, "ERR", "RETURN") &&
		!slices.ContainsFunc(trap.Args[1:], func(w shell.Word) bool { return !w.Literal() })
}
