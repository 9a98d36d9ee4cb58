package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unverifiedPid() *Rule {
	return &Rule{
		Name: "unverified-pid", Area: robustness, Severity: report.Medium, Effort: report.Small,
		Finds: "a kill of a process id from a file, with no look at what that process now is",
		Notes: "`kill -0` proves only that some process has the id. A look at its command or start time, by `ps` or under `/proc`, " +
			"is a check. A file that this run has just written, made with `mktemp` or named after `$$` cannot be stale, nor can a cgroup's list.",
		Lesser: "it is a gentle kill of one process, and the file is no pid file that the same function reads; it is a SIGKILL after a gentler kill; " +
			"the id is a field of a record, which a supervisor mostly keeps current; only a trap runs it; or it is in a skill, whose reader sees what it kills",
		Impact: "After a crash or a reboot the file outlives its process, the id is given out again, and the script kills a stranger.",
		Fix:    "Before the kill, compare `ps -o args= -p \"$pid\"`, or the start time, with what was started.",
		Fires: []string{
			`pid=$(cat "$state/server.pid")
kill -0 "$pid" && kill -9 "$pid"`,
			`cat run/*.pid | xargs kill -s KILL`,
			`read -r pid <"$file"
if ps -p "$pid" >/dev/null; then kill -9 "$pid"; fi`,
			`saved() { cat "$dir/$1.pid" 2>/dev/null; }
finish() { kill -- "-$1"; }
finish "$(saved web)"`,
			`running() { ps -o args= -p "$(cat a.pid)" | grep -q server; }
stop() { kill -9 "$(cat a.pid)"; }
case $1 in
  restart) running && stop ;;
  stop) stop ;;
esac`,
			`pid=$(cat "$state/server.pid")
kill -0 "$pid" && kill "$pid"`,
			`kill $(<server.pid)`,
			`pid=$(cat a.pid)
kill "$pid"
sleep 5
kill -9 "$pid"`,
			"kill -TERM `head -n 1 \"$PID_FILE\"`",
			`cat run/*.pid | xargs kill`,
			`pkill -F server.pid`,
			`pid=$(cat a.pid)
group=$(ps -o pgid= -p "$pid" | tr -d ' ')
kill "$pid"`,
			`pkill -P "$(cat a.pid)"`,
			`pid=$(cat a.pid)
pkill -P "$pid"
kill "$pid"`,
			`xargs -a a.pid kill`,
			`find run -name '*.pid' -exec cat {} + | xargs kill`,
			`pid=$(cat a.pid)
ps -p "$pid" | grep -q "$pid" && kill "$pid"`,
		},
		Mild: []string{
			`saved() { cat "$dir/$1.pid"; }
stop() { kill "$1"; }
stop "$(saved web)"`,
			`xargs -r kill <workers.txt`,
			`while read -r pid; do kill "$pid"; done <"$PIDS"`,
			"-- SKILL.md --\n~~~sh\nkill -9 $(cat a.pid)\n~~~",
			`kill "$child"
kill -9 "$(cat child.pid)"`,
			`pid=$(jq -r .pid state.json)
kill -9 "$pid"`,
			`kill -9 "$(python3 -c "import json; print(json.load(open('$state'))['pid'])")"`,
			`kill -9 "$("$PYTHON" -u -c "import json; print(json.load(open('$state'))['pid'])")"`,
			`stop_children() { while read -r group; do kill -- "-$group"; done <"$RUN_DIR/groups"; }
trap stop_children TERM`,
			`trap 'kill $(cat server.pid)' EXIT`,
		},
		Quiet: []string{
			`pid=$(cat "$state/server.pid")
case $(ps -o args= -p "$pid") in
  *"$root/server"*) kill -9 "$pid" ;;
esac`,
			`pid=$(cat a.pid)
grep -q server "/proc/$pid/cmdline" && kill "$pid"`,
			`mine() { ps -p "$1" | grep -q server; }
pid=$(cat a.pid)
mine "$pid" || exit
kill "$pid"`,
			`running() { ps -o args= -p "$(cat a.pid)" | grep -q server; }
stop() { kill -9 "$(cat a.pid)"; }
if running; then stop; fi`,
			`running() { ps -o args= -p "$(cat a.pid)" | grep -q server; }
running && kill -9 "$(cat a.pid)"`,
			`kill -0 "$(cat a.pid)"`,
			`kill -s HUP "$(cat a.pid)"`,
			`f=$(mktemp)
start "$f"
kill "$(cat "$f")"`,
			`kill "$(cat "/tmp/job.$$.pid")"`,
			`server &
pid=$!
kill "$pid"`,
			`echo "$BASHPID" >a.pid
kill "$(cat a.pid)"`,
			`kill $(cat "/proc/$$/task/$$/children")`,
			`kill "$(python3 -c "import os; print(os.getppid())")"`,
			`pid=$(cat a.pid)
[ "$(ps -p "$pid" -o pid=,lstart=)" = "$born" ] && kill "$pid"`,
			`while read -r pid; do kill -9 "$pid"; done <"$scope/cgroup.procs"`,
			`xargs kill -9 </sys/fs/cgroup/pids/agent/tasks`,
			`trap 'p=$(cat a.pid); ps -o args= -p $p | grep -q server && kill $p' EXIT`,
			`pid=$(cat a.pid)
ps -p "$pid" | grep -q "$name" && pkill -P "$pid"`,
		},
		script: checkUnverifiedPid,
	}
}

func checkUnverifiedPid(p *Pass, s *shell.Script) {
	for _, st := range s.Deeds() {
		if !st.Is("kill", "pkill") {
			continue
		}
		stale := st.Name == "pkill" && ends(st) && st.Has("-F", "--pidfile") && !st.Has("-L", "--logpidfile", "-x", "-f")
		ledger, direct := false, stale
		if killsByID(st) && !escalates(st) {
			from := traceArgs(st)
			ledger = from.has(func(s *shell.Stmt) bool {
				_, inline := s.InlinePython()
				return inline || s.Is("jq", "yq")
			})
			direct = readsPidFile(st, from)
			stale = slices.ContainsFunc(from.files, outlivesRun) && !from.examinedBy(identifies) && !onlyIfIdentified(st)
		}
		if stale {
			p.report(siteOf(st), "kills the process id from a file, which another process may have by now").
				lowIf(!direct && !outright(st) && !wholeGroup(st), Often).lowIf(ledger, Sometimes).mildIf(s.File.Skill || lastResort(st) || onlyInTrap(p, st)).
				noiseIf(inTrap(st) && len(s.Readers("!")) > 0)
		}
	}
}

// readsPidFile knows the usual stop command, which takes its id straight from a pid file. An id that has
// passed through other functions has more often been checked there, or is of this run's own children.
func readsPidFile(kill *shell.Stmt, from *trail) bool {
	elsewhere := func(s *shell.Stmt) bool { return s.Func != kill.Func }
	return !from.has(elsewhere) && !slices.ContainsFunc(from.uses, func(u use) bool { return elsewhere(u.at) }) &&
		slices.ContainsFunc(from.files, func(file string) bool { return nameHas(path.Base(file), "pid", "pidfile") })
}

// onlyIfIdentified reports whether a kill, or each call of its function, depends on a look at what the process is.
func onlyIfIdentified(kill *shell.Stmt) bool {
	blind := func(s *shell.Stmt) bool { return !slices.ContainsFunc(conditions(s, nil), identifies) }
	calls := callers(kill.Func)
	return !blind(kill) || len(calls) > 0 && !slices.ContainsFunc(calls, blind)
}

// onlyInTrap reports whether only a trap runs a kill, which then most likely ends what this run has started.
func onlyInTrap(p *Pass, kill *shell.Stmt) bool {
	return inTrap(kill) || kill.Func != nil && len(callers(kill.Func)) == 0 && p.traps(kill.Script).words[kill.Func.Declares()]
}

// lastResort reports whether a SIGKILL follows a gentler kill, which is where the check belongs.
func lastResort(st *shell.Stmt) bool {
	return outright(st) && earlier(st, lookBack, func(s *shell.Stmt) bool { return kills(s) && !outright(s) })
}

func outright(kill *shell.Stmt) bool { return kill.Has("-9", "-KILL", "-SIGKILL", "KILL") }

// wholeGroup reports whether a kill is for a process group, which is given as a negative id.
func wholeGroup(kill *shell.Stmt) bool {
	return len(kill.Args) > 0 && strings.HasPrefix(kill.Args[len(kill.Args)-1].Text, "-$")
}

func outlivesRun(file string) bool {
	return !strings.Contains(file, ownMark) && !keptByKernel(file)
}

func keptByKernel(file string) bool {
	return strings.HasPrefix(file, "/proc/") || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/sys/") ||
		oneOf(path.Base(file), "cgroup.procs", "cgroup.threads")
}
