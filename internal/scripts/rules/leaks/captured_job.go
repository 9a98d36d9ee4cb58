package leaks

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
)

// This file finds a background job that keeps the pipe of a $(...) open, so that its caller waits for it after all.

// checkCapturedJob is part of leaked-job. made is where the script notes the job's id, under name.
func checkCapturedJob(p *rule.Pass, job, made *shell.Stmt, name string) (found bool) {
	call := facts.Capturing(job.Func, func(call *shell.Stmt) bool { return call.Output() == "" && !facts.ToStderr(call) })
	if call == nil || !keepsOutput(job) {
		return false
	}
	ends := endsOf(made, name)
	switch {
	// A subshell may hand its process, and so its output, over to its last command.
	case len(ends) == 0 && slices.ContainsFunc(facts.Closers(job), facts.ReachesStdout) && (made.Next != nil && printsID(made.Next, name) || job.Next != nil && printsID(job.Next, "!")):
		p.Report(rule.SiteOf(job), "the job keeps the output of the $(...) of line %d open, so its id comes only once it has ended", call.Line).
			Fix = "Send the job's output to a file or to /dev/null."
	case orphansSleep(job) && slices.ContainsFunc(ends, killsOnlyIt):
		p.Report(rule.SiteOf(job), "killing this timer leaves its sleep running, and the $(...) of line %d waits for that to the end", call.Line).
			Fix = "Give the timer `>/dev/null 2>&1`."
	default:
		return false
	}
	return true
}

// keepsOutput reports whether a job has its function's standard output, though the commands inside it may not write there.
func keepsOutput(job *shell.Stmt) bool {
	last := job
	if job.IsPipe() {
		_, last = facts.Sides(job)
	}
	return facts.ReachesStdout(last) && !slices.ContainsFunc(facts.Head(job.Tree()), func(s *shell.Stmt) bool {
		return facts.Runs(s, 1, func(in *shell.Stmt) bool { return in.Name == "exec" })
	})
}

func printsID(s *shell.Stmt, name string) bool {
	return s.Is("echo", "printf") && slices.Contains(s.Reads, name) && facts.ReachesStdout(s)
}

// orphansSleep reports whether a job is a subshell that starts with a long sleep, which a kill of the subshell does not reach.
func orphansSleep(job *shell.Stmt) bool {
	const long = 5 // seconds
	inside := facts.Head(job.Inside())
	at := slices.IndexFunc(inside, func(s *shell.Stmt) bool { return s.Name != "" })
	if at < 0 || inside[at].Name != "sleep" || len(inside[at].Args) == 0 || inside[at].Background || !facts.ReachesStdout(inside[at]) {
		return false
	}
	length := inside[at].Args[0]
	return !length.Literal() || facts.Seconds(length.Text) >= long
}
