package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func busyWait() *Rule {
	return &Rule{
		Name: "busy-wait", Area: inefficiency, Severity: report.High, Effort: report.Small,
		Finds: "an endless loop, shell or Python, that sleeps and polls with no deadline",
		Notes: "A counter or a clock that the loop tests is a deadline. A loop with no way out is taken for a periodic " +
			"job if it sleeps 10 s or more, and for a keep-alive if it only sleeps, a second or more at a time. " +
			"A progress meter for a running process is left alone, and so is an OCF resource agent, whose manager keeps the deadline.",
		Impact: "If the condition never comes, the script hangs for ever and keeps all that it holds.",
		Fix:    "Give the loop a deadline and fail when it passes, or block on the event itself.",
		Fires: []string{
			`until [ -f "$ready" ]; do
  sleep 1
done`,
			`while true; do
  if curl -fs "$url"; then break; fi
  sleep 2
done`,
			`while :; do tmux has-session -t =a || break; sleep 60; done`,
			`while kill -0 "$pid"; do sleep "$step"; done`,
			`for ((;;)); do check && exit 0; sleep 1; done`,
			`while [ 1 ]; do reconcile; sleep 5; done`,
			`while true; do n=$((n+1)); echo "try $n"; check && break; sleep 1; done`,
			`while [ "$state" != done ]; do state=$(get_state); sleep 1; done`,
			`python3 - <<'EOF'
while True:
    if os.path.exists(p):
        break
    time.sleep(0.5)
EOF`,
			`python3 <<EOF
while not done(): sleep(1)
EOF`,
			`python3 -c '
while True:
    time.sleep(0.1)
'`,
			`bash <<'EOF'
until ready; do sleep 1; done
EOF`,
		},
		Quiet: []string{
			`deadline=$((SECONDS + 30))
until [ -f "$ready" ]; do
  [ "$SECONDS" -lt "$deadline" ] || exit 1
  sleep 1
done`,
			`for i in {1..30}; do check && break; sleep 1; done`,
			`while ! check; do n=$((n+1)); [ $n -gt 9 ] && exit 1; sleep 1; done`,
			`while ! check && ((tries++ < 9)); do sleep 1; done`,
			`while [ "$(date +%s)" -lt "$end" ]; do check && break; sleep 1; done`,
			`while ! check; do let "n += 1"; [ $n = 9 ] && break; sleep 1; done`,
			`while read -r host; do ping "$host" || break; sleep 1; done`,
			`while true; do backup; sleep 1h; done`,
			`while :; do sleep 1; done`,
			`# while true; do check; sleep 1; done
echo "until x; do sleep 1; done"`,
			`cat <<EOF
until x; do sleep 1; done
EOF`,
			`python3 - <<'EOF'
while True:
    now = time.time()
    if done() or now > end:
        break
    time.sleep(1)
EOF`,
			`python3 - <<'EOF'
s = '''
while not done():
    time.sleep(1)
'''
EOF`,
			`until monitor; do sleep 1; done
exit "$OCF_SUCCESS"`,
			`while kill -0 "$pid"; do show_progress; sleep 1; done`,
			`until check; do
  let n++ # one more
  [ $n = 9 ] && exit
  sleep 1
done`,
		},
		script: checkBusyWait,
		python: checkPythonBusyWait,
	}
}

func checkBusyWait(p *Pass, s *shell.Script) {
	if len(s.Calls("sleep")) == 0 || supervised(s) {
		return
	}
	seen := map[*shell.Stmt]bool{}
	for _, z := range p.sleepsOf(s, endlessPoll) {
		if seen[z.loop] {
			continue
		}
		if seen[z.loop] = true; !showsProgress(z.loop) {
			p.report(linesOf(z.loop, z.loop.Line, z.Line), "the loop sleeps and polls with no deadline")
		}
	}
}

// showsProgress knows the loop that is a "wait" with a progress meter: it lasts as long as a process works.
func showsProgress(loop *shell.Stmt) bool {
	inside := head(loop.Inside())
	return slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return s.Role == shell.Cond && s.Name == "kill" && s.Has("-0") }) &&
		slices.ContainsFunc(inside, func(s *shell.Stmt) bool { return nameHas(s.Name, "progress", "spinner", "spin") })
}

// supervised knows an OCF resource agent, whose every action the cluster manager ends at a deadline.
func supervised(s *shell.Script) bool {
	return len(s.Readers("OCF_SUCCESS")) > 0 || len(s.Readers("OCF_ERR_GENERIC")) > 0
}

func checkPythonBusyWait(p *Pass, py *shell.Python) {
	for _, l := range pythonLoops(py) {
		if l.endless(l.seconds) {
			p.report(l.site, "the Python loop sleeps and polls with no deadline")
		}
	}
}
