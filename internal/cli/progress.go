package cli

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/base/human"
)

// progress keeps one line on a terminal up to date; an empty message clears it.
func (a *app) progress(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if message == "" && !a.showingProgress {
		return
	}
	if width, ok := terminal(a.stderr); ok {
		fmt.Fprint(a.stderr, "\r\x1b[K", runewidth.Truncate(human.Escape(message), max(width-1, 1), "..."))
		a.showingProgress = message != ""
	}
}

const (
	// progressDelay keeps quick work from flickering.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// lateProgress shows the latest message once work has gone on for a while, also
// when that work says nothing. After stop, messages show at once.
func (a *app) lateProgress() (note func(string), stop func()) {
	var (
		latest  atomic.Pointer[string]
		stopped atomic.Bool
		showing sync.WaitGroup
	)
	latest.Store(new("Looking"))
	done := make(chan struct{})
	showing.Go(func() {
		for i, wait := 0, progressDelay; ; i, wait = i+1, progressInterval {
			select {
			case <-done:
				a.progress("")
				return
			case <-time.After(wait):
				a.progress(string(`|/-\`[i%4]) + " " + *latest.Load())
			}
		}
	})
	note = func(message string) {
		if stopped.Load() {
			a.progress(message)
		} else if message != "" {
			latest.Store(&message)
		}
	}
	return note, sync.OnceFunc(func() {
		close(done)
		showing.Wait()
		stopped.Store(true)
	})
}
