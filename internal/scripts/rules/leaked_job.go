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
		Finds: "a background job that the script kills at its end, but not when it leaves early",
		Notes: "A trap that kills it is clean-up. A job that the script never kills is taken for its product. One that it waits for, " +
			"and a timer, end by themselves.",
		Lesser: "only a signal, or a quick command that fails, can leave it",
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
		},
		Mild: []string{
			`serve &
pid=$!
drive
kill "$pid"`,
		},
		Quiet: []string{
			`set -e
serve &
server=$!
trap 'kill "$server"' EXIT
run_checks`,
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
		},
		script: checkLeakedJob,
	}
}

func checkLeakedJob(p *Pass, s *shell.Script) {
	if len(s.Calls("kill")) == 0 {
		return
	}
	for _, job := range s.Stmts {
		if !job.Background || endsItself(job) {
			continue
		}
		name, made := "!", job
		if next := job.Next; next != nil && slices.Contains(next.Reads, "!") && len(next.Sets) > 0 {
			name, made = next.Sets[0].Name, next
		}
		ends := endsOf(made, name)
		if !slices.ContainsFunc(ends, alwaysKills) || p.traps(s).kills(name) {
			continue
		}
		if g := exposure(made, ends); g.mishap > none {
			p.report(siteOf(job), "the background job is left running %s", g).lowIf(g.mishap < fails, Often)
		}
	}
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
		if byNumber || slices.ContainsFunc(from.uses, func(u use) bool {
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
	return kills(st) && !slices.ContainsFunc(conditions(st, nil), func(c *shell.Stmt) bool {
		return c.Name != "" && !slices.ContainsFunc(c.Reads, func(name string) bool { return slices.Contains(st.Reads, name) })
	})
}
