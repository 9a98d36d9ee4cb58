package testenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/report"
)

// Command builds a command that runs in the sandbox. The program is looked up
// on the sandbox's PATH, and failing that on the test's.
func (s *Sandbox) Command(name string, args ...string) *exec.Cmd {
	for _, dir := range filepath.SplitList(s.env["PATH"]) {
		if path := filepath.Join(dir, name); !strings.Contains(name, "/") && unix.Access(path, unix.X_OK) == nil {
			name = path
		}
	}
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Environ()
	return cmd
}

// Result is a command that has ended.
type Result struct {
	Stdout, Stderr string
	// Status is -1 if a signal ended it.
	Status int

	t    testing.TB
	line string
}

// Run runs a command to its end.
func (s *Sandbox) Run(name string, args ...string) Result {
	s.T.Helper()
	return s.Start(s.Command(name, args...)).Wait()
}

// Feed is Run with standard input.
func (s *Sandbox) Feed(input, name string, args ...string) Result {
	s.T.Helper()
	cmd := s.Command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	return s.Start(cmd).Wait()
}

// Janitor runs the command under test.
func (s *Sandbox) Janitor(args ...string) Result {
	s.T.Helper()
	return s.Run("janitor", args...)
}

// Report runs janitor with --format json, expects the exit status, and reads its report.
func (s *Sandbox) Report(status int, args ...string) Report {
	s.T.Helper()
	r := Report{t: s.T}
	s.Must(json.Unmarshal([]byte(s.Janitor(append(args, "--format", "json")...).Exits(status).Stdout), &r.Report))
	return r
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit status %d\n--- stdout\n%.4000s\n--- stderr\n%.4000s", r.line, r.Status, r.Stdout, r.Stderr)
}

// Exits ends the test unless the command had this status.
func (r Result) Exits(status int) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("want exit status %d from %s", status, r)
	}
	return r
}

// Prints fails the test unless stdout has each text.
func (r Result) Prints(texts ...string) Result {
	r.t.Helper()
	return r.has("stdout", r.Stdout, texts)
}

// Says fails the test unless stderr has each text.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	return r.has("stderr", r.Stderr, texts)
}

func (r Result) has(stream, output string, texts []string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Errorf("want %q on %s of %s", text, stream, r)
		}
	}
	return r
}

// Report is a report with ways to check it.
type Report struct {
	report.Report
	t testing.TB
}

// Of returns the first finding about target that has a verdict, or else the
// first about it at all. It ends the test if there is none.
func (r Report) Of(target string) report.Finding {
	r.t.Helper()
	for _, needVerdict := range []bool{true, false} {
		for _, f := range r.Findings {
			if f.Target == target && (f.Verdict != "" || !needVerdict) {
				return f
			}
		}
	}
	r.t.Fatalf("no finding about %s in %+v", target, r.Report)
	return report.Finding{}
}

// Judges fails the test unless each target has the verdict.
func (r Report) Judges(v report.Verdict, targets ...string) Report {
	r.t.Helper()
	for _, target := range targets {
		if f := r.Of(target); f.Verdict != v {
			r.t.Errorf("%s is %s (%s), want %s", target, f.Verdict, f.Reason, v)
		}
	}
	return r
}

// Did fails the test unless each target has the action.
func (r Report) Did(a report.Action, targets ...string) Report {
	r.t.Helper()
	for _, target := range targets {
		if f := r.Of(target); f.Action != a {
			r.t.Errorf("%s was %s (%s), want %s", target, f.Action, f.Reason, a)
		}
	}
	return r
}

// Process is a command in the background, in a process group of its own.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr Buffer

	t    testing.TB
	done chan struct{}
}

// Start starts a command from [Sandbox.Command]. If it is still running when
// the test ends, its group is killed.
func (s *Sandbox) Start(cmd *exec.Cmd) *Process {
	s.T.Helper()
	p := &Process{Cmd: cmd, t: s.T, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
	cmd.WaitDelay = 2 * time.Second // A child that outlives it may keep the pipes open.
	s.Must(cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // The status is in cmd.ProcessState.
	}()
	s.T.Cleanup(p.KillGroup)
	return p
}

// Sleeper starts a process that does nothing until it is killed.
func (s *Sandbox) Sleeper() *Process {
	s.T.Helper()
	return s.Start(s.Command("sleep", "3600"))
}

// PID is the process's id, as an argument.
func (p *Process) PID() string { return fmt.Sprint(p.Cmd.Process.Pid) }

// Signal signals the process alone. One that has ended is no error.
func (p *Process) Signal(sig syscall.Signal) { _ = p.Cmd.Process.Signal(sig) }

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// KillGroup sends SIGKILL to the process and its children, and waits for it.
func (p *Process) KillGroup() {
	if !p.Ended() { // After that, its id may be someone else's.
		if err := unix.Kill(-p.Cmd.Process.Pid, unix.SIGKILL); err != nil && !errors.Is(err, unix.ESRCH) {
			p.Signal(unix.SIGKILL)
		}
		<-p.done
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(5 * time.Minute):
		p.KillGroup()
		p.t.Errorf("%s hung", p.Cmd)
	}
	return Result{p.Stdout.String(), p.Stderr.String(), p.Cmd.ProcessState.ExitCode(), p.t, p.Cmd.String()}
}

// Buffer is output that can be read while it is written.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
