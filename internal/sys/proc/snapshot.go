package proc

import (
	"context"
	"fmt"
	"sync"
)

// Snapshot is one look at the processes. Each fact is read when it is first
// asked for, with that caller's context, and never again: a failure stays too.
// It is safe for concurrent use, and what it returns is shared and must not be
// changed. A last look before a removal takes a new one.
type Snapshot struct {
	table fact[*Table]
	uses  fact[[]Use]
	all   fact[[]Own]
	own   fact[[]Own]
	args  sync.Map // from a pid to its arguments
}

// Look begins a look, and reads no process yet. It fails where processes cannot be listed at all.
func Look() (*Snapshot, error) {
	if err := listable(); err != nil {
		return nil, fmt.Errorf("cannot list the running processes: %w", err)
	}
	return &Snapshot{}, nil
}

// Table is as [ReadTable].
func (s *Snapshot) Table(ctx context.Context) (*Table, error) {
	return s.table.get(func() (*Table, error) { return ReadTable(ctx) })
}

// Uses is as [Uses], with files.
func (s *Snapshot) Uses(ctx context.Context) ([]Use, error) {
	return s.uses.get(func() ([]Use, error) { return Uses(ctx, WithFiles) })
}

// Args is as [Process.Args]. It is nil for a process that has ended, or hides them.
func (s *Snapshot) Args(p Process) []string {
	known, read := s.args.Load(p.PID)
	if !read {
		args, _ := p.Args()
		known, _ = s.args.LoadOrStore(p.PID, args)
	}
	return known.([]string)
}

// fact is something that is read once.
type fact[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (f *fact[T]) get(read func() (T, error)) (T, error) {
	f.once.Do(func() { f.value, f.err = read() })
	return f.value, f.err
}
