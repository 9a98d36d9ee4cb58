package leaks

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// replacedTrap finds a trap on EXIT that a later one replaces, or that `exec` skips, so that its clean-up is dropped.
//
// A trap in a function counts where the function is called, and one in a loop replaces itself. A subshell has traps of its own.
// It is fine if the new trap does all that the old one did, if that has been done in between, or if the script saves traps with
// `trap -p`. A program that `exec` starts takes over a lock, a pid file and what is exported to it.
func replacedTrap() *rule.Rule {
	return &rule.Rule{
		Name: "replaced-trap", Area: rule.Robustness, Severity: report.Low, Effort: report.Trivial,
		Impact: "A shell keeps one trap for each signal, and none after `exec`, so what the trap was to remove stays behind on every run.",
		Fix:    "Keep one EXIT trap, and have it clean up both.",
		Script: checkReplacedTrap,
	}
}

func checkReplacedTrap(p *rule.Pass, s *shell.Script) {
	if s.File.Skill || slices.ContainsFunc(s.Calls("trap"), func(t *shell.Stmt) bool { return t.Has("-p") }) {
		return
	}
	all, reported := facts.SettingsFor(s, facts.ScriptEnd...), map[*shell.Stmt]bool{}
	if len(all) == 0 {
		return
	}
	for _, second := range all {
		first, ok := all.Before(second.At)
		if reported[second.Trap] || facts.Resets(second.Trap) {
			continue
		}
		if lost := lostOnRepeat(second, ok && first.Trap == second.Trap); lost != "" {
			reported[second.Trap] = true
			p.Report(rule.SiteOf(second.Trap), "this trap replaces itself each time that it is set, so it cleans up only the last %s", lost).
				Fix = "Add each one to a list that a single trap cleans up."
		}
		if !ok || first.Trap == second.Trap {
			continue
		}
		if lost := dropped(first, second); lost != "" {
			reported[second.Trap] = true
			p.Report(rule.SiteOf(second.Trap), "replaces the EXIT trap of line %d, so nothing cleans up %s", first.Trap.Line, rule.Brief(lost))
		}
	}
	for _, st := range s.Stmts {
		if !facts.Execs(st) || slices.ContainsFunc(st.Reads, func(name string) bool { return facts.OneOf(name, "0", "BASH_SOURCE") }) {
			continue
		}
		if set, ok := all.InForce(st); ok {
			if lost := undoneAt(set, st, func(thing string) bool { return bequeathed(st, thing) }); lost != "" {
				p.Report(rule.SiteOf(st), "exec skips the EXIT trap of line %d, so nothing cleans up %s", set.Trap.Line, rule.Brief(lost)).
					Fix = "Run the command without `exec`, and then exit with its status."
			}
		}
	}
}

// lostOnRepeat names a variable that gets a new path or job each time that a loop comes round to the trap, or its function is called again.
func lostOnRepeat(s facts.Setting, calledAgain bool) string {
	around, end := s.Trap.Func, s.At
	if loop := s.Trap.Loop(); loop != nil && s.At == s.Trap && facts.Subshell(s.Trap) == facts.Subshell(loop) && goesRound(s.Trap, loop) {
		around, end = loop, loop.Script.Stmts[loop.Last]
	} else if !calledAgain || around == nil {
		return ""
	}
	return undoneAt(s, end, func(thing string) bool {
		return !slices.ContainsFunc(s.Trap.Reaching(strings.TrimPrefix(thing, "$")), func(a *shell.Assign) bool {
			fresh := slices.Contains(a.Stmt.Reads, "!") || facts.Trace(a.Stmt, a.Value).Has(func(s *shell.Stmt) bool { return s.Name == "mktemp" })
			return fresh && !a.Append && around.Contains(a.Stmt) && len(facts.Conditions(a.Stmt, around)) == 0
		})
	})
}

// goesRound reports whether a statement runs in every turn of a loop, with no jump after it that ends the loop.
func goesRound(s, loop *shell.Stmt) bool {
	return s.Parent == loop && !slices.ContainsFunc(facts.Following(s), func(next *shell.Stmt) bool { return facts.Quits(next) || next.Name == "break" })
}

// dropped names something that the first trap cleans up and that nothing else then does, or is "".
func dropped(first, second facts.Setting) string {
	kept := facts.NewCleanup(second.Trap.Script)
	if kept.Add(second.Trap); kept.Elsewhere || kept.Words[first.Trap.TrapAction().Text] {
		return ""
	}
	return undoneAt(first, second.At, func(thing string) bool {
		name, isVariable := strings.CutPrefix(thing, "$")
		return kept.Words[name] || !isVariable && strings.Contains(second.Trap.TrapAction().Text, name)
	})
}

// undoneAt names something that the trap cleans up, that the script has not by the time of end, and that is not seen to otherwise, or is "".
func undoneAt(s facts.Setting, end *shell.Stmt, seenTo func(thing string) bool) string {
	_, last := facts.ScopeOf(s.Trap)
	if end.Func == s.Trap.Func {
		last = end.Index
	}
	since := facts.Head(s.Trap.Script.Stmts[s.Trap.Index+1 : max(s.Trap.Index, last)+1])
	for _, thing := range facts.ReadHandler(s.Trap).Targets() {
		cleansIt := func(st *shell.Stmt) bool {
			return facts.Cleans(st.Name) && (slices.Contains(st.Reads, strings.TrimPrefix(thing, "$")) || st.Has(thing))
		}
		onTheWay := func(st *shell.Stmt) bool {
			return st.Func == s.Trap.Func && !onFailure(st) && facts.Runs(st, 1, cleansIt)
		}
		if !seenTo(thing) && !slices.ContainsFunc(since, onTheWay) && (end.Prev == nil || !facts.Runs(end.Prev, facts.HandlerDepth, cleansIt)) {
			return thing
		}
	}
	return ""
}

// bequeathed reports whether the program of an exec takes a thing over: it is told of it, or a lock or a pid file now stands for it.
func bequeathed(exec *shell.Stmt, thing string) bool {
	name, isVariable := strings.CutPrefix(thing, "$")
	if facts.LockName(name) || facts.NameHas(name, "pid", "pidfile") && facts.NameHas(name, "file", "pidfile") {
		return true
	}
	return isVariable && (len(exec.Reaching(name)) == 0 || exec.Has("${"+name+"}") && exec.Is("bash", "sh") || slices.ContainsFunc(facts.Head(exec.Script.Readers(name)), func(use *shell.Stmt) bool {
		return use.Name == "export" || use == exec && strings.Contains(exec.Name, name)
	}))
}
