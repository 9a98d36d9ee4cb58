package e2e

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// The marks that agents give, as words of a shell whose pid is the agent's.
const (
	claudeSession = "11111111-2222-4333-8444-555555555555"
	claudeServer  = "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=" + claudeSession + " CLAUDE_CODE_MESSAGING_SOCKET=/run/cc-socks/$$.sock "
	claudeCommand = claudeServer + "CLAUDE_PID=$$ "
	// overSocket and overPipes connect a job's stdin and stdout to its agent.
	overSocket, overPipes = " <&3 >&3", " <&4 >&5"
	toTaskFile            = ` >>"$TASK"`
)

// leader runs a program as an agent does: in a process session of its own, with no signal ignored.
const leader = `perl -MPOSIX -e 'setsid; $SIG{$_} = "DEFAULT" for qw(HUP INT QUIT); exec @ARGV' `

// wrapped is the shell in which Claude Code runs a command.
func wrapped(command string) string {
	return leader + "sh -c " + human.AlwaysQuote("eval "+human.AlwaysQuote(command)+" && pwd -P >/dev/null")
}

// asTask is the line of one of Claude Code's background tasks.
func asTask(command string) string { return claudeCommand + wrapped(command) + toTaskFile }

// idle is processes.idle on a test's machine.
const idle = 500 * time.Millisecond

// machine is a test's own processes.
type machine struct {
	*testenv.Sandbox
	task string
}

func onMachine(t *testing.T, body func(machine)) {
	t.Helper()
	testenv.Isolated(t, func(s *testenv.Sandbox) {
		if signal.Ignored(unix.SIGHUP) { // Under nohup, every job would count as detached.
			signal.Notify(make(chan os.Signal, 1), unix.SIGHUP)
		}
		if likeAMac() {
			s = s.With("PATH=" + filepath.Dir(sleeperAt(s, "bin/sleep")) + ":" + s.Getenv("PATH"))
		}
		task := s.Write(filepath.Join(s.Tmp, "claude-0", "-app", claudeSession, "tasks", "b1.output"), "")
		body(machine{s.With("TASK="+task, "JANITOR_PROCESSES_IDLE="+idle.String()), task})
	})
}

func (m machine) with(pairs ...string) machine { return machine{m.With(pairs...), m.task} }
func (m machine) in(dir string) machine {
	m.Write(filepath.Join(dir, "file"), "")
	return machine{m.In(dir), m.task}
}

// job is something that a stand-in agent has started.
type job struct {
	proc.Process
	m     machine
	agent *testenv.Process
}

// start runs a shell under the agent's name, which starts line in the background. The
// job may use descriptors 3 to 5, whose other ends only the agent has, and has extra as 9.
func (m machine) start(agent, line string, extra ...*os.File) job {
	m.T.Helper()
	dir, err := os.MkdirTemp(m.Root, "agent")
	m.Must(err)
	m.Must(os.Symlink("/bin/sh", filepath.Join(dir, agent)))
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(pair[0])
	unix.CloseOnExec(pair[1])
	syscall.ForkLock.RUnlock()
	m.Must(err)
	inR, inW, err := os.Pipe()
	m.Must(err)
	outR, outW, err := os.Pipe()
	m.Must(err)
	script := fmt.Sprintf(`%s 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- & exec 3>&- 4>&- 5>&- 9>&-; echo $! >%s/new; mv %[2]s/new %[2]s/pid; read never`, line, dir)
	cmd := m.Command(filepath.Join(dir, agent), m.Write(filepath.Join(dir, "script"), script))
	cmd.ExtraFiles = append([]*os.File{os.NewFile(uintptr(pair[0]), "job"), inR, outW, inW, outR, os.NewFile(uintptr(pair[1]), "agent")}, extra...)
	log, err := os.Create(filepath.Join(dir, "log"))
	m.Must(err)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	_, err = cmd.StdinPipe() // It keeps the agent waiting.
	m.Must(err)
	p := m.Start(cmd)
	for _, f := range append(cmd.ExtraFiles, log) {
		m.Must(f.Close())
	}
	j := job{m.pidIn(filepath.Join(dir, "pid")), m, p}
	m.Eventually("the job runs its program", func() bool {
		now, err := proc.Find(j.PID)
		return err != nil || now.Name != agent && (now.Name != "perl" || !strings.Contains(line, leader))
	})
	m.T.Cleanup(func() {
		if table, err := proc.ReadTable(m.T.Context()); err == nil && !j.Ended() {
			for _, member := range table.Family(j.PID) {
				_ = member.Kill()
			}
		}
	})
	return j
}

// orphan is a job whose agent has been killed.
func (m machine) orphan(agent, line string, extra ...*os.File) job {
	m.T.Helper()
	return m.start(agent, line, extra...).killAgent()
}

func (j job) killAgent() job {
	j.agent.Signal(unix.SIGKILL)
	j.agent.Wait()
	return j
}

// pidIn waits for a file that names a process.
func (m machine) pidIn(path string) (p proc.Process) {
	m.T.Helper()
	pid, err := strconv.Atoi(m.line(path))
	m.Must(err)
	p, _ = proc.Find(pid) // The zero value has ended.
	m.T.Cleanup(func() { _ = p.Kill() })
	return p
}

func (j job) target() string { return "pid:" + strconv.Itoa(j.PID) }

// record writes Claude Code's record of life for the job's agent.
func (j job) record(session, domain string) {
	id, err := proc.Identify(j.agent.Cmd.Process.Pid)
	j.m.Must(err)
	j.m.Write(filepath.Join(j.m.Home, ".claude", "sessions", j.agent.PID()+".json"),
		fmt.Sprintf(`{"pid":%d,"sessionId":%q,"procStart":"%d","pidDomain":%q}`, id.PID, session, id.Start, domain))
}

// look audits the processes, and so notes their counters.
func (m machine) look() testenv.Report { return m.Report(0, "audit", "processes", "--all") }

// until looks again and again, until the job has this in its reason.
func (m machine) until(j job, because string) (f report.Finding) {
	m.T.Helper()
	m.Eventually(j.String()+" is judged by "+because, func() bool {
		for _, f = range m.look().Findings {
			if f.Target == j.target() && strings.Contains(f.Reason, because) {
				return true
			}
		}
		time.Sleep(idle / 2)
		return false
	})
	return f
}

// outwait starts an idle task and sees it reaped, so the jobs before it were watched for as long.
func (m machine) outwait() {
	m.T.Helper()
	control := m.orphan("claude", "CLAUDE_PID=$$ sleep 3600 >&5")
	m.until(control, "has lain still")
	m.Janitor("reap", control.target()).Exits(0)
	if !control.Ended() {
		m.T.Fatalf("the idle %s is still running", control)
	}
}

// endStill is end for jobs that must be seen to lie still first.
func (m machine) endStill(jobs ...job) {
	m.T.Helper()
	for _, j := range jobs {
		m.until(j, "has lain still")
	}
	m.end(jobs...)
}

// perl returns the command for a script that has sockets at hand.
func (m machine) perl(name, body string) string {
	if runtime.GOOS == "darwin" && m.Command("perl").Path == "/usr/bin/perl" {
		m.T.Skip("this test needs a perl that shows its environment, such as Homebrew's")
	}
	return "perl " + m.Write(name+".pl", "use IO::Socket; $| = 1;\n"+body)
}

// line waits for a file to have a line, and returns that.
func (m machine) line(path string) string {
	m.T.Helper()
	m.Eventually(path+" has a line", func() bool { return m.Exists(path) && strings.HasSuffix(m.Read(path), "\n") })
	return strings.TrimSpace(m.Read(path))
}

// below is the job that wrote its pid into a file.
func (j job) below(path string) job { return job{j.m.pidIn(path), j.m, j.agent} }

// stay reaps, and expects each job to run on with this verdict.
func (m machine) stay(v report.Verdict, because string, jobs ...job) {
	m.T.Helper()
	m.Janitor("reap", "processes").Exits(0)
	r := m.look()
	for _, j := range jobs {
		if j.Ended() {
			m.T.Fatalf("%s was ended", j)
		}
		if reason := r.Judges(v, j.target()).Of(j.target()).Reason; !strings.Contains(reason, because) {
			m.T.Errorf("the reason for %s is %q, want %q in it", j, reason, because)
		}
	}
}

// end reaps, and expects each job to be gone.
func (m machine) end(jobs ...job) {
	m.T.Helper()
	r := m.Report(0, "reap", "processes")
	for _, j := range jobs {
		if r.Did(report.Reaped, j.target()); !j.Ended() {
			m.T.Errorf("%s is still running", j)
		}
	}
}

// listen returns a listening socket to hand to a job, and its address.
func (m machine) listen(network, address string) (*os.File, string) {
	l, err := net.Listen(network, address)
	m.Must(err)
	if unixListener, ok := l.(*net.UnixListener); ok {
		unixListener.SetUnlinkOnClose(false)
	}
	defer l.Close()
	return m.fileOf(l.(filer)), l.Addr().String()
}

type filer interface{ File() (*os.File, error) }

func (m machine) fileOf(socket filer) *os.File {
	f, err := socket.File()
	m.Must(err)
	return f
}

func (m machine) dial(network, address string) net.Conn {
	conn, err := net.Dial(network, address)
	m.Must(err)
	m.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

// named returns a program that is called name, and sleeps.
func (m machine) named(name string) string {
	if likeAMac() {
		return sleeperAt(m.Sandbox, name) + " 3600"
	}
	path := filepath.Join(m.Root, name)
	m.Must(os.Symlink(m.Command("sleep").Path, path))
	return path + " 3600"
}
