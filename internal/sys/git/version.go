package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// The oldest git that has transactions in update-ref, fetch
// --no-write-fetch-head and rev-parse --path-format.
const needMajor, needMinor = 2, 31

// ErrUnusable marks a git that is missing or too old.
var ErrUnusable = errors.New("janitor needs git 2.31 or later")

// checked names the git binary that last passed, so that a sweep with nothing
// to do starts no process. It is a cache: losing it costs one `git version`.
type checked struct {
	Version int    `json:"version"`
	Binary  string `json:"binary"`
}

// passed is the same within this process. Its lock has repositories that are opened together ask once.
var passed struct {
	sync.Mutex
	checked
}

type traceless struct{}

// Traceless returns a context in which [Check] stores nothing.
func Traceless(ctx context.Context) context.Context { return context.WithValue(ctx, traceless{}, true) }

// Check makes sure that the git on PATH is recent enough.
func Check(ctx context.Context) error {
	path, err := exec.LookPath("git")
	if err != nil {
		return fmt.Errorf("%w, and found no git on PATH: install it, or mend PATH", ErrUnusable)
	}
	info, err := fsx.Stat(path)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	want := checked{1, fmt.Sprintf("%s %d %d %d", path, info.Ino, info.Size, info.ModTime().UnixNano())}
	passed.Lock()
	defer passed.Unlock()
	if passed.checked == want {
		return nil
	}
	state, stateErr := fsx.StateDir()
	cache := filepath.Join(state, "git-checked.json")
	var have checked
	if stateErr == nil && fsx.LoadJSON(cache, want.Version, &have) == nil && have == want {
		return nil
	}
	out, err := Run(&Cmd{ctx: ctx, args: []string{"version"}})
	if err != nil {
		return fmt.Errorf("%s does not work: %w", path, err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "git version %d.%d", &major, &minor); err != nil {
		return fmt.Errorf("%s does not work: it gives its version as %q", path, out)
	}
	if major < needMajor || major == needMajor && minor < needMinor {
		return fmt.Errorf("%w, and %s is %d.%d: upgrade it, or put a newer one first on PATH", ErrUnusable, path, major, minor)
	}
	if passed.checked = want; stateErr == nil && ctx.Value(traceless{}) == nil {
		_ = fsx.SaveJSON(cache, want)
	}
	return nil
}
