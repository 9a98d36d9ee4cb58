package rules

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a test of a pipe's status that cannot see the command that does the work.

// checkFiltered is part of unreached-handler, and judges a filter that hardly ever fails.
func checkFiltered(p *Pass, filter *shell.Stmt) {
	pipe := filter.Pipeline()
	if filter.Role != shell.Right || filter.Parent != pipe || !decides(pipe) {
		return
	}
	stages := head(pipe.Inside())
	at := slices.IndexFunc(stages, func(s *shell.Stmt) bool { return s.Pipeline() == pipe && s.Op() == 0 && mayFail(s) })
	if at < 0 {
		return
	}
	work := stages[at]
	// A command whose errors go down the pipe too is run for what it does, and not for an answer.
	if !mergesErrors(work) && filter.Name != "tee" && pipe.Role != shell.Cond || mayHavePipefail(pipe) ||
		later(pipe, nextSteps/2, func(s *shell.Stmt) bool { return slices.Contains(s.Reads, "PIPESTATUS") }) != nil {
		return
	}
	fix := "Look at `${PIPESTATUS[0]}`, or run this pipe under `set -o pipefail`."
	if filter.Name == "head" {
		fix = "Save the output first, and test that command. With `pipefail`, a head that has read enough would count as a failure."
	}
	p.report(siteOf(pipe), "the status is that of %s, so a failure of %s counts as success", filter.Name, brief(work.Name)).Fix = fix
}

// mayHavePipefail allows for a function, another file or a caller that sets it. Each fence of a skill starts without.
func mayHavePipefail(s *shell.Stmt) bool {
	file := s.Script.File
	return s.Options().Pipefail || !file.Skill && file.Mentions("pipefail", "pipe_fail", "PIPE_FAIL") || mayInherit(s) ||
		slices.ContainsFunc(firstFew(s.Script.Calls("source", ".")), func(call *shell.Stmt) bool {
			return call.SameFence(s) && (call.Index < s.Index || s.Func != nil)
		})
}

// decides reports whether a pipe's status chooses between success and failure, as against being excused by `|| true` or a default.
func decides(pipe *shell.Stmt) bool {
	if pipe.Role == shell.Subst && onlyAssigns(pipe.Parent) {
		pipe = pipe.Parent
	}
	switch {
	case pipe.Role == shell.Cond:
		return true
	case pipe.Role == shell.Left && pipe.Parent.Op() == syntax.OrStmt:
		_, handler := sides(pipe.Parent)
		return slices.ContainsFunc(closers(handler), quits) || slices.Contains(handler.Reads, "?")
	case pipe.Role == shell.Left:
		return pipe.Parent.Checked()
	}
	return pipe.Next != nil && pipe.Checked()
}

// checkPipeStatus is part of unreached-handler, and judges one reading of PIPESTATUS.
func checkPipeStatus(p *Pass, reader *shell.Stmt) {
	before := opening(reader).Prev
	if before == nil {
		return
	}
	if excuses(before) {
		if pipe, _ := sides(before); pipe.IsPipe() && pipe.Options().Pipefail {
			p.report(siteOf(reader), "whenever the pipe fails, `|| true` runs and resets PIPESTATUS to 0").
				Fix = "Write `status=0; pipe || status=${PIPESTATUS[0]}`."
		}
		return
	}
	first := strings.Contains(reader.Source(reader.Stmt), "PIPESTATUS[0]")
	if onlyAssigns(before) && slices.ContainsFunc(head(before.Inside()), (*shell.Stmt).IsPipe) && (!first || !mayHavePipefail(before)) {
		p.report(siteOf(reader), "PIPESTATUS does not see the pipe inside the $(...) of line %d, so a failure there counts as success", before.Line).
			Fix = "Pass the status out of the substitution, with `exit \"${PIPESTATUS[0]}\"` at its end, and read `$?`."
	}
}
