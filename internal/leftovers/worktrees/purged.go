package worktrees

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// mayBePurged reports whether a worktree lies in a temp dir, from which macOS and systemd delete old
// files one by one. The place of a disk that is not mounted would be empty.
func (s *scanner) mayBePurged(w *worktree) bool {
	inTemp := slices.ContainsFunc(s.env.Config.Temps(), func(dir string) bool { return fsx.Inside(w.Path, fsx.Resolve(dir)) })
	return inTemp && (w.forced || !isEmpty(w.dir()))
}

// withoutPurged leaves out the files whose only change is that they went with the .git file.
func (w *worktree) withoutPurged(ctx context.Context, changed []string) []string {
	if !w.purged {
		return changed
	}
	staged := w.staged(ctx)
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return !fsx.Exists(filepath.Join(w.dir(), name)) && !slices.Contains(staged, name)
	})
}
