package tmux

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

// work is what a session's panes are doing. The busiest pane counts.
type work int

const (
	// ended is panes whose programs have ended.
	ended work = iota
	// prompts is shells that wait for a command, and have started nothing.
	prompts
	// stirring is a pane that is just starting or ending, or a shell that is awake.
	stirring
	// busy is any other program, however quiet.
	busy
)

// deletedDirIdle is how long shells whose directory is deleted must be quiet. Someone who
// has just removed a worktree from inside it is still at that prompt.
const deletedDirIdle = time.Hour

// evidence is all that the verdict on a session rests on.
type evidence struct {
	// named says that a pattern fits it.
	named    bool
	attached bool
	quiet    time.Duration

	work work
	// dirsGone says that the directory of every live pane has been deleted.
	dirsGone bool
	// hasJanitor says that this very process runs in it.
	hasJanitor bool
	workErr    error

	// run is the verdict on the run that adopted it, if one did.
	run *lease.Judgement
	// runErr says that a run, or a repository's settings, may keep it.
	runErr error

	listing
}

func (e *evidence) managed() bool { return e.named || e.listed || e.run != nil }

// limit is how long the session must be quiet, given the setting.
func (e *evidence) limit(idle time.Duration) time.Duration {
	if e.work == prompts && e.dirsGone {
		return min(idle, deletedDirIdle)
	}
	return idle
}

// judge applies the first rule that fits. idle is the setting tmux.idle.
func judge(e *evidence, idle time.Duration) (report.Verdict, string) {
	switch {
	case !e.managed():
		return report.Foreign, "no pattern, registry or run claims it"
	case e.attached:
		return report.Live, "a client is attached"
	case e.hasJanitor:
		return report.Live, "janitor is running in it"
	case e.run != nil && e.run.Verdict == report.Foreign:
		return report.Unknown, e.run.Reason
	case e.run != nil && e.run.Verdict != report.Dead:
		return e.run.Verdict, e.run.Reason
	case e.workErr != nil:
		return report.Unknown, e.workErr.Error()
	}
	verdict, reason, onRegistry := judgeUnused(e, idle)
	onRegistry = onRegistry || !e.named && e.run == nil
	switch {
	case verdict != report.Dead:
		return verdict, reason
	case e.runErr != nil:
		return report.Unknown, e.runErr.Error()
	case onRegistry && e.trustErr != nil:
		return report.Unknown, e.trustErr.Error()
	case onRegistry && e.distrust != "":
		return report.Held, e.distrust + "; " + reason
	}
	return report.Dead, reason
}

// judgeUnused judges a managed session that no client and no live run has.
// onRegistry says that it is dead only on a registry's word.
func judgeUnused(e *evidence, idle time.Duration) (_ report.Verdict, reason string, onRegistry bool) {
	idle = e.limit(idle)
	quiet, past := human.Duration(e.quiet), e.quiet >= idle
	limit := " (limit " + human.Duration(idle) + ")"
	switch {
	case e.run != nil:
		return report.Dead, e.run.Reason, false
	case e.work == ended:
		return report.Dead, "all its panes are dead", false
	case e.work == prompts && e.dirsGone && past:
		return report.Dead, "only idle shells, whose directory is gone, quiet for " + quiet, false
	case e.work == prompts && past:
		return report.Dead, "only idle shells, quiet for " + quiet + limit, false
	case past && e.registryErr != nil:
		// The registry that cannot be read may say that it was terminated, or that it runs.
		return report.Unknown, e.registryErr.Error(), false
	case past && over(e.status):
		return report.Dead, "registered as " + e.status + ", and quiet for " + quiet + limit, true
	case e.work == prompts:
		return report.Live, "only idle shells, but active " + quiet + " ago" + limit, false
	}
	return report.Live, "a program is running, last active " + quiet + " ago", false
}

// The ways in which a registry and the servers disagree.
const (
	driftMissing      = "registered-not-running"
	driftUnregistered = "running-not-registered"
	driftAlive        = "terminated-but-alive"
	driftWorkspace    = "workspace-gone"
)

// drift says how a session differs from what is registered, if it does.
func drift(e *evidence) (name, words string) {
	switch {
	case !e.managed():
	case e.listed && (over(e.status) || e.status == archived):
		return driftAlive, "registered as " + e.status + ", but still there"
	case e.goneWorkspace != "":
		return driftWorkspace, "its workspace " + e.goneWorkspace + " is gone"
	case e.work == busy && !e.listed && !e.known && e.run == nil && e.registryErr == nil && e.runErr == nil && (!e.attached || e.hasRegistry):
		return driftUnregistered, "not registered"
	}
	return "", ""
}
