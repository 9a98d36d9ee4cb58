// Package cli is the command line. Each command has a file, which parses, calls
// and prints. Nothing but the main package and tests may import it.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	if len(os.Args) == 2 && os.Args[1] == "hook" {
		// This runs before each of an agent's tool calls, so it skips all set-up.
		a.hook(context.Background())
		return fault.StatusDone
	}
	tuneGC(auditMemory)
	ctx := interruptible(len(os.Args) > 1 && os.Args[1] == "reap")
	err := a.execute(ctx, os.Args[1:])
	a.progress("")
	if err != nil && err.Error() != "" {
		fmt.Fprintln(a.stderr, "janitor:", human.EscapeLines(err.Error()))
	}
	return fault.Status(err)
}

// idleSweep outlasts a sweep that has nothing to do.
const idleSweep = 2 * time.Millisecond

// interruptible ends at the first signal, which lets a command roll back; a second one ends it at once.
// Catching signals takes two threads, a tenth of the time of an idle sweep. A sweep
// survives being killed, so it may start without them.
func interruptible(isSweep bool) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	catch := func() {
		signalled, stop := signal.NotifyContext(context.Background(), interrupts()...)
		context.AfterFunc(signalled, func() {
			cancel(context.Cause(signalled))
			stop()
		})
	}
	if isSweep {
		time.AfterFunc(idleSweep, catch)
	} else {
		catch()
	}
	return ctx
}

func interrupts() []os.Signal {
	if signal.Ignored(syscall.SIGINT) {
		return []os.Signal{syscall.SIGTERM} // As in a shell's background job; children inherit that.
	}
	return []os.Signal{syscall.SIGINT, syscall.SIGTERM}
}

// tuneGC suits a process that is short-lived: it collects seldom while the
// heap is small, and often once a huge sweep nears the limit.
func tuneGC(limit int64) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(limit)
	}
}

// The soft limits. A sweep keeps more for each item, and under the lower one would do little but collect.
const auditMemory, sweepMemory = 100 << 20, 150 << 20
