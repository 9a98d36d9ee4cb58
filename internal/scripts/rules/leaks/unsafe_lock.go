package leaks

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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

// checkEarlyRelease finds a trap that frees a lock for a run which never had it.
func checkEarlyRelease(p *rule.Pass, s *shell.Script, locks []*lock) {
	if len(locks) == 0 {
		return
	}
	for _, trap := range facts.FirstFew(s.Calls("trap")) {
		if !facts.OnExit(trap) {
			continue
		}
		h := facts.ReadHandler(trap)
		for _, l := range facts.FirstFew(locks) {
			if exit := l.lostAfter(trap, h); exit != nil {
				p.Report(rule.SiteOf(trap), "a run that finds %s taken exits at line %d, and this trap then removes the other run's lock", rule.Brief(l.written), exit.Line).
					Fix = "Set the trap only once the lock is taken, or have it check that this run holds it."
				// That is the graver fault of these removals.
				l.removals = slices.DeleteFunc(l.removals, func(rm *shell.Stmt) bool { return rm == trap || h.Runs(rm) })
				break
			}
		}
	}
}

// lostAfter returns where a run exits for want of the lock, with a trap in force that removes it.
func (l *lock) lostAfter(trap *shell.Stmt, h facts.Handler) *shell.Stmt {
	if !l.removedBy(h) {
		return nil
	}
	for _, try := range slices.Concat(l.flocks, l.takes, l.tests) {
		if exit := givesUp(try); exit != nil && !h.Runs(try) && setBefore(trap, try, 2) {
			return exit
		}
	}
	return nil
}

// removedBy reports whether a handler removes the lock with no look at whose it is.
func (l *lock) removedBy(h facts.Handler) bool {
	at := slices.IndexFunc(h.All, func(s *shell.Stmt) bool { return facts.DeletesPath(s) && s.Has(l.written) })
	return at >= 0 && !slices.ContainsFunc(h.All[:at], func(s *shell.Stmt) bool {
		return s.Is("cat", "read", "grep", "jq") || strings.HasPrefix(s.Name, "$") || s.IsTest() && slices.ContainsFunc(s.Reads, func(name string) bool {
			return name == "$" || !facts.LockName(name) && !strings.Contains(l.written, name) || facts.NameHas(name,
				"held", "hold", "holds", "holding", "have", "has", "got", "own", "owns", "owned", "owner", "acquired", "taken", "token")
		})
	})
}

// givesUp returns the exit that follows when a try for a lock fails, or a test finds it there.
func givesUp(try *shell.Stmt) *shell.Stmt {
	for try.Role == shell.Left && try.Parent.Role != shell.Body {
		try = try.Parent
	}
	if try.Role != shell.Cond && try.Role != shell.Left {
		return nil
	}
	for _, s := range facts.Head(try.Parent.Inside()) {
		if facts.Exits(s) && facts.Subshell(s) == nil && (try.IsTest() || !facts.Holds(try, s)) {
			return s
		}
	}
	return nil
}

// setBefore reports whether a trap has always been set by the time that a statement runs.
func setBefore(trap, st *shell.Stmt, depth int) bool {
	if st.Func == trap.Func {
		return slices.ContainsFunc(facts.Following(trap), func(next *shell.Stmt) bool { return next.Contains(st) })
	}
	return depth > 0 && slices.ContainsFunc(facts.Callers(st.Func), func(call *shell.Stmt) bool { return setBefore(trap, call, depth-1) })
}

// checkGitLocks finds the removal of a lock that is git's.
func checkGitLocks(p *rule.Pass, s *shell.Script, own []*lock) {
	if !s.File.Mentions(".lock") || slices.ContainsFunc(own, func(l *lock) bool { return gitsLock(l.path) && len(l.takes)+len(l.flocks) > 0 }) {
		return
	}
	for _, st := range s.Commands() {
		removes := st.Name == "find" && st.Has("-delete") && findsGitLocks(st) || st.Is("rm", "unlink") && isGivenGitLock(st)
		if removes && !facts.Preceded(st, staleLookBack, probesStaleness) {
			p.Report(rule.SiteOf(st), "removes git's lock, which a running git may hold").MildIf(s.File.Skill).
				Fix = "Wait and try again. Remove it only if it is old and no git is running."
		}
	}
}

func isGivenGitLock(rm *shell.Stmt) bool {
	return slices.ContainsFunc(facts.FirstFew(rm.Operands()), func(w shell.Word) bool { return slices.ContainsFunc(facts.Spellings(rm, w, facts.AsWritten), gitsLock) }) ||
		facts.TraceArgs(rm).Has(func(s *shell.Stmt) bool {
			return s.Name == "find" && findsGitLocks(s) || s.Has("--git-path") && gitsLock(".git/"+s.Args[len(s.Args)-1].Text)
		})
}

// findsGitLocks is false for a find that goes by age.
func findsGitLocks(find *shell.Stmt) bool {
	name := facts.NamesSought(find).Text
	return !probesStaleness(find) && slices.ContainsFunc(facts.FindStarts(find), func(start shell.Word) bool {
		return gitsLock(start.Text+"/"+name) || gitsLock(find.Resolve(start)+"/"+name)
	})
}

// gitsLock reports whether a path or a glob names a lock of git's, and not one that a script keeps in the git directory.
func gitsLock(at string) bool {
	dir, file := path.Split(at)
	name, isLock := strings.CutSuffix(file, ".lock")
	if !isLock || facts.OneOf(name, "index", "HEAD", "packed-refs") {
		return isLock
	}
	_, below, found := strings.Cut(dir, ".git/")
	if variable, rest, _ := strings.Cut(dir, "/"); !found && strings.HasPrefix(variable, "$") {
		below, found = rest, facts.NameHas(variable, "gitdir") || facts.NameHas(variable, "git") && facts.NameHas(variable, "dir")
	}
	return found && (strings.HasPrefix(below, "refs/") ||
		(below == "" || strings.HasPrefix(below, "worktrees/")) && (facts.OneOf(name, "*", "config", "shallow") || facts.ContainsAny(name, "{index,", ",index")))
}

// checkInherited finds a daemon that is started with a lock's descriptor open, and so holds the lock for as long as it lives.
func checkInherited(p *rule.Pass, l *lock) {
	if slices.ContainsFunc(l.flocks, func(s *shell.Stmt) bool { return s.Flag("u") || s.Has("--unlock") }) {
		// An explicit unlock frees it for every process that shares the descriptor.
		return
	}
	for _, flock := range facts.FirstFew(l.flocks) {
		opener, _, _ := flocked(flock)
		fd := flock.Resolve(flock.Args[len(flock.Args)-1])
		if opener == flock || strings.Trim(fd, "0123456789") != "" {
			continue
		}
		last := opener.Last
		if opener.Name == "exec" {
			_, last = facts.ScopeOf(flock)
		}
		for _, st := range facts.Head(flock.Script.Stmts[flock.Index+1 : max(flock.Index, last)+1]) {
			if st.Func != flock.Func {
				continue
			}
			if st.Name == "exec" && closes(st, fd) {
				break
			}
			var daemon *shell.Stmt
			if facts.Runs(st, 2, func(s *shell.Stmt) bool { daemon = s; return detaches(s) && !closedFor(s, fd) }) && !closedFor(st, fd) {
				p.Report(rule.SiteOf(daemon), "this job inherits descriptor %s, and so holds the lock %s after the script has ended", fd, rule.Brief(l.written)).
					Mild().Fix = "Unless the job is meant to hold the lock, close the descriptor for it, with `" + fd + ">&-`."
				return
			}
		}
	}
}

// detaches reports whether a statement starts a job that is meant to outlive the script.
func detaches(s *shell.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !s.Background || ok && len(call.Args) > 1 && facts.OneOf(call.Args[0].Lit(), "nohup", "setsid") {
		return s.Background
	}
	const few = 4
	return len(shell.Between(s.Script.Calls("disown"), s.Last+1, s.Last+few)) > 0
}

func closes(s *shell.Stmt, fd string) bool {
	return slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.N != nil && r.N.Value == fd && r.Word.Lit() == "-" })
}

// closedFor reports whether the statement, one around it or an exec just before it closes the descriptor.
func closedFor(s *shell.Stmt, fd string) bool {
	for at := s; at != nil && at != s.Func; at = at.Parent {
		if closes(at, fd) {
			return true
		}
	}
	return facts.Earlier(s, facts.LookBack/8, func(before *shell.Stmt) bool { return before.Name == "exec" && closes(before, fd) }) ||
		slices.ContainsFunc(facts.Head(s.Inside()), func(in *shell.Stmt) bool { return closes(in, fd) })
}
