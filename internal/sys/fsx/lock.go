package fsx

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrBusy marks a lock that someone else held for as long as we would wait.
var ErrBusy = errors.New("another process holds the lock")

// Lock is a held flock. Its file is never unlinked: two processes could then
// each lock a different file of the same name.
type Lock struct {
	// File may be passed to a child, which then keeps the lock if we are killed.
	File *os.File
}

// Acquire locks path, creating it if need be, and waits at most patience.
func Acquire(ctx context.Context, path string, patience time.Duration) (*Lock, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o666)
	if errors.Is(err, os.ErrPermission) {
		// Another user of a shared repository made it. Reading is enough to lock.
		if readable, _, roErr := OpenRegular(path, os.O_RDONLY|unix.O_NOFOLLOW); roErr == nil {
			f, err = readable, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if err := Flock(ctx, f, patience); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Lock{f}, nil
}

// Flock locks an open file exclusively. It polls, because a blocking flock
// can be neither cancelled nor timed out.
func Flock(ctx context.Context, f *os.File, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for pause := 500 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := retry("lock", f.Name(), func() error { return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) })
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if !time.Now().Before(deadline) {
			return fmt.Errorf("%w %s", ErrBusy, f.Name())
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Release unlocks, even if a child still has the file open. A nil Lock is fine.
func (l *Lock) Release() {
	if l != nil {
		// Neither can lose data, and the lock ends with the process at the latest.
		_ = unix.Flock(int(l.File.Fd()), unix.LOCK_UN)
		_ = l.File.Close()
	}
}
