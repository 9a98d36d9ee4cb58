package bench

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// scriptCorpusVar names a directory whose *.sh files replace the generated ones.
const scriptCorpusVar = "SCRIPT_CORPUS"

// shellcheckLines keeps the comparison to seconds.
const shellcheckLines = 10_000

// jobScript is about 40 lines of a launcher. Its number makes it no copy of
// another, apart from the case, which is there to be found.
const jobScript = `
start_@() {
  local name="$1" log=$(mktemp)
  [[ $name =~ ^[a-z@-]+$ ]] || { echo "bad name for job @: $name" >&2; return 2; }
  case "$name" in
    *-creator-claude) agent=claude-code ;;
    *-creator-hermes) agent=hermes-agent ;;
    *) agent=unknown ;;
  esac
  tmux -L "jobs@" new-session -d -s "$name" "$agent >>$log"
  for try in $(seq 1 @0); do
    if tmux -L "jobs@" capture-pane -p -t "=$name:" | grep -q "ready @"; then
      break
    fi
    echo "job @: try $try" >&2
    sleep 0.2
  done
  python3 - "$name" <<'PY'
import json, sys
try:
    state = json.load(open("state-@.json"))
except FileNotFoundError:
    state = {"job": @}
state[sys.argv[1]] = "running @"
json.dump(state, open("state-@.json", "w"))
PY
  rm -f "$log"
}

stop_@() {
  local dir="${STATE_DIR:?}/job-@"
  while read -r pid rest; do
    kill "$pid" || echo "job @: cannot stop $pid ($rest)" >&2
  done <"$dir/pids"
  until [ ! -e "$dir/lock-@" ]; do
    sleep 1
  done
  rm -rf "$dir"
}
`

// generatedScripts returns scripts of about that many lines in all, with that many jobs in each.
func generatedScripts(lines, jobsEach int) []string {
	var scripts []string
	for job := 0; job*strings.Count(jobScript, "\n") < lines; {
		var text strings.Builder
		text.WriteString("#!/usr/bin/env bash\nset -euo pipefail\n")
		for range jobsEach {
			job++
			text.WriteString(strings.ReplaceAll(jobScript, "@", fmt.Sprint(job)))
		}
		scripts = append(scripts, text.String())
	}
	return scripts
}

// corpusScripts returns the first scripts under dir, up to about that many lines.
func corpusScripts(b *testing.B, dir string, lines int) (scripts []string) {
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || lines <= 0 || !d.Type().IsRegular() || filepath.Ext(path) != ".sh" {
			return err
		}
		data, err := os.ReadFile(path)
		scripts, lines = append(scripts, string(data)), lines-strings.Count(string(data), "\n")
		return err
	})
	if err != nil || len(scripts) == 0 {
		b.Fatalf("%s=%s: found %d *.sh files (%v)", scriptCorpusVar, dir, len(scripts), err)
	}
	return scripts
}

// scriptAudit writes the scripts to a directory, and returns their audit and their paths.
func scriptAudit(b *testing.B, box *testenv.Sandbox, name string, scripts []string) (contender, []string) {
	paths := make([]string, len(scripts))
	for i, text := range scripts {
		paths[i] = box.Write(fmt.Sprintf("%s/%d.sh", name, i), text)
	}
	return contender{
		name:    name,
		command: func() *exec.Cmd { return box.Command("janitor", "-C", name, "audit", "scripts", "--format", "json") },
		check: func(stdout string) {
			var r report.Report
			box.Must(json.Unmarshal([]byte(stdout), &r))
			if want := fmt.Sprintf("read %d file", len(scripts)); len(r.Findings) == 0 || !strings.HasPrefix(r.Fine[0].Reason, want) {
				b.Errorf("%d findings and %q, want some and %q", len(r.Findings), r.Fine[0].Reason, want)
			}
		},
	}, paths
}

// BenchmarkScriptsVersusShellCheck gives both the same files, and each one core.
func BenchmarkScriptsVersusShellCheck(b *testing.B) {
	need(b, "shellcheck")
	scripts := generatedScripts(shellcheckLines, 5)
	if dir := os.Getenv(scriptCorpusVar); dir != "" {
		scripts = corpusScripts(b, dir, shellcheckLines)
	}
	box := testenv.New(b).With("GOMAXPROCS=1")
	janitor, paths := scriptAudit(b, box, "janitor", scripts)
	race(b, 3, janitor, contender{
		name: "shellcheck",
		command: func() *exec.Cmd {
			return box.Command("shellcheck", append([]string{"--norc", "--format=gcc"}, paths...)...)
		},
		status: 1,
		check: func(stdout string) {
			if !strings.Contains(stdout, "[SC") {
				b.Errorf("shellcheck found nothing: %.200s", stdout)
			}
		},
	})
	b.ReportMetric(float64(strings.Count(strings.Join(scripts, ""), "\n")), "lines")
}

// BenchmarkScriptsGrowth audits ten times the lines, as more files and as longer ones.
func BenchmarkScriptsGrowth(b *testing.B) {
	const lines = 20_000
	for _, shape := range []struct {
		name     string
		jobsEach int
	}{{"more-files", 5}, {"longer-files", 50}} {
		b.Run(shape.name, func(b *testing.B) {
			box := testenv.New(b)
			small, _ := scriptAudit(b, box, "x1", generatedScripts(lines, 5))
			large, _ := scriptAudit(b, box, "x10", generatedScripts(10*lines, shape.jobsEach))
			b.ReportMetric(race(b, 5, small, large)[1].peakMB, "x10-MB")
		})
	}
}
