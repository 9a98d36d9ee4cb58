package worktrees

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// badge tells an adopted worktree from a later one with the same path, name and
// inode. It lies in the worktree's entry, which git deletes with the worktree.
type badge struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

const (
	badgeVersion = 1
	badgeFile    = "janitor-id.json"
)

func readBadge(gitDir string) (b badge, err error) {
	err = fsx.LoadJSON(filepath.Join(gitDir, badgeFile), badgeVersion, &b)
	return b, err
}

func identify(_ context.Context, env *kind.Env, target string) (canonical, identity string, _ error) {
	found, err := git.Locate(target)
	if err != nil && !errors.Is(err, git.ErrNoRepo) {
		return "", "", err
	}
	if err != nil || !git.IsRepoRoot(target) || found.WorkTree == "" {
		return "", "", fault.Usage("%s is not the top of a worktree: give a path from git worktree list", human.Quote(target))
	}
	if found.GitDir == found.CommonDir {
		return "", "", fault.Usage("%s is a main worktree, which is never reaped: give one that git worktree add made", human.Quote(target))
	}
	forgetVanished(env)
	b, err := readBadge(found.GitDir)
	if fsx.Missing(err) {
		b = badge{badgeVersion, rand.Text()}
		err = fsx.SaveJSON(filepath.Join(found.GitDir, badgeFile), b)
	}
	return found.WorkTree, b.ID, err
}

// adoption adds the verdict on the run that adopted the worktree, and returns its key.
func (s *scanner) adoption(w *worktree) string {
	b, err := readBadge(w.GitDir)
	if fsx.Missing(err) {
		return ""
	}
	for _, a := range s.adoptions {
		if err == nil && string(a.Identity) == b.ID && string(a.Target) == w.Path {
			j := a.Judge(s.env)
			w.run = &j
			return a.Run
		}
	}
	if err = errors.Join(err, s.adoptErr); err != nil {
		w.run = &lease.Judgement{Verdict: report.Unknown, Reason: err.Error()}
	}
	return ""
}

// forgetVanished drops the adoptions of worktrees that have neither a
// directory nor an entry in the run's repository. One that stays does no harm.
func forgetVanished(env *kind.Env) {
	adoptions, _ := adopt.List(env.User, kindName)
	for _, a := range adoptions {
		if _, err := fsx.Lstat(string(a.Target)); !fsx.Missing(err) {
			continue
		}
		repo := git.Repo{CommonDir: string(a.Repo)}
		_, repoErr := fsx.Stat(repo.CommonDir)
		if _, listed, err := entryAt(&repo, string(a.Target)); repoErr == nil && err == nil && !listed {
			_ = a.Forget(env.User)
		}
	}
}
