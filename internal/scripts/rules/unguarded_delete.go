package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func unguardedDelete() *Rule {
	return &Rule{
		Name: "unguarded-delete", Area: robustness, Severity: report.High, Effort: report.Trivial,
		Finds: "a delete or a kill that can hit what is someone else's: by an empty variable, a loose glob in a shared directory, " +
			"a process name, a pattern, a port or a tmux prefix",
		Notes: "The deletes are `rm -r`, `find -delete` and `update-ref -d`. A variable is safe once it is tested, has a default, is " +
			"written `${name:?}` or is known to hold text. `rm -r \"$dir\"` is safe too, since it fails on an empty name. " +
			"The kills are `pkill`, `killall`, `fuser -k`, `kill-port`, tmux's, and `kill` of -1 or of what `pgrep`, `pidof`, `ps`, `lsof`, `ss` or `netstat` listed, unless " +
			"each process is then identified.",
		Lesser: "it kills by port; the pattern has a variable, or a word that is not generic like `node`, `worker` or `server`; the name of " +
			"the script, the function or an option says that all are to end; the tmux target does not end in a number, is in the text of a trap or comes from a listing; the glob has a " +
			"prefix of its own; or a skill leaves the variable to its reader",
		Impact: "One empty value or one similar name, and the command destroys something that belongs to another run or " +
			"person.",
		Fix: "Write `${name:?}`, so that an empty value stops the script.",
		Fires: []string{
			`build=$1
rm -rf "$build"/*`,
			`rm -rf "$WORK_DIR/$NAME"`,
			`rm -rf "$ROOT/build"`,
			`set -eu
id=$1
rm -r "/srv/jobs/$id"`,
			`d=$(mktemp -d)
rm -rf $d/*`,
			`root=$(cd "$x" && pwd)
rm -rf "$root/"`,
			`clean() { rm -rf "$1"/*; }`,
			`find $DIR -type f -delete`,
			`git for-each-ref --format='%(refname)' 'refs/cr/*' | while read -r ref; do
  git update-ref -d "$ref"
done`,
			`git for-each-ref --format='%(refname)' refs/cr/ | xargs -n1 git update-ref -d`,
			`for r in $(git for-each-ref refs/cr); do git update-ref -d $r; done`,
			`git update-ref -d "refs/cr/$RUN"`,
			`_tmux kill-session -t cr-1`,
			`kill $(pgrep -f claude)`,
			`ps ax | grep claude | awk '{print $1}' | xargs kill`,
			`set -euo pipefail
rm -rf "$OUT/"*`,
			`tmux kill-window -t "=main:job-$n"`,
			`tmux kill-server`,
			`killall -9 node`,
			`pkill -f worker
sleep 1
pkill -9 -f worker`,
			`pkill -x claude`,
			`pkill -TERM -f watcher.sh`,
			`kill $(pidof python3)`,
			`found=$(ps -ef | awk '/worker/ {print $2}')
printf '%s\n' $found | xargs -r kill -9`,
			`for p in $(pgrep -f worker); do kill -0 "$p" && kill "$p"; done`,
			`pgrep -f worker | while read -r p; do kill "$p"; done`,
			`while read -r p; do kill "$p"; done < <(pgrep -f worker)`,
			`mapfile -t all <<<"$(pgrep -f worker)"
kill "${all[@]}"`,
			`workers() { pgrep -f worker; }
stop() { local p; for p in "$@"; do kill "$p"; done; }
stop $(workers)`,
			`trap 'pkill -f worker' EXIT`,
			`rm -rf /tmp/*`,
			`find /tmp -mtime +1 -delete`,
			`pkill -f 'npm.*run.*dev'`,
			`pkill -f 'ledgerd|api_server.py'`,
			`pkill -f 'claude --print'`,
			`ps ax | grep '[c]odex' | grep -v grep | cut -c1-7 | xargs kill`,
			`for name in ledgerd codex; do pkill -f "^$name"; done`,
			`job=$(next)
if [ -d "/srv/jobs/$job/" ]; then rm -r "/srv/jobs/$job"; fi`,
			`kill -9 -1`,
			`killall -s KILL node`,
			`killall -g node`,
			`kill $(pidof -s node)`,
			`ps -u "$USER" -o pid,args | grep claude | awk '{print $1}' | xargs kill`,
			`ps -eo pid,ppid,args | grep claude | awk '{print $1}' | xargs kill`,
			`ps aux | awk '/claude/ {system("kill " $2)}'`,
			`ps aux | awk '/claude/ {print "kill -9 " $2}' | sh`,
			`pgrep -f claude >"$list"
xargs kill <"$list"`,
			`pkill -P "$(pgrep -f claude)"`,
			`pgrep -f worker | xargs -I{} sh -c 'kill {}'`,
			`trap 'kill $(pidof node)' EXIT`,
			`trap -- 'pkill -f node' EXIT`,
			`quiet() { "$@" 2>/dev/null; }
quiet rm -rf "$1"/*`,
			`tmux kill-session -a`,
			`tmux kill-ses -t job-1`,
			`trap 'tmux kill-server' EXIT`,
			`PATH=/usr/local/bin:$PATH
TMUX= tmux kill-server`,
			`tmux -L "$team" kill-session -t "job-$n"`,
			`pgrep node | xargs -tP 4 kill`,
			`kill $(lsof -t -c node)`,
			`set -- $(pgrep -f claude)
kill "$@"`,
			`pkill -n claude`,
			`killall -q -s KILL node`,
		},
		Mild: []string{
			`mux kill-session -t "$name"`,
			`pkill "$name"`,
			`pkill -f "agent-$id"`,
			`tmux kill-session -t "$name"`,
			`find "${TMPDIR:-/tmp}" -name 'a*' -exec rm -rf {} +`,
			`find /tmp -name 'cross-review-*' -mmin +60 -delete`,
			`rm -rf "${TMPDIR:-/tmp}"/cr-*`,
			`rm -rf /tmp/review-*`,
			`lsof -ti :3000 | xargs kill`,
			`lsof -ti:"$port" | xargs kill`,
			`fuser -k 3000/tcp`,
			`tmux kill-session -t nightly-report-builder`,
			`pkill multipathd`,
			`pkill -f ledger_sync_daemon`,
			"-- SKILL.md --\n~~~sh\nrm -rf \"$ROOT/build\"\n~~~",
			"-- SKILL.md --\n~~~sh\nforget() { rm -rf \"$CACHE\"/*; }\n~~~",
			`pkill -f "uvicorn --reload ledger.app"`,
			`kill_all_workers() { pkill -f worker; }`,
			`ps ax | grep claude | grep night-shift | cut -c1-7 | xargs kill`,
			`[ "$stop_all" = 1 ] && pkill -f worker`,
			`for name in nscd autofs; do pkill -9 "$name"; done`,
			`pkill -f "$root/bin/watch"`,
			`tmux kill-window -t "$target"`,
			`pkill -f ledger_watcher.sh`,
			`pkill -f 'python.*ledger'`,
			`pkill -f "claude.*$task"`,
			`ps ax | awk '/ledgerd/ {print $1}' | xargs kill`,
			"-- stop-all.sh --\npkill node",
			`pid=$(ss -ltnp | grep :3000 | grep -oP 'pid=\K[0-9]+')
kill "$pid"`,
			`npx kill-port 3000`,
			`trap 'lsof -ti:3000 | xargs kill' EXIT`,
			`trap "tmux kill-session -t job-$n" EXIT`,
			`tmux ls -F '#S' | grep worker | xargs -n1 tmux kill-session -t`,
			`tmux -L "job-$n" kill-session -t "job-$n"`,
			`socket=$(socket_of "$n")
tmux -S "$socket" kill-session -t "job-$n"`,
			`trap "pkill -f '$worker'" EXIT`,
			`lsof -tc ledgerd | xargs kill`,
		},
		Quiet: []string{
			`build=$1
rm -rf "${build:?}"/*`,
			`rm -rf "$dir"`,
			`d=/srv/x
rm -rf "$d"/*`,
			`[ -n "$d" ] || exit 1
rm -rf "$d"/*`,
			`set -e
d=$(mktemp -d)
rm -rf "$d"/*`,
			`set -u
rm -rf "$ROOT/build"`,
			`for d in a b; do rm -rf "/srv/$d"; done`,
			`clean() { rm -rf "$1"/*; }
clean /srv/x`,
			`rm -rf "$HOME/.cache/x" "${OUT:-out}"/*`,
			`rm -rf /tmp/job.$$.*`,
			`rm -f "$d"/*`,
			`. ./lib.sh
rm -rf "$WORK/build"`,
			`find "$dir" -delete`,
			`find /tmp -name 'cr-??????' -delete`,
			`find /tmp/mine -name '*' -delete`,
			`git update-ref -d refs/cr/x`,
			`git for-each-ref 'refs/cr/*' | while read -r ref; do
  [[ $ref =~ ^refs/cr/pr[0-9]+$ ]] || continue
  git update-ref -d "$ref"
done`,
			`tmux kill-session -t "=$name"`,
			`t="=$name"
tmux kill-session -t "$t"`,
			`tmux kill-pane -t "$TMUX_PANE"`,
			`pkill -x agent`,
			`pkill -P $$`,
			`pkill -HUP rsyslog`,
			`kill "$pid"`,
			`echo "rm -rf $d/*"`,
			`kill $(pgrep -P $$)`,
			`pkill -INT -P $$ -f claude`,
			`for p in $(pgrep -f worker); do
  [ "$(readlink "/proc/$p/cwd")" = "$PWD" ] && kill "$p"
done`,
			`if pgrep -f worker; then kill "$saved"; fi`,
			`tmux -L mine kill-server`,
			`tmux ls -F '#S' | grep -Fxq "$name" && tmux kill-session -t "$name"`,
			`find $opts /srv/x ${extra:+"$extra"} -delete`,
			`rm -rf "$WORKDIR"/geo/secret.pem*`,
			`job=$(next)
result=/srv/jobs/$job/result
if [ -f "$result" ]; then rm -r "/srv/jobs/$job"; fi`,
			`kill -1 "$pid"
kill -0 -1`,
			`killall -s node`,
			`pgrep -f node | xargs kill -HUP`,
			`ps ax | awk '/node/ {print "kill " $1}'`,
			`ps -eo pid,ppid,args | grep node | awk '$2 == 1 {print $1}' | xargs kill`,
			`tmux ls -F '#S' | grep '^mine-' | xargs -n1 tmux kill-session -t`,
			`t() { tmux -L own "$@"; }
trap 't kill-server' EXIT`,
			`own=(tmux -S "$socket")
"${own[@]}" kill-server`,
			`trap 'for p in $(pgrep -f node); do ps -o args= -p $p | grep -q mine && kill $p; done' EXIT`,
			`pgrep -f node | xargs -I{} sh -c 'grep -q mine /proc/{}/environ && kill {}'`,
			`trap 'rm -rf "$d"/*' EXIT
d=/srv/x`,
			`cat >"$work/bin/tmux" <<EOF
#!/bin/sh
exec "$real" -S "$work/socket" "\$@"
EOF
PATH=$work/bin:$PATH
tmux kill-server`,
			`export TMUX=$socket,0,0
tmux kill-server`,
			`ln -s /bin/true "$bin/pkill"
PATH=$bin:$PATH
pkill node`,
			`pkill -f -0 claude`,
			`pkill -f claude --signal HUP`,
			`pkill --signal=USR1 node`,
			`killall -q -0 node`,
			`killall -s0 node`,
			`pkill -STOP node`,
			`fuser -k -HUP 3000/tcp`,
			`kill $(lsof -t -a -c node -p "$child")`,
			`set -- "$child"
kill "$@"`,
		},
		script: checkUnguardedDelete,
	}
}

func checkUnguardedDelete(p *Pass, s *shell.Script) {
	values := newEmptiness(s)
	for _, st := range s.Deeds() {
		switch sub, args := git(st); {
		case st.Quoted != nil && (st.Is("rm", "find") || sub != ""):
			// When code in a string runs, and so what its variables hold, cannot be told.
		case st.Name == "rm" && (st.Flag("rR") || st.Has("--recursive")):
			checkRemove(p, st, values)
		case st.Name == "find" && findDeletes(st):
			checkFind(p, st, values)
		case sub == "update-ref" && st.Has("-d") && st.Feeder == nil:
			checkRefDelete(p, st, args, values)
		case sub == "update-ref" && (st.Has("-d") || st.Has("--stdin") && strings.Contains(st.Source(st.Pipeline().Cmd), "delete ")):
			checkRefListing(p, st, st.Pipeline().Tree())
		default:
			checkKill(p, st)
			checkTmuxKill(p, st)
		}
	}
}

func checkRemove(p *Pass, rm *shell.Stmt, values *emptiness) {
	for _, w := range rm.Operands() {
		if name, becomes := values.widens(rm, w); name != "" {
			p.report(siteOf(rm), "if $%s is empty, this removes %s", name, brief(becomes)).
				mildIf(rm.Script.File.Skill && len(rm.Script.Assigns(name)) == 0 && (rm.Func != nil || !strings.Contains(becomes, "*")))
			return
		}
		dir, pattern := path.Split(strings.TrimRight(rm.Resolve(w), "/"))
		if sharedDir(dir) && loose(pattern) && globs(w) {
			p.report(siteOf(rm), "%s also matches what others keep in that shared directory", brief(dir+pattern)).
				lowIf(ownPrefix(pattern), Sometimes).Fix = exactNames
			return
		}
	}
}

const exactNames = "Keep the files in a directory of your own, or match their exact shape and owner."

func sharedDir(dir string) bool {
	return oneOf(strings.TrimRight(dir, "/"), "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "${TMPDIR}", "${TMP}")
}

// loose is false for a pattern that a variable, such as the process id, narrows.
func loose(pattern string) bool {
	return strings.Contains(pattern, "*") && !strings.Contains(pattern, "$")
}

// ownPrefix reports whether a glob starts with a name, and so keeps to the files of one program.
func ownPrefix(pattern string) bool {
	return !strings.HasPrefix(pattern, "*") && !strings.HasPrefix(pattern, "tmp")
}

func globs(w shell.Word) bool {
	for part := range w.Parts {
		if !part.Quoted && (!part.Literal || strings.Contains(part.Text, "*")) {
			return true
		}
	}
	return false
}

func checkFind(p *Pass, find *shell.Stmt, values *emptiness) {
	pattern, starts := cmp.Or(find.Resolve(namesSought(find)), "*"), findStarts(find)
	for _, w := range starts {
		name, becomes := values.widens(find, w)
		if sole := w.Sole(); len(starts) == 1 && sole.Var != "" && !sole.Quoted && values.of(find, sole) >= maybeEmpty {
			name, becomes = sole.Var, "the working directory"
		}
		if name != "" {
			p.report(siteOf(find), "if $%s is empty, this deletes under %s", name, brief(becomes))
			return
		}
		if dir := find.Resolve(w); sharedDir(dir) && loose(pattern) {
			p.report(siteOf(find), "%s also matches what others keep in %s", brief(pattern), dir).
				lowIf(ownPrefix(pattern), Sometimes).Fix = exactNames
			return
		}
	}
}

func checkRefDelete(p *Pass, st *shell.Stmt, args []shell.Word, values *emptiness) {
	at := slices.IndexFunc(args, func(w shell.Word) bool { return !strings.HasPrefix(w.Text, "-") })
	if at < 0 {
		return
	}
	if loop := st.Loop(); loop != nil && !args[at].Literal() && checkRefListing(p, st, loop.Pipeline().Tree()) {
		return
	}
	for part := range args[at].Parts {
		if part.Var != "" && strings.HasSuffix(args[at].Text, part.Text) && args[at].Sole().Var == "" && values.of(st, part) >= maybeEmpty {
			p.report(siteOf(st), "if $%s is empty, this deletes a ref other than the one meant", part.Var)
			return
		}
	}
}

// checkRefListing reports a delete of whatever a listing of refs yields, unless each name is matched first.
func checkRefListing(p *Pass, st *shell.Stmt, around []*shell.Stmt) bool {
	around = head(around)
	lists := slices.ContainsFunc(around, func(s *shell.Stmt) bool {
		return gitRuns(s, "for-each-ref", "show-ref")
	})
	if !lists || slices.ContainsFunc(around, func(s *shell.Stmt) bool { return s.Index < st.Index && matches(s) }) {
		return false
	}
	p.report(siteOf(st), "deletes every ref that the listing yields, whoever made it").
		Fix = "Match each name against an anchored pattern before deleting it."
	return true
}
