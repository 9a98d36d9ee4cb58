package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unsafeLock() *Rule {
	return &Rule{
		Name: "unsafe-lock", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a lock that an early exit leaves behind, that is removed while it may be held, or that two runs can take at once",
		Notes: "A lock is a path with `lock` or `mutex` in its name, or one that `flock` opens. It is not left behind if a trap that is set in time, and not for signals alone, removes it, " +
			"or if the script breaks stale locks. Breaking one is a race unless a rename or a second lock picks one winner. A trap that is " +
			"set before the lock is taken removes it for the run that lost. Removing one of git's locks, by name, glob or `find`, counts unless its age or its owner is checked. " +
			"A job under `nohup`, `setsid` or `disown` keeps an `flock` unless its descriptor is closed or the script unlocks it. " +
			"`flock -n` and `flock -w` can give up, so their status must be looked at.",
		Lesser: "the harm needs a race, as when a stale lock is broken, a file under `flock` is unlinked or a wait for it times out; only a signal or a quick command " +
			"can strand the lock; it is taken with `mkdir -p`, which never refuses; a job inherits it, which may be meant; or a skill gives the removal as a remedy",
		Impact: "Every later run waits for a lock that nobody holds, or two runs work on the same state at once.",
		Fix:    "Use `flock` on a file that is never removed: the kernel lets go when the holder ends.",
		Fires: []string{
			`set -e
mkdir "$state/deploy.lock" || exit
deploy
rmdir "$state/deploy.lock"`,
			`take() { until mkdir "$LOCK_DIR"; do sleep 1; done; }
drop() { rm -rf "$LOCK_DIR"; }
take
[ -f plan ] || exit 1
drop`,
			`set -e
(set -C; echo $$ >"$lockfile") || exit
build
rm -f "$lockfile"`,
			`rm -f "$repo/.git/index.lock"`,
			`set -e
lock=$dir/state.json.lock
mkdir "$lock" || exit
deploy
rmdir "$lock"`,
			`trap 'rmdir "$lock"' EXIT
mkdir "$lock" || exit
deploy`,
			`drop() { rm -f "$LOCK"; }
take() { exec 9>"$LOCK"; if ! flock -w 5 9; then exit 1; fi; }
trap drop EXIT
take`,
			`exec 9>"$lock"
flock -n 9
deploy`,
			`for f in .git/index.lock .git/HEAD.lock; do rm -f "$f"; done`,
			`find .git -name '*.lock' -delete`,
			`find "$repo" -name index.lock -exec rm -f {} +`,
			`rm -f "$git_dir"/*.lock`,
			`rm -f .git/{index,HEAD}.lock`,
			`rm -f .git/refs/heads/main.lock`,
			`rm -f "$(git rev-parse --git-path index.lock)"`,
			`set -e
[ -f "$lock" ] && exit
>"$lock"
deploy
rm "$lock"`,
			`set -e
mkdir "$lock"
trap 'rmdir "$lock"; exit 1' INT TERM
deploy
rmdir "$lock"`,
			`set -e
mkdir "$lock"
fetch
trap 'rmdir "$lock"' EXIT
deploy`,
		},
		Mild: []string{
			`exec 9>"$lock"
flock -n 9 || exit
nohup serve &`,
			`start() { serve & disown; }
(flock 8 && start) 8>a.lock`,
			`[ -e "$lock" ] && exit
touch "$lock"
trap 'rm -f "$lock"' EXIT`,
			`exec 9>"$f"
flock -n 9 || exit
trap 'rm -f "$f"' EXIT`,
			`set -e
mkdir a.lock
mv a b
rmdir a.lock`,
			`while :; do
  [ -z "$(find "$lock" -mmin +5)" ] || rmdir "$lock"
  mkdir "$lock" && { refresh; rmdir "$lock"; }
  sleep 30
done`,
			`exec 9>"$f"
flock 9
work
rm -f "$f"`,
			`flock -n "$guard" true || rm "$guard"`,
			`{ flock -w 5 8 && save; } 8>>db.lock
unlink db.lock`,
			`until mkdir "$lock"; do
  kill -0 "$(cat "$lock/pid")" || rm -rf "$lock"
done`,
			`clear_old() { [ -n "$(find "$lock" -mmin +5)" ] && rmdir "$lock"; }
until mkdir "$lock"; do clear_old; done`,
			`save() { (flock $flock_args -w 5 9 && write) 9>"$STATE_LOCK"; }
save || rm -f "$STATE_LOCK"`,
			`if command -v flock; then flock "$guard" start; else
  until mkdir "$lock"; do kill -0 "$(cat "$lock/pid")" || rm -rf "$lock"; done
fi`,
			`mkdir a.lock || exit
deploy
rmdir a.lock`,
			`set -e
save() { mkdir a.lock || return; deploy; rmdir a.lock; }
save || echo failed`,
			`set -e
save() { upload; return 0; }
mkdir a.lock || exit
save
rmdir a.lock`,
			`clear_old() { local old=$1; kill -0 "$(cat "$old/pid")" || rm -rf "$old"; }
lock=$dir/a.lock
until mkdir "$lock"; do clear_old "$lock"; done`,
			`(flock -w 5 9; save) 9>"$lock"`,
			`set -e
(flock -w 5 9; save) 9>"$lock" || echo failed`,
			`mkdir -p "$lock" || exit
trap 'rmdir "$lock"' EXIT`,
			`exec 9>"$lock"
flock 9
trap 'unlink "$lock"' EXIT`,
			`f=/run/a.lock
exec 9>"$f"
flock 9
trap "rm -f '$f'" EXIT`,
			`trap 'rm -f "$f"' EXIT
f=/run/a.lock
exec 9>"$f"
flock 9`,
		},
		Quiet: []string{
			`exec 9>"$state/deploy.lock"
flock -n 9 || exit
deploy`,
			`exec 9>"$lock"
flock 9
nohup serve 9>&- &`,
			`exec 9>"$lock"
flock 9
nohup serve &
flock -u 9`,
			`(flock 9 && prepare) 9>"$lock"
nohup serve &`,
			`mkdir a.lock || exit
trap 'rmdir a.lock' EXIT
deploy`,
			`drop() { rmdir "$LOCK"; }
mkdir "$LOCK" || exit
trap drop EXIT
deploy
drop`,
			`until mkdir "$lock"; do
  kill -0 "$(cat "$lock/pid")" || { mv "$lock" "$lock.$$" && rm -rf "$lock.$$"; }
done`,
			`until mkdir "$lock"; do
  take_mutex || continue
  kill -0 "$(cat "$lock/pid")" || rm -rf "$lock"
  drop_mutex
done`,
			`mkdir -p "$lock_dir"
build
rm -rf "$lock_dir"`,
			`generate >package-lock.json
build
rm package-lock.json`,
			`if command -v flock; then exec 9>"$lock"; flock 9; else mkdir "$lock"; fi
if command -v flock; then exec 9>&-; else rm -r "$lock"; fi`,
			`lock=$(mktemp)
for job in a b; do flock "$lock" run "$job" & done
wait
rm "$lock"`,
			`pgrep -x git || rm -f .git/index.lock`,
			`show() { local f=$1; { flock -s 9; cat "$f"; } 9<"$f"; }
forget() { local f; f=$(token_file); rm -f "$f"; }`,
			`drop() { [ "$held" = 1 ] && rmdir "$lock"; }
trap drop EXIT
mkdir "$lock" || exit
held=1`,
			`if mkdir "$lock"; then trap 'rmdir "$lock"' EXIT; else sleep 5; mkdir "$lock" || exit; fi`,
			`set -e
copy=$dir/a.lock.old.$$
ln a "$copy"
compare
rm "$copy"`,
			`set -e
exec 9>"$lock"
flock -n 9
deploy`,
			`flock -n "$lock" deploy
echo tried`,
			`exec 9>"$lock"
flock -w 5 9 || true
save`,
			`trap 'exit 0' ERR
exec 9>"$lock"
flock -n 9
deploy`,
			`acquire() {
  if mkdir a.lock; then
    sign || { rm -r a.lock; return 1; }
    return 0
  fi
  if mkdir a.lock; then
    sign || { rm -r a.lock; return 1; }
  fi
}`,
			`rm -f .git/deploy.lock "$state"/*.lock config.lock
find "$state" -name '*.lock' -delete`,
			`find .git -name index.lock -mmin +60 | xargs rm -f`,
			`mkdir -p "$lock_dir" || exit
mkdir "$lock_dir/a" || exit
trap 'rm -rf "$lock_dir"' EXIT`,
			`set -e
mkdir a.lock
echo $$ >a.lock/pid
trap 'rm -r a.lock' EXIT
deploy`,
			`set -e
until mkdir "$lock"; do in_time || exit 1; done
trap 'rmdir "$lock"' EXIT
deploy`,
		},
		script: checkUnsafeLock,
	}
}

func checkUnsafeLock(p *Pass, s *shell.Script) {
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
func checkMadeWithParents(p *Pass, s *shell.Script, locks []*lock) {
	if len(s.Calls("flock")) > 0 || slices.ContainsFunc(s.Calls("mkdir"), func(mkdir *shell.Stmt) bool { return !mkdir.Flag("p") }) ||
		slices.ContainsFunc(locks, func(l *lock) bool { return slices.ContainsFunc(l.takes, atomic) }) {
		// It may be the directory that holds the locks.
		return
	}
	for _, mkdir := range firstFew(s.Calls("mkdir")) {
		dirs := mkdir.Operands()
		if !mkdir.Flag("p") || len(dirs) != 1 || !lockName(dirs[0].Text) || !mkdir.Checked() || excused(mkdir) {
			continue
		}
		if slices.ContainsFunc(s.Deeds(), func(rm *shell.Stmt) bool { return deletesPath(rm) && rm.Has(dirs[0].Text) }) {
			p.report(siteOf(mkdir), "mkdir -p succeeds if %s exists, so it keeps no other run out", brief(dirs[0].Text)).
				low(Sometimes).Fix = "Make the parent first, and take the lock with a plain `mkdir`."
		}
	}
}

// checkHeeded finds a flock that can give up, after which the script goes on all the same.
func checkHeeded(p *Pass, l *lock) {
	for _, flock := range firstFew(l.flocks) {
		opener, _, _ := flocked(flock)
		atOnce := nonblocking(flock)
		if opener == flock || !atOnce && !flock.Flag("w") && !flock.Has("--timeout", "--wait") || flock.Next == nil || flock.Checked() || stopsScript(flock) {
			continue
		}
		p.report(siteOf(flock), "if flock gives up, the script goes on without the lock %s", brief(l.written)).
			mildIf(!atOnce || mayInherit(flock)).Fix = exitFix("Stop if the lock was not taken: `flock ... || exit`.", flock)
	}
}

func checkUnlinked(p *Pass, l *lock) {
	if len(l.removals) == 0 {
		return
	}
	if at, file, _ := flocked(l.flocks[0]); !slices.ContainsFunc(spellings(at, file, markingOwn), outlivesRun) {
		// No other run knows the name.
		return
	}
	// With -n alone nobody waits on the old file, so only a removal by the loser does much harm.
	waits := slices.ContainsFunc(l.flocks, func(s *shell.Stmt) bool { return !nonblocking(s) && !s.Flag("u") })
	for _, rm := range l.removals {
		if rm.Name == "rmdir" || slices.ContainsFunc(conditions(rm, nil), func(c *shell.Stmt) bool { return c.Has("flock") }) {
			// This is the fallback for a machine that has no flock.
			continue
		}
		loser := slices.ContainsFunc(conditions(rm, nil), func(c *shell.Stmt) bool { return c.Name == "flock" })
		p.report(siteOf(rm), "unlinks %s, so one run can hold the old file while another locks a new one", brief(l.written)).
			low(Mostly).noiseIf(!waits && !loser).Fix = "Leave the file in place. The lock ends with its holder, and the file alone means nothing."
	}
}

// staleLookBack is how many statements may lie between the judging of a lock and its removal.
const staleLookBack = 30

func checkTaken(p *Pass, l *lock) {
	if all := l.takeovers(); len(all) > 0 {
		if i := slices.IndexFunc(all, func(rm *shell.Stmt) bool { return !l.serialized(rm) }); i >= 0 {
			rm := all[i]
			p.report(siteOf(rm), "two runs can both find %s stale, and the second then removes the lock that the first has taken", brief(l.written)).
				low(Seldom).noiseIf(!l.polled(rm))
		}
		return
	}
	take := l.takes[0]
	heals := slices.ContainsFunc(l.tests, nearProbe) || slices.ContainsFunc(l.takes, nearProbe)
	if !heals {
		if g := p.exposed(take, l.removals, func(c *cleanup) bool { return c.releases(take) }); g.mishap > none {
			p.report(siteOf(take), "the lock %s is left behind %s", brief(l.written), g).mildIf(g.mishap < fails).
				Fix = trapFix("Release it in the script's EXIT trap, from the moment that it is taken, or use `flock`.", take, l.removals)
			return
		}
	}
	if !atomic(take) && slices.ContainsFunc(withCallers(l.tests), func(s *shell.Stmt) bool { return s.Func == take.Func && s.Index < take.Index }) {
		p.report(siteOf(take), "tests for %s and then creates it, so two runs can both take it", brief(l.written)).low(Seldom)
	}
}
