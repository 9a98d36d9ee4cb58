package rules

import (
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func leakedJob() *Rule {
	return &Rule{
		Name: "leaked-job", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a background job that the script kills at its end, but not when it leaves early; or that keeps a `$(...)` waiting",
		Notes: "A trap that kills it is clean-up, unless it is set late or for signals alone. A job that the script never kills is taken for its product. One that it waits for, " +
			"and a timer, end by themselves. After a pipe, `$!` is its last command, so a kill of that leaves the first running. " +
			"A `$(...)` lasts until every job that has its output has ended, even the `sleep` of a timer that was killed.",
		Lesser: "only a signal, or a quick command that fails, can leave it; or it is the first command of a pipe, which may end at its next write",
		Impact: "The job runs on with no owner, and keeps its port, its memory and its files.",
		Fix:    "Kill it in the script's EXIT trap. Add to the trap if there is one, since a second replaces the first.",
		Fires: []string{
			`set -e
serve &
server=$!
run_checks
kill "$server"`,
			`serve &
pid=$!
ready || exit 1
kill -TERM $pid 2>/dev/null || true`,
			`set -e
for n in 1 2; do worker "$n" & pids+=($!); done
drive
kill "${pids[@]}"`,
			`set -e
tail -f log &
drive
kill %1`,
			`set -e
tail -f log &
drive
kill $(jobs -p)`,
			`set -e
up() { serve & PID=$!; }
down() { kill "$PID"; }
up
drive
down`,
			`set -e
trap 'rm -f "$log"' EXIT
serve &
pid=$!
drive
if kill -0 "$pid"; then kill "$pid"; fi`,
			`start() { serve & echo $!; }
pid=$(start)`,
			`limit() {
  "$@" & job=$!
  (sleep "$most" && kill "$job") & timer=$!
  wait "$job"
  kill "$timer"
}
answer=$(limit agent)`,
			`set -e
serve &
pid=$!
trap 'kill "$pid"; exit 1' INT TERM
drive
kill "$pid"`,
			`set -e
serve &
pid=$!
migrate
trap 'kill "$pid"' EXIT
drive
kill "$pid"`,
			`set -e
serve &
echo $! >serve.pid
drive
kill "$(cat serve.pid)"`,
		},
		Mild: []string{
			`serve | tee log &
pid=$!
kill "$pid"`,
			`serve &
pid=$!
drive
kill "$pid"`,
			`trap 'rm -r "$work"; exit 1' INT TERM
sample &
pid=$!
build
kill "$pid"`,
			"-- SKILL.md --\n~~~sh\nserve &\npid=$!\n~~~\n~~~sh\nbuild || exit\n~~~\n~~~sh\nkill $pid\n~~~",
		},
		Quiet: []string{
			`set -e
serve &
server=$!
trap 'kill "$server"' EXIT
run_checks`,
			`serve | tee log &
kill %1`,
			`cat prompt | agent &
pid=$!
kill "$pid"`,
			`set -e
trap 'kill $(jobs -p)' EXIT
serve &
pid=$!
drive
kill "$pid"`,
			`set -e
nohup serve &
echo $! >serve.pid
announce`,
			`set -e
start() { serve & local pid=$!; announce; }
stop() { local pid=$(saved); kill "$pid"; }
start
drive
stop`,
			`set -e
(sleep 60; kill "$job") &
timer=$!
drive
kill "$timer"`,
			`serve &
pid=$!
if ! kill -0 "$pid"; then exit 1; fi
kill "$pid"`,
			`set -e
build &
pid=$!
if slow; then kill "$pid"; fi
wait "$pid"`,
			`set -e
serve &
pid=$!
configure
if ! ready; then kill "$pid"; exit 1; fi
echo "running as $pid"`,
			`trap 'rm -r "$work"' EXIT INT TERM
sample &
pid=$!
build
kill "$pid"`,
			`start() { serve >log 2>&1 & echo $!; }
pid=$(start)`,
			`start() { serve & echo $!; }
start`,
			`both() { first & a=$!; second; wait "$a"; }
all=$(both)`,
			`limit() { (sleep 60; kill $$) >/dev/null & timer=$!; "$@"; kill "$timer"; }
answer=$(limit agent)`,
			`limit() { (sleep 60; kill $$) & timer=$!; "$@"; pkill -P "$timer"; kill "$timer"; }
answer=$(limit agent)`,
			`start() { (cd web; serve >log 2>&1) & echo $!; }
pid=$(start)`,
			`set -e
trap 'kill "${started[@]}"' EXIT
serve &
pid=$!
started+=("$pid")
drive
kill "$pid"`,
			`start() {
  serve >log &
  pid=$!
  if ours "$pid"; then echo "$pid" >serve.pid; return 0; fi
  kill "$pid"
  return 1
}`,
			`set -e
serve &
pid=$!
sleep 1
kill -0 "$pid" || exit 1
trap 'kill "$pid"' EXIT
drive
kill "$pid"`,
			`set -e
trap 'kill "$(cat serve.pid)"' EXIT
serve &
echo $! >serve.pid
drive
kill "$(cat serve.pid)"`,
		},
		script: checkLeakedJob,
	}
}

func checkLeakedJob(p *Pass, s *shell.Script) {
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
		if first := strandedStage(job); first != nil && slices.ContainsFunc(ends, killsOnlyIt) && !p.traps(s).words["pkill"] {
			p.report(siteOf(job), "$! is the last command of the pipe, so killing it leaves %s running", first.Name).
				low(Sometimes).Fix = "Start the first command by itself, as in `serve > >(tee log) &`, so that $! is its id."
			continue
		}
		if !slices.ContainsFunc(ends, alwaysKills) {
			continue
		}
		if g := p.exposed(made, ends, func(c *cleanup) bool { return c.kills(name) || name != "!" && c.handed(name, made) }); g.mishap > none {
			p.report(siteOf(job), "the background job is left running %s", g).mildIf(g.mishap < fails).Fix = trapFix(p.rule.Fix, made, ends)
		}
	}
}

// strandedStage returns the first command of a pipe in the background if it may run for long, or else nil.
func strandedStage(job *shell.Stmt) *shell.Stmt {
	if !job.IsPipe() {
		return nil
	}
	for job.IsPipe() {
		job, _ = sides(job)
	}
	if !acts(job) || quick(job) && (job.Name != "tail" || !job.Flag("fF")) {
		return nil
	}
	return job
}

// killsOnlyIt is false for a kill of a job number or of a process group, which ends a whole pipe.
func killsOnlyIt(s *shell.Stmt) bool {
	return kills(s) && len(s.Inside()) == 0 && !slices.ContainsFunc(s.Args, func(w shell.Word) bool {
		return strings.HasPrefix(w.Text, "%") || strings.HasPrefix(w.Text, "-$")
	}) && !earlier(s, lookBack/8, func(before *shell.Stmt) bool { return before.Is("pkill", "pgrep") })
}

// endsItself knows a timer, a command under timeout, and a loop that lasts only as long as some process.
func endsItself(job *shell.Stmt) bool {
	tree := head(job.Tree())
	if nameHas(job.Source(job.Stmt)[:min(len(job.Source(job.Stmt)), 400)], "timeout", "gtimeout", "watchdog") || slices.ContainsFunc(tree, probesProcess) {
		return true
	}
	return slices.ContainsFunc(tree, func(s *shell.Stmt) bool { return s.Name == "sleep" && s.Loop() == job.Loop() })
}

// endsOf returns the statements that kill a job, wait for it or find it gone.
func endsOf(made *shell.Stmt, name string) (found []*shell.Stmt) {
	for _, st := range head(shell.Between(made.Script.Calls("kill"), made.Index-window, made.Index+window)) {
		from := trace(st, st.Args...)
		byNumber := name == "!" && st.Func == made.Func && (from.has(func(s *shell.Stmt) bool { return s.Name == "jobs" }) ||
			slices.ContainsFunc(st.Args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "%") || w.Text == "${!}" }))
		if byNumber || name == "!" && from.has(func(s *shell.Stmt) bool { return s == made.Next && slices.Contains(s.Reads, "!") }) || slices.ContainsFunc(from.uses, func(u use) bool {
			return u.name == name && slices.ContainsFunc(u.at.Reaching(name), func(a *shell.Assign) bool { return a.Stmt == made })
		}) {
			found = append(found, st)
		}
	}
	for _, st := range head(shell.Between(made.Script.Calls("wait"), made.Index, made.Index+window)) {
		if slices.Contains(st.Reads, name) {
			found = append(found, st)
		}
	}
	return found
}

// alwaysKills is false for a kill that only a failure or a deadline leads to: the job is then meant to go on, or to finish.
func alwaysKills(st *shell.Stmt) bool {
	return kills(st) && !beforeFailing(st) && !slices.ContainsFunc(conditions(st, nil), func(c *shell.Stmt) bool {
		return c.Name != "" && !slices.ContainsFunc(c.Reads, func(name string) bool { return slices.Contains(st.Reads, name) })
	})
}
