package leaks

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// leakedJob finds a background job that the script kills at its end, but not when it leaves early; or that keeps a `$(...)`
// waiting.
//
// A trap that kills it is clean-up, unless it is set late or for signals alone. A job that the script never kills is taken for
// its product. One that it waits for, and a timer, end by themselves. After a pipe, `$!` is its last command, so a kill of that
// leaves the first running. A `$(...)` lasts until every job that has its output has ended, even the `sleep` of a timer that
// was killed.
//
// It is milder if only a signal, or a quick command that fails, can leave it; or it is the first command of a pipe, which may
// end at its next write.
func leakedJob() *rule.Rule {
	return &rule.Rule{
		Name: "leaked-job", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Small,
		Impact: "The job runs on with no owner, and keeps its port, its memory and its files.",
		Fix:    "Kill it in the script's EXIT trap. Add to the trap if there is one, since a second replaces the first.",
		Script: checkLeakedJob,
	}
}

func checkLeakedJob(p *rule.Pass, s *shell.Script) {
	for _, job := range s.Stmts {
		if !job.Background {
			continue
		}
		name, made := "!", job
		if next := job.Next; next != nil && slices.Contains(next.Reads, "!") && len(next.Sets) > 0 {
			name, made = next.Sets[0].Name, next
		}
		if checkCapturedJob(p, job, made, name) || len(s.Calls("kill")) == 0 || endsItself(job) {
			continue
		}
		ends := endsOf(made, name)
		if first := strandedStage(job); first != nil && slices.ContainsFunc(ends, killsOnlyIt) && !p.Traps(s).Words["pkill"] {
			p.Report(rule.SiteOf(job), "$! is the last command of the pipe, so killing it leaves %s running", first.Name).
				Mild().Fix = "Start the first command by itself, as in `serve > >(tee log) &`, so that $! is its id."
			continue
		}
		if !slices.ContainsFunc(ends, alwaysKills) {
			continue
		}
		if g := exposed(p, made, ends, func(c *facts.Cleanup) bool { return c.Kills(name) || name != "!" && c.Handed(name, made) }); g.mishap > none {
			p.Report(rule.SiteOf(job), "the background job is left running %s", g).MildIf(g.mishap < fails).Fix = trapFix(p.Rule.Fix, made, ends)
		}
	}
}

// strandedStage returns the first command of a pipe in the background if it may run for long, or else nil.
func strandedStage(job *shell.Stmt) *shell.Stmt {
	if !job.IsPipe() {
		return nil
	}
	for job.IsPipe() {
		job, _ = facts.Sides(job)
	}
	if !facts.Acts(job) || facts.Quick(job) && (job.Name != "tail" || !job.Flag("fF")) {
		return nil
	}
	return job
}

// killsOnlyIt is false for a kill of a job number or of a process group, which ends a whole pipe.
func killsOnlyIt(s *shell.Stmt) bool {
	return facts.Kills(s) && len(s.Inside()) == 0 && !slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return strings.HasPrefix(w.Text, "%") || strings.HasPrefix(w.Text, "-$")
	}) && !facts.Earlier(s, facts.LookBack/8, func(before *shell.Stmt) bool { return before.Is("pkill", "pgrep") })
}

// endsItself knows a timer, a command under timeout, and a loop that lasts only as long as some process.
func endsItself(job *shell.Stmt) bool {
	tree := facts.Head(job.Tree())
	if facts.NameHas(job.Source(job.Stmt)[:min(len(job.Source(job.Stmt)), 400)], "timeout", "gtimeout", "watchdog") || slices.ContainsFunc(tree, facts.ProbesProcess) {
		return true
	}
	return slices.ContainsFunc(tree, func(s *shell.Stmt) bool { return s.Name == "sleep" && s.Loop() == job.Loop() })
}

// endsOf returns the statements that kill a job, wait for it or find it gone.
func endsOf(made *shell.Stmt, name string) (found []*shell.Stmt) {
	for _, st := range facts.Head(shell.Between(made.Script.Calls("kill"), made.Index-facts.Window, made.Index+facts.Window)) {
		from := facts.Trace(st, st.Args...)
		byNumber := name == "!" && st.Func == made.Func && (from.Has(func(s *shell.Stmt) bool { return s.Name == "jobs" }) ||
			slices.ContainsFunc(st.Args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "%") || w.Text == "${!}" }))
		if byNumber || name == "!" && from.Has(func(s *shell.Stmt) bool { return s == made.Next && slices.Contains(s.Reads, "!") }) || slices.ContainsFunc(from.Uses, func(u facts.Use) bool {
			return u.Name == name && slices.ContainsFunc(u.At.Reaching(name), func(a *shell.Assign) bool { return a.Stmt == made })
		}) {
			found = append(found, st)
		}
	}
	for _, st := range facts.Head(shell.Between(made.Script.Calls("wait"), made.Index, made.Index+facts.Window)) {
		if slices.Contains(st.Reads, name) {
			found = append(found, st)
		}
	}
	return found
}

// alwaysKills is false for a kill that only a failure or a deadline leads to: the job is then meant to go on, or to finish.
func alwaysKills(st *shell.Stmt) bool {
	return facts.Kills(st) && !beforeFailing(st) && !slices.ContainsFunc(facts.Conditions(st, nil), func(c *shell.Stmt) bool {
		return c.Name != "" && !slices.ContainsFunc(c.Reads, func(name string) bool { return slices.Contains(st.Reads, name) })
	})
}

// checkCapturedJob finds a background job that keeps the pipe of a $(...) open, so that its caller waits for it after all.
// made is where the script notes the job's id, under name.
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
