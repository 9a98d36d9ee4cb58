// Package cursorwait runs a polling command with a durable cursor.
// It imports only cursor, cursorfile, child and fault.
package cursorwait

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/janitor/janitor/cursor"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/wait/cursorfile"
)

// The exit statuses of a polling command. Any other is a permanent error.
const (
	statusMatch     = 0
	statusTimeout   = 1
	statusTransient = 2
)

const (
	// shortestRound keeps a command that times out at once from spinning.
	shortestRound = 100 * time.Millisecond
	// longestPause caps the back-off, and so the delay once the bus is back.
	longestPause = 5 * time.Second
)

// Options say what to run, and with which cursor.
type Options struct {
	// Key is nil to run the command with no cursor.
	Key     *cursor.Key
	Command []string
	// Loop polls again after a timeout or a transient error.
	Loop           bool
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Warn           func(message string)
}

type waiter struct {
	Options
	// token outlasts a file that cannot be written, or that another waiter moves on.
	token       string
	lastWarning string
}

// Run polls, and returns the status to exit with.
func Run(ctx context.Context, opts Options) (status int, _ error) {
	// SIGTERM must also be noticed between two polls, when there is no child to take it.
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	defer signal.Stop(terminated)

	w := &waiter{Options: opts}
	if w.Key != nil {
		// The claim comes first, so that no sweep judges the cursor dead once it has been read.
		if claim := w.announce(); claim != nil {
			defer claim.Close()
		}
		var err error
		if w.token, err = w.Key.Get(); err != nil {
			w.warn(err.Error() + ". Messages from before now may be missed")
		}
	}
	for failures := 0; ctx.Err() == nil; {
		start := time.Now()
		p, err := w.poll(ctx)
		if err != nil && p.Status == statusMatch {
			return fault.StatusIncomplete, err
		} else if err != nil {
			return p.Status, err
		}
		r, answered := parseReply(p.output)
		if p.Status == statusMatch || p.Status == statusTimeout {
			w.advance(r, answered)
		}
		if !w.Loop || p.Interrupted || p.Status != statusTimeout && p.Status != statusTransient {
			return p.Status, nil
		}
		pause := shortestRound - time.Since(start)
		// Programs also exit 1 when they crash, which is quick and prints no reply.
		if p.Status == statusTransient || !answered && time.Since(start) < longestPause {
			failures++
			pause = backOff(failures)
		} else {
			failures = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	signal.Stop(terminated) // This waits until a signal on its way has been handed out.
	if len(terminated) > 0 {
		return 128 + int(syscall.SIGTERM), nil
	}
	return 128 + int(syscall.SIGINT), nil
}

// backOff is the pause after so many failures in a row.
func backOff(failures int) time.Duration { return min(shortestRound<<min(failures, 16), longestPause) }

func (w *waiter) announce() *cursorfile.Claim {
	path, err := w.Key.Path()
	var claim *cursorfile.Claim
	if err == nil {
		claim, err = cursorfile.Announce(path)
	}
	switch {
	case err != nil:
		w.warn("cannot mark the cursor as in use, so only its age protects it from a sweep: " + err.Error())
	case claim.Shared:
		who := "another waiter"
		if claim.Rival > 0 {
			who += fmt.Sprintf(" (pid %d)", claim.Rival)
		}
		w.warn(who + " is already using " + path + ". The last to write wins, so a later wait may miss or repeat messages: stop one, or give it another --role")
	}
	return claim
}

// arguments is the command, with the cursor unless the caller gave one.
func (w *waiter) arguments() []string {
	isSince := func(arg string) bool { return arg == "--since" || strings.HasPrefix(arg, "--since=") }
	if w.token == "" || slices.ContainsFunc(w.Command[1:], isSince) {
		return w.Command
	}
	return append(slices.Clip(w.Command), "--since", w.token)
}

// advance acts on a reply that has been delivered. A failure is only a warning:
// the caller has its messages, and at worst gets them again.
func (w *waiter) advance(r reply, answered bool) {
	if w.Key == nil {
		return
	}
	token, err := r.token()
	switch {
	case !answered:
		w.warn(`the cursor has not moved: the command printed no JSON object with "data". Does it need --json?`)
	case err != nil:
		w.warn("cannot store the command's data.cursor: " + err.Error())
	}
	if token == "" && !r.Stale {
		return
	}
	if w.token = token; token == "" {
		err = w.Key.Clear()
	} else {
		err = w.Key.Set(token)
	}
	if err != nil {
		w.warn(err.Error() + ". The next wait may miss or repeat messages: mend that, or set " + cursorfile.DirVariable)
	}
}

// warn keeps a loop from saying the same thing in every round.
func (w *waiter) warn(message string) {
	if message != w.lastWarning {
		w.lastWarning = message
		w.Warn(message)
	}
}
