package daemon

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/testenv"
)

// inProcess runs a watcher, which rig has given a fault, and returns a way to wait for its log.
func inProcess(r *testenv.Repo, rig func(*watcher)) (log *testenv.Buffer, logs func(string)) {
	r.Enter()
	log = new(testenv.Buffer)
	w := newWatcher(Options{Schedule: "@every 1h"}, slog.New(slog.NewTextHandler(log, nil)))
	rig(w)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- w.run(ctx, nil) }()
	r.T.Cleanup(func() {
		stop()
		r.Must(<-done)
		w.events.close()
	})
	logs = func(text string) {
		r.T.Helper()
		r.Eventually("the watcher logs "+text, func() bool { return strings.Contains(log.String(), text) })
	}
	logs("msg=watching")
	return log, logs
}

func TestWatchLimitIsReached(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	run := r.ShellRun("1-aaaaaa", 0)
	log, logs := inProcess(r, func(w *watcher) { w.events.add = func(string) error { return syscall.ENOSPC } })
	r.Must(os.Remove(run.Marker))
	logs("reaped=2")
	logs("max_user_watches")
	if n := strings.Count(log.String(), "falling back to polling and the schedule"); n != 1 {
		t.Errorf("the fallback was announced %d times:\n%s", n, log)
	}
}

func TestWatcherSleptPastASweep(t *testing.T) {
	r := testenv.New(t).With("JANITOR_WATCH_SETTLE=20s").Repo("repo")
	beating, silent := r.ShellRun("1-aaaaaa", 0), r.ShellRun("2-bbbbbb", 0)
	var skew atomic.Int64
	log, logs := inProcess(r, func(w *watcher) {
		w.now = func() time.Time { return time.Now().Round(0).Add(time.Duration(skew.Load())) }
	})
	skew.Add(int64(3 * time.Hour))
	r.Age(3*human.Day, beating.Marker, silent.Marker)
	logs("the machine slept")
	r.Whole(beating, silent)

	r.Age(0, beating.Marker)
	skew.Add(int64(20 * time.Second))
	logs("trigger=wake")
	r.Whole(beating)
	r.Reaped(silent)
	if n := strings.Count(log.String(), "msg=sweep"); n != 2 {
		t.Errorf("want a sweep at the start and one on waking:\n%s", log)
	}
}
