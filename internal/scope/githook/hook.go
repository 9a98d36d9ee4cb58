// Package githook installs and removes the git hooks that call the scope guard.
// It imports only git and helpers.
package githook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// The hooks.
const (
	PrePush    = "pre-push"
	PreReceive = "pre-receive"
)

const (
	// KeptSuffix ends the name of the hook that was there first.
	KeptSuffix = ".before-janitor"

	mark    = "#!/bin/sh\n# janitor scope guard, version "
	version = "1"
	maxSize = 1 << 20
)

// Path is where git looks for the named hook.
func Path(ctx context.Context, repo *git.Repo, name string) (string, error) {
	dir := repo.Dir()
	if name == PreReceive {
		dir = repo.GitDir // A relative core.hooksPath starts where the hook runs.
	}
	out, err := git.Run(git.Command(ctx, dir, "rev-parse", "--git-path", "hooks"))
	hooks := strings.TrimSuffix(string(out), "\n")
	if !filepath.IsAbs(hooks) {
		hooks = filepath.Join(dir, hooks)
	}
	return filepath.Join(hooks, name), err
}

// Installed reports whether path is our hook, or the one that ours has moved aside.
func Installed(path string) bool {
	path = strings.TrimSuffix(path, KeptSuffix)
	if name := filepath.Base(path); name != PrePush && name != PreReceive {
		return false
	}
	found, _ := ours(path)
	return found
}

func ours(path string) (bool, error) {
	data, _ := fsx.ReadNoFollow(path, maxSize) // What cannot be read is someone else's.
	rest, found := strings.CutPrefix(string(data), mark)
	if found && !strings.HasPrefix(rest, version+".") {
		return true, fmt.Errorf("%s was %w", path, fsx.ErrNewer)
	}
	return found, nil
}

func exists(path string) bool {
	_, err := fsx.Lstat(path)
	return err == nil
}

// Install writes the hook, which gives the guard these flags, and returns the
// hook that it runs first, if there is one.
func Install(path string, flags []string) (kept string, _ error) {
	program, err := self()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", fmt.Errorf("%w: see that core.hooksPath names a directory", err)
	}
	installed, err := ours(path)
	if err != nil {
		return "", err
	}
	if kept = path + KeptSuffix; !installed && exists(path) {
		if err := keep(path, kept); err != nil {
			return "", err
		}
	}
	first, _ := fsx.ReadFile(kept, maxSize)
	if !exists(kept) {
		kept = ""
	}
	return kept, fsx.WriteFile(path, []byte(script(filepath.Base(path), program, flags, string(first))), 0o755)
}

// keep copies, so that at no moment is there no hook.
func keep(path, kept string) error {
	if !exists(kept) {
		return fsx.Copy(path, kept)
	}
	a, errA := fsx.ReadFile(path, maxSize)
	b, errB := fsx.ReadFile(kept, maxSize)
	if errA != nil || errB != nil || !slices.Equal(a, b) {
		return fault.Usage("%s is not janitor's, and %s holds an earlier hook: remove or merge one of them, and install again", path, kept)
	}
	return nil
}

// Remove takes the hook out and puts the earlier one back. It reports whether there was one of ours.
func Remove(path string) (bool, error) {
	if installed, err := ours(path); !installed || err != nil {
		return false, err
	}
	if exists(path + KeptSuffix) {
		return true, os.Rename(path+KeptSuffix, path)
	}
	return true, fsx.Unlink(path)
}

// self prefers the name on PATH, which outlasts an upgrade where it is a symlink.
func self() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, _ := exec.LookPath("janitor")
	a, errA := fsx.Stat(program)
	b, errB := fsx.Stat(onPath)
	if errors.Join(errA, errB) == nil && a.SameFile(b) && filepath.IsAbs(onPath) {
		return onPath, nil
	}
	return program, nil
}
