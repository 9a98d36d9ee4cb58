package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func lostInSubshell() *Rule {
	return &Rule{
		Name: "lost-in-subshell", Area: robustness, Severity: report.Medium, Effort: report.Small, Idiom: true,
		Finds: "a variable that is set in a subshell, and that the script or its trap then relies on; or an `exit` that ends only a `$(...)`",
		Notes: "A loop at the end of a pipe runs in a subshell, except in zsh and ksh and under `lastpipe`. So does a function that is " +
			"called in `$(...)`; there the rule looks only at what a trap is to clean up, and at an `exit` whose status and value go unchecked.",
		Lesser: "what is lost is an `exit`",
		Impact: "The list of jobs or files to clean up stays empty, and a count of failures stays 0.",
		Fix:    "Feed the loop with `done < <(command)`.",
		Fires: []string{
			`jobs=()
list_tasks | while read -r task; do
  agent "$task" &
  jobs+=($!)
done
wait "${jobs[@]}"`,
			`check() {
  local failed=0
  ls | while read -r name; do verify "$name" || failed=$((failed + 1)); done
  [ "$failed" -eq 0 ]
}`,
			`made=()
scratch() { local path; path=$(mktemp); made+=("$path"); echo "$path"; }
trap 'rm -f "${made[@]}"' EXIT
notes=$(scratch)`,
			`n=0
ls | while read -r name; do n=$((n + 1)); done
echo "$n files"`,
			`n=0
count() {
  ls | while read -r name; do n=$((n + 1)); done
  echo "$n files"
}`,
		},
		Mild: []string{
			`tree_of() { [ -d "$1" ] || exit 1; echo "$1/tree"; }
tree=$(tree_of "$task")
rm -rf "$tree/build"`,
		},
		Quiet: []string{
			`jobs=()
while read -r task; do
  agent "$task" &
  jobs+=($!)
done < <(list_tasks)
wait "${jobs[@]}"`,
			`n=0
ls | { while read -r name; do n=$((n + 1)); done; [ "$n" -gt 0 ]; }`,
			`n=0
ls | while read -r name; do n=$((n + 1)); done
n=$(ls | wc -l)
[ "$n" -gt 0 ]`,
			`shopt -s lastpipe
n=0
ls | while read -r name; do n=$((n + 1)); done
[ "$n" -gt 0 ]`,
			`#!/bin/zsh
n=0
ls | while read -r name; do n=$((n + 1)); done
[ "$n" -gt 0 ]`,
			`scratch() { path=$(mktemp); made+=("$path"); }
trap 'rm -f "${made[@]}"' EXIT
scratch`,
			`scratch() { work=$(mktemp -d); echo "$work"; }
trap 'rm -r "$work"' EXIT
work=$(scratch)`,
			`tree_of() { [ -d "$1" ] || exit 1; echo "$1/tree"; }
tree=$(tree_of "$task") || exit`,
			`set -e
tree_of() { [ -d "$1" ] || exit 1; echo "$1/tree"; }
tree=$(tree_of "$task")`,
			`tree_of() { [ -d "$1" ] || exit 1; echo "$1/tree"; }
tree=$(tree_of "$task")
cd "${tree:?}"`,
			`seen=0
if can_watch; then
  watch | while read -r _; do seen=$(count); done
else
  show_after "$seen"
fi`,
		},
		script: checkLostInSubshell,
	}
}

func checkLostInSubshell(p *Pass, s *shell.Script) {
	if !oneOf(s.Shell, "zsh", "ksh") && !slices.ContainsFunc(s.Calls("shopt"), func(st *shell.Stmt) bool { return st.Has("lastpipe") }) {
		for _, read := range s.Calls("read") {
			if loop := read.Loop(); loop != nil && conditionOf(read, loop) && loop.Pipeline() != loop {
				checkPipedLoop(p, loop)
			}
		}
	}
	for _, st := range s.Stmts {
		if st.Role == shell.Subst && s.Funcs[st.Name] != nil {
			checkCapturedExit(p, st)
		}
	}
	for _, trap := range firstFew(s.Calls("trap")) {
		if onExit(trap) && !resets(trap) && subshell(trap) == nil && checkCapturedRegister(p, trap) {
			return
		}
	}
}

// checkPipedLoop finds a variable that is given a start before the loop, changed in it, and next read after it.
func checkPipedLoop(p *Pass, loop *shell.Stmt) {
	pipe := loop.Pipeline()
	_, last := scopeOf(loop)
	for _, st := range head(loop.Inside()) {
		for _, a := range st.Sets {
			if a.Origin != shell.Assigned && a.Origin != shell.Counted || st.Name != "" && st.Name != "((" {
				continue
			}
			start, readers := pipe.Reaching(a.Name), shell.Between(loop.Script.Readers(a.Name), pipe.Last+1, last)
			if len(start) == 0 || start[0].Stmt.Func != loop.Func && start[0].Stmt.Func != nil || subshell(start[0].Stmt) != subshell(pipe) || len(readers) == 0 {
				continue
			}
			if from := readers[0].Reaching(a.Name); readers[0].Func == loop.Func && len(from) > 0 && loop.Contains(from[0].Stmt) && subshell(readers[0]) == subshell(pipe) {
				p.report(siteOf(st), "$%s is set in a loop that a pipe runs in a subshell, so line %d sees its old value", a.Name, readers[0].Line)
				return
			}
		}
	}
}

// checkCapturedRegister finds a function that adds to a trap's list, but is only called in $(...).
func checkCapturedRegister(p *Pass, trap *shell.Stmt) (found bool) {
	h := readHandler(trap)
	for _, use := range firstFew(h.all) {
		for _, name := range use.Reads {
			for _, a := range firstFew(trap.Script.Assigns(name)) {
				calls := callers(a.Stmt.Func)
				if a.Append && len(calls) > 0 && !h.runs(a.Stmt) && !slices.ContainsFunc(calls, func(call *shell.Stmt) bool { return call.Role != shell.Subst }) {
					p.report(siteOf(a.Stmt), "%s is only called in $(...), so the trap of line %d never sees what it adds to $%s", calls[0].Name, trap.Line, name).
						Fix = "Add to the list in the caller, or keep everything in one temporary directory that the trap removes."
					return true
				}
			}
		}
	}
	return false
}

// checkCapturedExit finds x=$(f), where f gives up with an exit and nothing looks at the status or the value.
func checkCapturedExit(p *Pass, call *shell.Stmt) {
	set := call.Parent
	looks := func(use *shell.Stmt) bool {
		return use.IsTest() || strings.Contains(use.Source(use.Stmt), "${"+set.Sets[0].Name+":")
	}
	if len(set.Sets) == 0 || onlyAssigns(set) && (!unheeded(set) || excused(set)) || firstUse(set, looks) != nil {
		return
	}
	inside := head(call.Script.Funcs[call.Name].Inside())
	if at := slices.IndexFunc(inside, func(s *shell.Stmt) bool { return exits(s) && !execs(s) && !s.Has("0") && subshell(s) == nil }); at >= 0 {
		p.report(siteOf(set), "the exit of line %d ends only this $(...), so the script goes on with no $%s", inside[at].Line, set.Sets[0].Name).
			low(Often).Fix = "Assign it in a statement of its own, and add `|| exit`."
	}
}
