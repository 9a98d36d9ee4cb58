package failures

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a test of a pipe's status that cannot see the command that does the work.

// checkFiltered is part of unreached-handler, and judges a filter that hardly ever fails.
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

// checkPipeStatus is part of unreached-handler, and judges one reading of PIPESTATUS.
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
