package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/schedule/job"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/fsx"
)

const (
	// tick is how often owners and the wall clock are looked at. No timer runs
	// for longer, because timers stand still while the machine sleeps.
	tick = time.Second
	// debounce gathers a burst of events. It runs from the first, so a stream cannot extend it.
	debounce = 50 * time.Millisecond
	// Between a sweep and one for a file event, the watcher rests for twice as
	// long as it worked, within these bounds.
	minRest, maxRest = 200 * time.Millisecond, 5 * time.Second
	// firstRetry is the wait after a sweep with errors. It doubles while they last.
	firstRetry = 15 * time.Second
)

// What a sweep was for, as the log says it.
const (
	byStart    = "start"
	bySchedule = "schedule"
	byLease    = "lease"
	byChange   = "change"
	byOwner    = "owner"
	byWaking   = "wake"
	byReload   = "reload"
	byRetry    = "retry"
	byDisk     = "disk"
)

// Watch sweeps until ctx ends. A value on reload has it read the settings again.
func Watch(ctx context.Context, opts Options, log *slog.Logger, reload <-chan os.Signal) error {
	w := newWatcher(opts, log)
	defer w.events.close()
	return w.run(ctx, reload)
}

type watcher struct {
	sweeper
	log    *slog.Logger
	sweeps sweepLog
	events *notifier
	// now is the wall clock, with no monotonic reading.
	now func() time.Time

	seen   memory
	vigils vigils
	disks  gauges
	// pending is the trigger of a sweep that is owed.
	pending string
	// The times of the next sweeps; the last two may be zero.
	scheduled, leaseDue, retry time.Time
	backoff                    time.Duration
	// looked is when the clock was last read, and settled the end of the grace after a sleep.
	looked, settled time.Time
	// rested is when a file event may next cause a sweep.
	rested time.Time
}

func newWatcher(opts Options, log *slog.Logger) *watcher {
	return &watcher{
		sweeper: sweeper{Options: opts}, log: log, sweeps: sweepLog{log: log}, events: newNotifier(log),
		now: func() time.Time { return time.Now().Round(0) },
	}
}

func (w *watcher) run(ctx context.Context, reload <-chan os.Signal) (err error) {
	if w.settings, err = w.LoadChecked(); err != nil {
		return err
	}
	user, err := store.OfUser()
	if err != nil {
		return fault.Usage("%w", err)
	}
	lock, err := lockIn(ctx, user, "watch.lock", 0)
	if errors.Is(err, fsx.ErrBusy) {
		return fmt.Errorf("a watcher is already running for this user, and holds %s: stop it first, or send it SIGHUP to reload", user.Path("watch.lock"))
	} else if err != nil {
		return err
	}
	defer lock.Release()

	w.looked = w.now()
	if err := w.sweep(ctx, byStart); err != nil && ctx.Err() == nil {
		return err
	}
	w.events.revisit(repoListOf(user)) // It was read before it was watched.
	say(w.log, slog.LevelInfo, "watching", slog.Int("pid", os.Getpid()), slog.String("schedule", w.settings.Schedule.String()), slog.Bool("dry_run", w.DryRun))
	w.loop(ctx, reload)
	say(w.log, slog.LevelInfo, "stopped")
	return nil
}

func (w *watcher) loop(ctx context.Context, reload <-chan os.Signal) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var gathered <-chan time.Time
	for untidy := true; ctx.Err() == nil; {
		ready, idle := w.events.ready, false
		if gathered != nil {
			ready = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-reload:
			w.reload()
		case <-ready:
			gathered = time.After(max(debounce, time.Until(w.rested)))
		case <-gathered:
			gathered = nil
			w.readHints()
		case <-ticker.C:
			if w.events.poll(); w.pending == "" && w.vigils.call() {
				w.pending = byOwner
			}
			if w.pending == "" && w.disks.call(w.settings.Config, w.looked) {
				w.pending = byDisk
			}
			idle = time.Since(w.rested) > 0
		}
		if trigger := w.due(); trigger != "" {
			untidy = true
			w.readHints() // After this sweep, what the one before it deleted would look like news.
			if err := w.sweep(ctx, trigger); err != nil && ctx.Err() == nil {
				say(w.log, slog.LevelError, "cannot sweep", slog.String("error", err.Error()))
			}
		} else if idle && untidy {
			untidy = false
			debug.FreeOSMemory()
		}
	}
}

func (w *watcher) reload() {
	settings, err := w.LoadChecked()
	if err != nil {
		say(w.log, slog.LevelError, "cannot reload: keeping the old settings", slog.String("error", err.Error()))
		return
	}
	w.settings, w.pending = settings, byReload
	say(w.log, slog.LevelInfo, "reloaded", slog.String("schedule", settings.Schedule.String()))
}

func (w *watcher) readHints() {
	files, lost := w.events.take(w.seen)
	if lost != nil {
		say(w.log, slog.LevelWarn, "file events were lost: sweeping to catch up", slog.String("error", lost.Error()))
		w.pending = cmp.Or(w.pending, byChange)
	}
	for path, in := range files {
		if w.pending == "" && w.seen.differs(path, in) {
			w.pending = byChange
		}
	}
}

// settling reads the clock, of which busy is accounted for, and reports whether
// the machine has just slept. Leases ran on meanwhile and heartbeats did not,
// so no sweep can be trusted for a while.
func (w *watcher) settling(busy time.Duration) bool {
	now := w.now()
	gap := now.Sub(w.looked) - busy
	w.looked = now
	if grace := w.settings.grace(gap); grace > 0 {
		// A short sleep must not cut short the grace of a long one.
		grace = max(grace, w.settled.Sub(now.Add(-gap)))
		w.settled, w.pending = now.Add(grace), byWaking
		say(w.log, slog.LevelInfo, "the machine slept: giving live runs time to beat",
			slog.String("slept", human.Duration(gap)), slog.String("wait", human.Duration(grace)))
	} else if gap < -clock.ShortestSleep { // The clock was set back.
		w.scheduled, w.settled = w.settings.Schedule.Next(now), w.settled.Add(gap)
	}
	return now.Before(w.settled)
}

// due returns the trigger of the sweep to make now, if any.
func (w *watcher) due() string {
	reached := func(t time.Time) bool { return !t.IsZero() && !w.looked.Before(t) }
	switch {
	case w.settling(0):
		return ""
	case w.pending != "":
		return w.pending
	case reached(w.scheduled):
		return bySchedule
	case reached(w.leaseDue):
		return byLease
	case reached(w.retry):
		return byRetry
	}
	return ""
}

// sweep returns an error only if it could not begin.
func (w *watcher) sweep(ctx context.Context, trigger string) error {
	start := time.Now()
	accounted := start
	settling := func() bool {
		since := accounted
		accounted = time.Now()
		return w.settling(accounted.Sub(since))
	}
	full := trigger == byReload || !w.looked.Before(w.scheduled)
	if full {
		w.scheduled = w.settings.Schedule.Next(w.looked)
	}
	w.pending, w.leaseDue, w.vigils = "", time.Time{}, nil
	failed := true
	defer func() {
		settling()
		w.rested = time.Now().Add(min(max(2*time.Since(start), minRest), maxRest))
		w.planRetry(failed, trigger)
	}()

	w.sweeps.begin()
	env, err := w.open(ctx, w.sweeps.warn)
	if err != nil {
		return err
	}
	places := placesOf(env, w.everyRepo())
	w.events.watch(places) // Before the scan, so that no change falls between them.
	plan := scan(ctx, env)
	if settling() || ctx.Err() != nil {
		return nil
	}
	thorough := full || trigger == byDisk
	r, err := w.apply(ctx, plan, thorough)
	if err != nil {
		return err
	}
	w.disks.note(r.Disks, thorough, w.now())
	w.seen, w.vigils, w.leaseDue = remember(env, plan, places), vigilsOf(env, plan), firstDue(env, plan)
	w.publish(ctx, env, plan, r, thorough)
	if full && !w.DryRun {
		if err := job.Ran(env.User, w.settings.Schedule.String()); err != nil {
			w.sweeps.warn("cannot record that the job ran: " + err.Error())
		}
	}
	failed = r.Incomplete()
	w.sweeps.report(r, trigger, time.Since(start), w.DryRun)
	return nil
}

func (w *watcher) planRetry(failed bool, trigger string) {
	if !failed {
		w.retry, w.backoff = time.Time{}, 0
		return
	}
	if w.backoff == 0 || trigger == byRetry {
		w.backoff = min(max(2*w.backoff, firstRetry), human.Day)
	}
	w.retry = w.looked.Add(w.backoff)
}

// firstDue is when the first lease or hold runs out, or zero if none will.
func firstDue(env *kind.Env, plan *sweep.Plan) (first time.Time) {
	for it := range plan.Wanted {
		if due := time.Unix(it.Due, 0); due.After(env.Now) && (first.IsZero() || due.Before(first)) {
			first = due
		}
	}
	return first
}
