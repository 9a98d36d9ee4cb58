package git

import (
	"context"
	"errors"
	"time"
)

// The deadlines of one git process. Each counts from that process's start.
const (
	// Brief is for housekeeping that someone is waiting for, and that a later sweep can do instead.
	Brief = 3 * time.Second
	// usual outlasts a status of a huge work tree on a cold disk.
	usual = 5 * time.Minute
	// Long is for a fetch, a checkout, or a commit with the user's hooks.
	Long = time.Hour
)

// ErrDeadline marks a git that was stopped because it took too long.
var ErrDeadline = errors.New("stopped at its deadline")

type deadlineKey struct{}

// Within returns a context in which each git process has limit in place of the usual five minutes.
func Within(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, deadlineKey{}, limit)
}

func limitOf(ctx context.Context) time.Duration {
	if limit, ok := ctx.Value(deadlineKey{}).(time.Duration); ok {
		return limit
	}
	return usual
}
