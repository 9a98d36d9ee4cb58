// Package sweep is the pipeline that every kind runs through:
//
//	scan, judge ─► plan ─┬─► report
//	                     └─► lock ─► re-check ─► record ─► apply ─► report    ◄─ undo
//
// It imports the list of kinds and what lies below it, and no public package but report.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/git"
)

// Options say where to look.
type Options struct {
	// Dirs each lie in a repository. With none, it is the one around the
	// current directory, if there is one.
	Dirs []string
	// AllRepos adds the repositories seen so far and those under the configured roots.
	AllRepos bool
	// Config is the user's settings. If it is nil, they are read, from ConfigFile if that is set.
	Config     *config.Config
	ConfigFile string
	// Warn and Progress may be nil. Calls to them never overlap.
	Warn, Progress func(message string)
}

// OneDir is the directory of a command that works in one place, or "" for the current one.
func (o Options) OneDir() (string, error) {
	if len(o.Dirs) > 1 || o.AllRepos {
		return "", fault.Usage("this command works in one repository: pass at most one -C, and no --all-repos")
	}
	return cmp.Or(o.Dirs...), nil
}

// Open reads the settings and opens the repositories. When there are several,
// one that cannot be opened is noted in Env.Broken and stops no other.
func Open(ctx context.Context, opts Options) (*kind.Env, error) {
	var err error
	if opts.Config == nil {
		if opts.Config, err = config.Load(opts.ConfigFile); err != nil {
			return nil, err
		}
	}
	var speaking sync.Mutex
	env := &kind.Env{Config: opts.Config, Warn: serial(&speaking, opts.Warn), Progress: serial(&speaking, opts.Progress)}
	if env.User, err = store.OfUser(); err != nil {
		return nil, fault.Usage("%w", err)
	}
	dirs := slices.Clone(opts.Dirs)
	if len(dirs) == 0 {
		dirs = []string{""}
	}
	if opts.AllRepos {
		seen, err := env.User.Seen().List()
		found, rootErrs := findRepos(opts.Config.Roots)
		env.Broken = slices.DeleteFunc(append(rootErrs, err), func(err error) bool { return err == nil })
		for _, commonDir := range seen {
			dirs = append(dirs, git.MainDir(commonDir))
		}
		dirs = append(dirs, found...)
	}
	unopened, err := openAll(ctx, env, dirs, len(dirs) > 1 || opts.AllRepos)
	if err != nil {
		return nil, err
	}
	env.ReadOthers = func() ([]*kind.Repo, error) { return others(env, opts.Config, unopened) }
	return env.Fresh(), nil
}

// OpenOne is Open for a command that works in exactly one repository.
func OpenOne(ctx context.Context, opts Options) (*kind.Env, *kind.Repo, error) {
	if _, err := opts.OneDir(); err != nil {
		return nil, nil, err
	}
	env, err := Open(ctx, opts)
	switch {
	case err != nil:
		return nil, nil, err
	case len(env.Broken) > 0:
		return nil, nil, env.Broken[0]
	case len(env.Repos) == 0:
		return nil, nil, fault.Usage("%w: change to one, or pass -C DIR", git.ErrNoRepo)
	}
	return env, env.Repos[0], nil
}

func serial(mu *sync.Mutex, say func(string)) func(string) {
	return func(message string) {
		if say != nil {
			mu.Lock()
			defer mu.Unlock()
			say(message)
		}
	}
}

// openAll fills in env.Repos, once for each common git dir, and returns the
// common git dirs of the repositories that it found but could not open.
func openAll(ctx context.Context, env *kind.Env, dirs []string, many bool) (unopened []string, _ error) {
	repos, errs := make([]*git.Repo, len(dirs)), make([]error, len(dirs))
	parallel.Each(len(dirs), func(i int) { repos[i], errs[i] = git.Open(ctx, dirs[i]) })
	user, done := env.Config, map[string]bool{}
	for i, dir := range dirs {
		repo, err := repos[i], errs[i]
		switch {
		case errors.Is(err, git.ErrUnusable):
			return nil, err
		case errors.Is(err, git.ErrNoRepo) && dir == "":
			continue
		case errors.Is(err, git.ErrNoRepo):
			err = fault.Usage("%s: %w. Give -C a directory inside one", dir, err)
		case err != nil:
			repo, _ = git.Locate(dir)
			err = fmt.Errorf("cannot open the repository at %s: %w", cmp.Or(dir, "."), err)
		}
		if repo != nil {
			if done[repo.CommonDir] {
				continue
			}
			done[repo.CommonDir] = true
		}
		if err == nil {
			err = selectRepo(env, user, repo)
		}
		if fault.Status(err) == fault.StatusUsage && !many {
			return nil, err
		}
		if err != nil {
			if env.Broken = append(env.Broken, err); repo != nil {
				unopened = append(unopened, repo.CommonDir)
			}
		}
	}
	return unopened, nil
}

func selectRepo(env *kind.Env, user *config.Config, repo *git.Repo) error {
	own, warnings, err := settingsIn(user, repo)
	if err != nil {
		return err
	}
	for _, w := range warnings {
		env.Warn(w)
	}
	if own != user {
		if env.Config, _, err = settingsIn(env.Config, repo); err != nil {
			return err
		}
	}
	env.Repos = append(env.Repos, &kind.Repo{Git: repo, Config: own, Selected: true})
	// A sandbox may forbid this. Then other repositories' sweeps go by a diff's own mtime.
	_ = env.User.Seen().Add(repo.CommonDir)
	return nil
}

// settingsIn applies the repository's own settings: those of its main worktree,
// so that they hold wherever it is swept from, and those of the one at hand.
func settingsIn(c *config.Config, repo *git.Repo) (_ *config.Config, warnings []string, err error) {
	for _, dir := range slices.Compact([]string{git.MainDir(repo.CommonDir), repo.WorkTree}) {
		if dir == "" {
			continue
		}
		var more []string
		if c, more, err = c.Tighten(dir); err != nil {
			return nil, nil, err
		}
		warnings = append(warnings, more...)
	}
	return c, warnings, nil
}

func others(env *kind.Env, user *config.Config, unopened []string) ([]*kind.Repo, error) {
	seen, err := env.User.Seen().List()
	done := map[string]bool{}
	for _, r := range env.Repos {
		done[r.Git.CommonDir] = true
	}
	var repos []*kind.Repo
	for _, commonDir := range append(seen, unopened...) {
		if done[commonDir] {
			continue
		}
		done[commonDir] = true
		r := &kind.Repo{Git: &git.Repo{CommonDir: commonDir, GitDir: commonDir}}
		if r.Config, _, r.Err = settingsIn(user, r.Git); r.Err != nil {
			r.Config = user
		}
		repos = append(repos, r)
	}
	return repos, err
}
