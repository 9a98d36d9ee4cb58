package git

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Linked is the administrative entry of a linked worktree.
type Linked struct {
	// GitDir is the entry: <common dir>/worktrees/<name>.
	GitDir string
	// Path is where the entry says that the worktree is. With Err it is empty.
	Path string
	Err  error
}

// Name is the entry's name, which need not be that of the worktree's directory.
func (l Linked) Name() string { return filepath.Base(l.GitDir) }

// LinkedDir holds the entries of the repository's linked worktrees.
func (r *Repo) LinkedDir() string { return filepath.Join(r.CommonDir, "worktrees") }

// Linked lists the entries by name, broken ones too. It runs no git.
func (r *Repo) Linked() ([]Linked, error) {
	names, err := fsx.Names(r.LinkedDir())
	slices.Sort(names)
	var all []Linked
	for _, name := range names {
		l := Linked{GitDir: filepath.Join(r.LinkedDir(), name)}
		if info, err := fsx.Lstat(l.GitDir); fsx.Missing(err) || err == nil && !info.IsDir() {
			continue
		}
		l.Path, l.Err = linkedPath(l.GitDir)
		all = append(all, l)
	}
	return all, err
}

// ErrNoPath marks an entry that does not say where its worktree is.
var ErrNoPath = errors.New("the entry names no worktree")

func linkedPath(gitDir string) (string, error) {
	data, err := fsx.ReadFile(filepath.Join(gitDir, "gitdir"), 16<<10)
	if err != nil && !fsx.Missing(err) {
		return "", err
	}
	path, ok := strings.CutSuffix(strings.TrimRight(string(data), "\r\n"), "/.git")
	if !ok || path == "" {
		return "", ErrNoPath
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(gitDir, path)
	}
	// The worktree itself is not resolved: a symlink in its place is not the worktree.
	parent, name := filepath.Split(filepath.Clean(path))
	if resolved, err := filepath.EvalSymlinks(parent); err == nil {
		parent = resolved
	}
	return filepath.Join(parent, name), nil
}

// Command builds a git command that sees the entry's HEAD and index, and as
// its work tree dir, whatever the repository's settings say. It fetches nothing.
func (l Linked) Command(ctx context.Context, dir string, args ...string) *Cmd {
	cmd := Command(ctx, dir, append([]string{"--git-dir=" + l.GitDir, "--work-tree=" + dir}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1")
	return cmd
}

// HeadOf is the ref that the HEAD in a git dir points to, or "" if it is detached.
func (r *Repo) HeadOf(ctx context.Context, gitDir string) (string, error) {
	return r.headOf(ctx, gitDir)
}

// StartedByJanitor reports whether a process with these arguments is a git from [Command].
func StartedByJanitor(args []string) bool {
	const skipped = 3 // git -C DIR
	return len(args) > skipped+len(pinned) && slices.Equal(args[skipped:][:len(pinned)], pinned)
}
