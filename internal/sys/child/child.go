// Package child runs a user's command as if janitor were not in between, reads
// a child's output, and stops one. Of this module it imports only proc.
package child

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// The statuses that a shell gives a command that it cannot run.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// Result is how a child ended.
type Result struct {
	// Status is as a shell would report it.
	Status int
	// Interrupted says that we got a signal that asks us to end.
	Interrupted bool
}

// Run starts cmd, passes our signals on to it, and waits. An error means that
// it could not be started or its output could not be delivered.
func Run(cmd *exec.Cmd) (Result, error) { return RunAnd(cmd, func(int) {}) }

// RunAnd is [Run] for a caller that must know the child's pid.
func RunAnd(cmd *exec.Cmd, started func(pid int)) (Result, error) {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(s) { // Under nohup, the child must inherit that.
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Result{Status: statusNotFound}, err
	} else if err != nil {
		return Result{Status: statusCannotRun}, err
	}
	started(cmd.Process.Pid)
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	var r Result
	for {
		select {
		case s := <-signals:
			r.Interrupted = r.Interrupted || s != unix.SIGUSR1 && s != unix.SIGUSR2
			// A key press has already reached the child, and a second one often means "quit now".
			if fromKeyboard := (s == unix.SIGINT || s == unix.SIGQUIT) && inForeground(); !fromKeyboard {
				_ = cmd.Process.Signal(s) // It may just have ended.
			}
		case err := <-done:
			r.Status = cmd.ProcessState.ExitCode()
			if ws, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ws.Signaled() {
				r.Status = statusSignalled + int(ws.Signal())
			}
			if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
				err = nil
			}
			return r, err
		}
	}
}

func inForeground() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
