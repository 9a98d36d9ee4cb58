package proc

import "context"

// reader is one system's way to look into processes.
type reader interface {
	// uses reads these processes, or with none, all.
	uses(ctx context.Context, detail Detail, only []int) ([]Use, error)
	binds(uses []Use) ([]Bind, error)
	own(f filter, wanted func(pid int) bool) ([]Own, error)
	args(pid int) ([]string, error)
	// words is the arguments and the environment, each ended by a NUL.
	words(pid int) ([]byte, error)
	dirs(ctx context.Context, processes []Process) []Dir
	outputs(ctx context.Context, processes []Process) []string
	inspect(ctx context.Context, processes []Process) []Inside
	measure(ctx context.Context, processes []Process) ([]Usage, error)
	// private reports whether a process is closed to us by what it is, and not by where we run.
	private(pid int) bool
}

// ReadAs has this process read all others through m. It is for a test, before its first look.
func ReadAs(m Mac) { system = m }
