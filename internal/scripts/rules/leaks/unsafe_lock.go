package leaks

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/facts"
	"github.com/janitor/janitor/internal/scripts/rule"
	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

// unsafeLock finds a lock that an early exit leaves behind, that is removed while it may be held, or that two runs can take at
// once.
//
// A lock is a path with `lock` or `mutex` in its name, or one that `flock` opens. It is not left behind if a trap that is set
// in time, and not for signals alone, removes it, or if the script breaks stale locks. Breaking one is a race unless a rename
// or a second lock picks one winner. A trap that is set before the lock is taken removes it for the run that lost. Removing one
// of git's locks, by name, glob or `find`, counts unless its age or its owner is checked. A job under `nohup`, `setsid` or
// `disown` keeps an `flock` unless its descriptor is closed or the script unlocks it. `flock -n` and `flock -w` can give up, so
// their status must be looked at.
//
// It is milder if the harm needs a race, as when a stale lock is broken, a file under `flock` is unlinked or a wait for it
// times out; only a signal or a quick command can strand the lock; it is taken with `mkdir -p`, which never refuses; a job
// inherits it, which may be meant; or a skill gives the removal as a remedy.
func unsafeLock() *rule.Rule {
	return &rule.Rule{
		Name: "unsafe-lock", Area: rule.Robustness, Severity: report.Medium, Milder: report.Low, Effort: report.Small,
		Impact: "Every later run waits for a lock that nobody holds, or two runs work on the same state at once.",
		// No fix brings in flock, which macOS lacks.
		Fix:    "Take the lock with a plain `mkdir`, which only one run can win, and then set an EXIT trap that removes it.",
		Script: checkUnsafeLock,
	}
}

func checkUnsafeLock(p *rule.Pass, s *shell.Script) {
	locks := locksOf(s)
	checkEarlyRelease(p, s, locks)
	checkGitLocks(p, s, locks)
	checkMadeWithParents(p, s, locks)
	daemons := len(locks) > 0 && s.File.Mentions("nohup", "setsid", "disown")
	for _, l := range locks {
		switch {
		case len(l.flocks) > 0:
			checkUnlinked(p, l)
			checkHeeded(p, l)
			if daemons {
				checkInherited(p, l)
			}
		case len(l.takes) > 0:
			checkTaken(p, l)
		}
	}
}

// checkMadeWithParents finds a lock that is taken with mkdir -p, which succeeds if it exists.
func checkMadeWithParents(p *rule.Pass, s *shell.Script, locks []*lock) {
	if len(s.Calls("flock")) > 0 || slices.ContainsFunc(s.Calls("mkdir"), func(mkdir *shell.Stmt) bool { return !mkdir.Flag("p") }) ||
		slices.ContainsFunc(locks, func(l *lock) bool { return slices.ContainsFunc(l.takes, atomic) }) {
		// It may be the directory that holds the locks.
		return
	}
	for _, mkdir := range facts.FirstFew(s.Calls("mkdir")) {
		dirs := mkdir.Operands()
		if !mkdir.Flag("p") || len(dirs) != 1 || !facts.LockName(dirs[0].Text) || !mkdir.Checked() || facts.Excused(mkdir) {
			continue
		}
		if slices.ContainsFunc(s.Commands(), func(rm *shell.Stmt) bool { return facts.DeletesPath(rm) && rm.Has(dirs[0].Text) }) {
			p.Report(rule.SiteOf(mkdir), "mkdir -p succeeds if %s exists, so it keeps no other run out", rule.Brief(dirs[0].Text)).
				Mild().Fix = "Make the parent first, and take the lock with a plain `mkdir`."
		}
	}
}

// checkHeeded finds a flock that can give up, after which the script goes on all the same.
func checkHeeded(p *rule.Pass, l *lock) {
	for _, flock := range facts.FirstFew(l.flocks) {
		opener, _, _ := flocked(flock)
		atOnce := nonblocking(flock)
		if opener == flock || !atOnce && !flock.Flag("w") && !flock.Has("--timeout", "--wait") || flock.Next == nil || flock.Checked() || facts.StopsScript(flock) {
			continue
		}
		p.Report(rule.SiteOf(flock), "if flock gives up, the script goes on without the lock %s", rule.Brief(l.written)).
			MildIf(!atOnce || facts.MayInherit(flock)).Fix = rule.ExitFix("Stop if the lock was not taken: `flock ... || exit`. If the script also runs on macOS, which has no `flock`, lock with `mkdir`.", flock)
	}
}

func checkUnlinked(p *rule.Pass, l *lock) {
	if len(l.removals) == 0 {
		return
	}
	if at, file, _ := flocked(l.flocks[0]); !slices.ContainsFunc(facts.Spellings(at, file, facts.MarkingOwn), facts.OutlivesRun) {
		// No other run knows the name.
		return
	}
	for _, rm := range l.removals {
		if rm.Name == "rmdir" || slices.ContainsFunc(facts.Conditions(rm, nil), func(c *shell.Stmt) bool { return c.Has("flock") }) {
			// This is the fallback for a machine that has no flock.
			continue
		}
		p.Report(rule.SiteOf(rm), "unlinks %s, so one run can hold the old file while another locks a new one", rule.Brief(l.written)).
			Mild().Fix = "Leave the file in place. The lock ends with its holder, and the file alone means nothing."
	}
}

// staleLookBack is how many statements may lie between the judging of a lock and its removal.
const staleLookBack = 30

func checkTaken(p *rule.Pass, l *lock) {
	if all := l.takeovers(); len(all) > 0 {
		if i := slices.IndexFunc(all, func(rm *shell.Stmt) bool { return !l.serialized(rm) }); i >= 0 {
			rm := all[i]
			p.Report(rule.SiteOf(rm), "two runs can both find %s stale, and the second then removes the lock that the first has taken", rule.Brief(l.written)).
				Mild().Fix = "Break it only while you hold a second lock, taken with `mkdir`, and judge it stale under that lock."
		}
		return
	}
	take := l.takes[0]
	heals := slices.ContainsFunc(l.tests, nearProbe) || slices.ContainsFunc(l.takes, nearProbe)
	if !heals {
		if g := exposed(p, take, l.removals, func(c *facts.Cleanup) bool { return c.Releases(take) }); g.mishap > none {
			p.Report(rule.SiteOf(take), "the lock %s is left behind %s", rule.Brief(l.written), g).MildIf(g.mishap < fails).
				Fix = trapFix("Release it in the script's EXIT trap, from the moment that it is taken.", take, l.removals)
			return
		}
	}
	if !atomic(take) && slices.ContainsFunc(facts.WithCallers(l.tests), func(s *shell.Stmt) bool { return s.Func == take.Func && s.Index < take.Index }) {
		p.Report(rule.SiteOf(take), "tests for %s and then creates it, so two runs can both take it", rule.Brief(l.written)).Mild()
	}
}
