package failures

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unreachedHandler finds code for a failure, or for an empty result, that can never run.
//
// Under `set -e` the script ends before it reads `$?`, and before it tests what a search such as `grep`, `pgrep` or `lsof`
// found; with `pipefail` the search may be anywhere in a pipe. After `|| true`, after `local x=$(...)`, after an `if` that has
// not run and under `if !`, `$?` is always 0. Without `pipefail`, a pipe into a filter such as `tee` or `tail` has the filter's
// status. `PIPESTATUS` is reset by `|| true`, and sees no pipe inside `$(...)`. A handler that would do nothing but fail is
// left alone.
//
// It is milder if the handler would only say why and fail; the search is for text or files and not for a process; or the file
// never calls the function that holds it.
func unreachedHandler() *rule.Rule {
	return &rule.Rule{
		Name: "unreached-handler", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Trivial, Idiom: true,
		Impact: "The retry, the roll-back or the clean-up never happens: the script stops without a word, or takes a failed run for a good one.",
		Fix:    "Write `status=0; command || status=$?`.",
		Script: checkUnreachedHandler,
	}
}

func checkUnreachedHandler(p *rule.Pass, s *shell.Script) {
	for _, reader := range s.Readers("?") {
		checkStatus(p, reader)
	}
	for _, reader := range s.Readers("PIPESTATUS") {
		checkPipeStatus(p, reader)
	}
	for _, filter := range s.Calls("tee", "tail", "head", "sed", "cut", "tr", "wc") {
		checkFiltered(p, filter)
	}
	for _, st := range s.Stmts {
		if st.Options().Errexit && facts.OnlyAssigns(st) && st.Last > st.Index {
			checkSearch(p, st)
		}
	}
}

// checkSearch finds a search that ends the script when it finds nothing, though the script is written to expect that.
// It judges an assignment.
func checkSearch(p *rule.Pass, set *shell.Stmt) {
	inside := facts.Head(set.Inside())
	at := slices.IndexFunc(inside, func(s *shell.Stmt) bool { return facts.FailsOnNothing(s) && facts.Fatal(s) })
	if at < 0 {
		return
	}
	search, use := inside[at], facts.FirstUse(set, func(*shell.Stmt) bool { return true })
	counts := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Name == "wc" || s == search && s.Flag("c") })
	if use == nil || !facts.ExpectsEmpty(use, set.Sets[0].Name) && (!counts || !facts.ExpectsZero(use)) || foundBefore(set, search) {
		return
	}
	if use.IsTest() && onlyComplains(use) {
		return
	}
	forProcess := slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Is("pgrep", "pidof", "lsof", "ps") && !s.Flag("p") })
	p.Report(rule.SiteOf(set), "if %s finds nothing, set -e ends the script before line %d can deal with that", search.Name, use.Line).
		MildIf(!forProcess || facts.FateOf(search) != facts.Doomed || looksUpField(search) || facts.TestedBefore(search.Pipeline())).Fix = "End the search with `|| true`."
}

// looksUpField knows a grep for `name:` or `name=`, in a file or a message that nearly always has it.
func looksUpField(search *shell.Stmt) bool {
	operands := search.Operands()
	return search.Is("grep", "egrep") && len(operands) > 0 && strings.ContainsAny(operands[0].Text, `:="`)
}

// foundBefore reports whether the script has just made sure that there is something to find.
func foundBefore(set, search *shell.Stmt) bool {
	if search.Name == "cat" && facts.Trace(search, search.Args...).Has(func(s *shell.Stmt) bool { return s.Name == "mktemp" && !s.Flag("d") }) {
		return true
	}
	return facts.Earlier(set, facts.LookBack/8, func(s *shell.Stmt) bool {
		if search.Name == "cat" {
			return s.IsTest() && slices.ContainsFunc(search.Reads, func(name string) bool { return slices.Contains(s.Reads, name) })
		}
		return s.Name == search.Name && (s.Flag("q") || s.Pipeline().Checked() && facts.Subshell(s.Pipeline()) == facts.Subshell(set))
	})
}

// checkFiltered finds a test of a pipe's status that cannot see the command that does the work.
// It judges a filter that hardly ever fails.
func checkFiltered(p *rule.Pass, filter *shell.Stmt) {
	pipe := filter.Pipeline()
	if filter.Role != shell.Right || filter.Parent != pipe || !decides(pipe) {
		return
	}
	stages := facts.Head(pipe.Inside())
	at := slices.IndexFunc(stages, func(s *shell.Stmt) bool { return s.Pipeline() == pipe && s.Op() == 0 && mayFail(s) })
	if at < 0 {
		return
	}
	work := stages[at]
	// A command whose errors go down the pipe too is run for what it does, and not for an answer.
	if !facts.MergesErrors(work) && filter.Name != "tee" && pipe.Role != shell.Cond || mayHavePipefail(pipe) ||
		facts.Later(pipe, facts.NextSteps/2, func(s *shell.Stmt) bool { return slices.Contains(s.Reads, "PIPESTATUS") }) != nil {
		return
	}
	fix := "Look at `${PIPESTATUS[0]}`, or run this pipe under `set -o pipefail`."
	if filter.Name == "head" {
		fix = "Save the output first, and test that command. With `pipefail`, a head that has read enough would count as a failure."
	}
	p.Report(rule.SiteOf(pipe), "the status is that of %s, so a failure of %s counts as success", filter.Name, rule.Brief(work.Name)).Fix = fix
}

// mayHavePipefail allows for a function, another file or a caller that sets it. Each fence of a skill starts without.
func mayHavePipefail(s *shell.Stmt) bool {
	file := s.Script.File
	return s.Options().Pipefail || !file.Skill && file.Mentions("pipefail", "pipe_fail", "PIPE_FAIL") || facts.MayInherit(s) ||
		slices.ContainsFunc(facts.FirstFew(s.Script.Calls("source", ".")), func(call *shell.Stmt) bool {
			return call.SameFence(s) && (call.Index < s.Index || s.Func != nil)
		})
}

// decides reports whether a pipe's status chooses between success and failure, as against being excused by `|| true` or a default.
func decides(pipe *shell.Stmt) bool {
	if pipe.Role == shell.Subst && facts.OnlyAssigns(pipe.Parent) {
		pipe = pipe.Parent
	}
	switch {
	case pipe.Role == shell.Cond:
		return true
	case pipe.Role == shell.Left && pipe.Parent.Op() == syntax.OrStmt:
		_, handler := facts.Sides(pipe.Parent)
		return slices.ContainsFunc(facts.Closers(handler), facts.Quits) || slices.Contains(handler.Reads, "?")
	case pipe.Role == shell.Left:
		return pipe.Parent.Checked()
	}
	return pipe.Next != nil && pipe.Checked()
}

// checkPipeStatus judges one reading of PIPESTATUS.
func checkPipeStatus(p *rule.Pass, reader *shell.Stmt) {
	before := opening(reader).Prev
	if before == nil {
		return
	}
	if facts.Excuses(before) {
		if pipe, _ := facts.Sides(before); pipe.IsPipe() && pipe.Options().Pipefail {
			p.Report(rule.SiteOf(reader), "whenever the pipe fails, `|| true` runs and resets PIPESTATUS to 0").
				Fix = "Write `status=0; pipe || status=${PIPESTATUS[0]}`."
		}
		return
	}
	first := strings.Contains(reader.Source(reader.Stmt), "PIPESTATUS[0]")
	if facts.OnlyAssigns(before) && slices.ContainsFunc(facts.Head(before.Inside()), (*shell.Stmt).IsPipe) && (!first || !mayHavePipefail(before)) {
		p.Report(rule.SiteOf(reader), "PIPESTATUS does not see the pipe inside the $(...) of line %d, so a failure there counts as success", before.Line).
			Fix = "Pass the status out of the substitution, with `exit \"${PIPESTATUS[0]}\"` at its end, and read `$?`."
	}
}
