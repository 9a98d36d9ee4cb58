package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
)

// stubborn is an MCP server with a child, and neither heeds SIGTERM.
const stubborn = `trap '' TERM; GEMINI_CLI=1 sh -c 'sleep 3600; :' <&3 >&4 2>/dev/null 3<&- 4>&- 5>&- 6<&-`

// agentWith starts a stand-in agent with n servers, whose pipes only it has, and returns them.
func agentWith(s *testenv.Sandbox, n int) (agent *testenv.Process, servers []proc.Process) {
	inR, inW, err := os.Pipe()
	s.Must(err)
	outR, outW, err := os.Pipe()
	s.Must(err)
	program := s.Path("gemini")
	if !s.Exists(program) {
		s.Must(os.Symlink("/bin/sh", program))
	}
	cmd := s.Command(program, "-c", fmt.Sprintf(`for i in $(seq %d); do %s & echo $!; done; wait`, n, stubborn))
	cmd.ExtraFiles = []*os.File{inR, outW, inW, outR}
	agent = s.Start(cmd)
	for _, f := range cmd.ExtraFiles {
		s.Must(f.Close())
	}
	s.Eventually("the servers have started", func() bool { return strings.Count(agent.Stdout.String(), "\n") == n })
	for word := range strings.FieldsSeq(agent.Stdout.String()) {
		pid, _ := strconv.Atoi(word)
		var p proc.Process
		s.Eventually("a server runs", func() bool { p, _ = proc.Find(pid); return p.Name == "sh" })
		servers = append(servers, p)
	}
	s.T.Cleanup(func() {
		if slices.ContainsFunc(servers, running) { // So the group is still theirs.
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	})
	return agent, servers
}

func running(p proc.Process) bool { return !p.Ended() }

func leak(s *testenv.Sandbox, n int) []proc.Process {
	agent, servers := agentWith(s, n)
	agent.Signal(syscall.SIGKILL)
	agent.Wait()
	return servers
}

// BenchmarkProcessesAudit finds 10 leaked trees among 2,000 processes of the same HOME, beside only listing them.
func BenchmarkProcessesAudit(b *testing.B) {
	need(b, "ps")
	const processes, leaks = 2000, 10
	s := testenv.New(b)
	crowd := s.Start(s.Command("sh", "-c", fmt.Sprintf(`for i in $(seq %d); do sleep $((3600 - 1)) & done; echo started; wait`, processes-2*leaks)))
	s.Eventually("all have started", func() bool { return crowd.Stdout.String() != "" })
	leak(s, leaks)
	results := race(b, 21,
		contender{
			name:    "janitor",
			command: func() *exec.Cmd { return s.Command("janitor", "audit", "processes", "--format", "json") },
			check:   countsText(b, "have lost their other end", leaks),
		},
		contender{
			name:    "ps",
			command: func() *exec.Cmd { return s.Command("ps", "axeww") },
			check:   countsText(b, " sleep 3599 ", processes-2*leaks),
		})
	if results[0].time > results[1].time {
		b.Errorf("janitor took %s, and ps %s", results[0].time, results[1].time)
	}
}

// BenchmarkProcessesGrowth audits 500 orphans among 5,000 processes, beside 50 among 500. Each has a session of its own.
func BenchmarkProcessesGrowth(b *testing.B) {
	for name, line := range map[string]string{
		"pid":       `CLAUDE_PID=$((4000000 + i)) CLAUDE_CODE_SESSION_ID=s$i sleep 3600`,
		"session":   `CLAUDE_CODE_SESSION_ID=s$i sleep 3600`,
		"thread":    `CODEX_THREAD_ID=t$i sleep 3600`,
		"task-file": `mkdir -p "$TMPDIR/s$i/tasks"; env -i sleep 3600 >"$TMPDIR/s$i/tasks/b.output"`,
	} {
		b.Run(name, func(b *testing.B) {
			// The two crowds cannot take turns, as each would be part of the other's work.
			s, times := testenv.New(b), []time.Duration{}
			for _, more := range [...][2]int{{1, 50}, {51, 500}} {
				script := fmt.Sprintf(`for i in $(seq %d %d); do (%s &); for j in 1 2 3 4 5 6 7 8 9; do sleep 3599 & done; done; echo started; wait`, more[0], more[1], line)
				crowd := s.Start(s.Command("sh", "-c", script))
				b.Cleanup(func() { _ = syscall.Kill(-crowd.Cmd.Process.Pid, syscall.SIGKILL) })
				s.Eventually("all have started", func() bool { return crowd.Stdout.String() != "" })
				times = append(times, race(b, 21, contender{
					name:    fmt.Sprint(more[1], "-trees"),
					command: func() *exec.Cmd { return s.Command("janitor", "audit", "processes", "--format", "json") },
					check:   countsText(b, "it was detached", more[1]),
				})[0].time)
			}
			ratio := float64(times[1]) / float64(times[0])
			if b.ReportMetric(ratio, "whole/tenth"); ratio > 12 {
				b.Errorf("ten times the work took %.1f times as long", ratio)
			}
		})
	}
}

// BenchmarkProcessesReap ends 200 trees that ignore SIGTERM, beside one.
func BenchmarkProcessesReap(b *testing.B) {
	s := testenv.New(b)
	ending := func(n int) contender {
		var servers []proc.Process
		return contender{
			name:    fmt.Sprint(n, "-trees"),
			prepare: func() { servers = leak(s, n) },
			command: func() *exec.Cmd { return s.Command("janitor", "reap", "processes") },
			check: func(string) {
				if slices.ContainsFunc(servers, running) {
					b.Error("a server is still running")
				}
			},
		}
	}
	race(b, 3, ending(200), ending(1))
}

// BenchmarkProcessesWatch times the watcher from the kill of an agent to the end of a server that ignores SIGTERM.
func BenchmarkProcessesWatch(b *testing.B) {
	s := testenv.New(b).With("JANITOR_PROCESSES_REAP=true")
	watcher := s.Start(s.Command("janitor", "watch"))
	s.Eventually("it watches", func() bool { return strings.Contains(watcher.Stdout.String()+watcher.Stderr.String(), "watching") })
	var times []time.Duration
	for round := range 5 {
		agent, servers := agentWith(s, 1)
		// The shell is killed at once, so its child counts too.
		var tree []proc.Process
		s.Eventually("the server has its child", func() bool {
			table, err := proc.ReadTable(b.Context())
			s.Must(err)
			tree = table.Family(servers[0].PID)
			return len(tree) == 2
		})
		time.Sleep(time.Duration(round) * 200 * time.Millisecond) // To meet each phase of its tick.
		start := time.Now()
		agent.Signal(syscall.SIGKILL)
		s.Eventually("the server has ended", func() bool { return !slices.ContainsFunc(tree, running) })
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
	b.ReportMetric(slices.Max(times).Seconds(), "worst-s")
}
