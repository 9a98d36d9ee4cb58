package rules

import (
	"slices"

	"github.com/janitor/janitor/internal/scripts/shell"
	"github.com/janitor/janitor/report"
)

func busyWait() *Rule {
	return &Rule{
		Name: "busy-wait", Area: inefficiency, Severity: report.Low, Effort: report.Small,
		Finds: "a loop, shell or Python, that only waits for a condition and has no deadline",
		Notes: "A counter or a clock that the loop tests is a deadline. A loop that has no way out, runs in the background or does " +
			"work between its checks is a daemon, a heartbeat or a sampler, and is left alone. So is one that lasts as long as a " +
			"process works, such as a progress meter, and an OCF resource agent, whose manager keeps the deadline.",
		Lesser: "it waits for a person or for a job to finish, or is a Python loop that wakes only to look at the clock",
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
			`kill "$pid"
while kill -0 "$pid"; do sleep "$step"; done`,
			`for ((;;)); do check && exit 0; sleep 1; done`,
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
			`bash <<'EOF'
until ready; do sleep 1; done
EOF`,
		},
		Mild: []string{
			`while :; do tmux has-session -t =a || break; sleep 60; done`,
			`while [ -f "$pause_file" ]; do sleep 1; done`,
			`python3 <<'EOF'
while True:
    spent = time.monotonic() - began
    if spent > limit:
        break
    time.sleep(0.25)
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
			`while [ 1 ]; do reconcile; sleep 5; done`,
			`while :; do take_one; [ $? = 3 ] && break; sleep 1; done`,
			`(sleep 60; kill "$pid") &
while kill -0 "$pid"; do sleep 1; done`,
			`until [ -f stop ]; do next_task; sleep 1; done`,
			`while kill -0 "$owner"; do touch "$lease"; sleep 30; done`,
			`while kill -0 "$pid"; do printf .; sleep 1; done`,
			`while [ -d "$run" ]; do echo "$(date) $(load)" >>samples; sleep 1; done`,
			`(until [ -f done ]; do sleep 1; done; notify) &`,
			`python3 -c '
while True:
    beat()
    time.sleep(0.1)
'`,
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
			`start=$(now_ms)
while true; do
  ready && break
  (($(now_ms) - start > 30000)) && break
  sleep 1
done`,
			`until ready; do
  [ "$EPOCHREALTIME" \> "$end" ] && break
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
		if seen[z.loop] = true; !detached(z.loop) && !outlastsWork(z.loop) {
			p.report(linesOf(z.loop, z.loop.Line, z.Line), "the loop sleeps and polls with no deadline").noiseIf(patient(z))
		}
	}
}

// detached reports whether a loop runs in the background, where it holds nothing up.
func detached(loop *shell.Stmt) bool {
	return slices.ContainsFunc(withCallers([]*shell.Stmt{loop}), func(s *shell.Stmt) bool {
		return subshell(s) != nil && subshell(s).Background
	})
}

// outlastsWork knows the loop that is a "wait": it lasts as long as a process that nobody has told to stop.
func outlastsWork(loop *shell.Stmt) bool {
	return slices.ContainsFunc(head(loop.Inside()), func(s *shell.Stmt) bool { return runs(s, 1, probesProcess) }) &&
		!earlier(loop, 8, func(s *shell.Stmt) bool { return kills(s) && subshell(s) == subshell(loop) })
}

// patient reports whether a loop waits for something that has no natural deadline, by its long step or by its words.
func patient(z sleep) bool {
	return z.seconds >= 10 || nameHas(z.loop.Source(z.loop.Cmd)[:min(len(z.loop.Source(z.loop.Cmd)), 2000)]+" "+z.loop.Func.Declares(),
		"pause", "paused", "approval", "approve", "approved", "confirm", "resume", "human", "watch", "monitor", "follow", "parallel", "slot", "ctrl")
}

// supervised knows an OCF resource agent, whose every action the cluster manager ends at a deadline.
func supervised(s *shell.Script) bool {
	return len(s.Readers("OCF_SUCCESS")) > 0 || len(s.Readers("OCF_ERR_GENERIC")) > 0
}

func checkPythonBusyWait(p *Pass, py *shell.Python) {
	for _, l := range pythonLoops(py) {
		if l.endless() {
			p.report(l.site, "the Python loop sleeps and polls with no deadline")
		} else if l.idle && l.bounded && !l.counted {
			p.report(l.site, "the Python loop wakes only to look at the clock").noiseIf(true).
				Fix = "Sleep, or wait on an event, until the nearest deadline."
		}
	}
}
