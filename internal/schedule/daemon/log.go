package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/janitor/janitor/report"
)

func say(log *slog.Logger, level slog.Level, message string, attrs ...slog.Attr) {
	log.LogAttrs(context.Background(), level, message, attrs...)
}

// maxLogged bounds the items that one sweep names; `janitor log` has them all.
const maxLogged = 20

// sweepLog says what sweeps did. What the last sweep has said is not said again.
type sweepLog struct {
	log          *slog.Logger
	before, said map[string]bool
}

func (l *sweepLog) begin() { l.before, l.said = l.said, map[string]bool{} }

func (l *sweepLog) isNew(what string) bool {
	l.said[what] = true
	return !l.before[what]
}

func (l *sweepLog) warn(message string) {
	if message != "" && l.isNew(message) {
		say(l.log, slog.LevelWarn, message)
	}
}

func (l *sweepLog) report(r *report.Report, trigger string, took time.Duration, dryRun bool) {
	action, key := report.Reaped, "reaped"
	if dryRun {
		action, key = report.WouldReap, "would_reap"
	}
	count, bytes, logged := 0, int64(0), 0
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Action != action {
			continue
		}
		count, bytes = count+1, bytes+f.Size
		if (!dryRun || l.isNew(f.ID)) && logged < maxLogged {
			logged++
			say(l.log, slog.LevelInfo, string(action), slog.String("kind", f.Kind), slog.String("target", f.Target), slog.String("reason", f.Reason))
		}
	}
	for _, e := range r.Errors {
		if l.isNew(e.Message) {
			say(l.log, slog.LevelError, e.Message, slog.String("kind", e.Kind))
		}
	}
	attrs := []slog.Attr{
		slog.String("trigger", trigger), slog.Int(key, count), slog.Int64("bytes", bytes),
		slog.Int("errors", len(r.Errors)), slog.Int64("took_ms", took.Milliseconds()),
	}
	if r.Sweep > 0 {
		attrs = append(attrs, slog.Int("undo", r.Sweep))
	}
	say(l.log, slog.LevelInfo, "sweep", attrs...)
}
