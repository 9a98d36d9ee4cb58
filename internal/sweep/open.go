// Package sweep is the pipeline that every kind runs through:
//
//	scan, judge ─► resolve ─┬─► report
//	                        └─► lock ─► re-check ─► record ─► apply ─► report    ◄─ undo
//
// It names no kind. It imports their list and what lies below the contract, and no public package but report.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Options say where to look.
type Options struct {
	// Dirs each lie in a repository, or hold some. With none, it is the one around the
	// current directory, if there is one.
	Dirs []string
	// AllRepos adds the repositories seen so far and those under the configured roots.
	AllRepos bool
	// Machine adds every repository that can be found, and stores nothing about them.
	Machine bool
	// Targets adds, for each that is a path, the repository that it belongs to, and for a session all that can be found.
	Targets []string
	// Kinds replaces the list of every kind.
	Kinds kind.List
	// Config is the user's settings. If it is nil, they are read, from ConfigFile if that is set.
	Config     *config.Config
	ConfigFile string
	// Warn and Progress may be nil. Calls to them never overlap.
	Warn, Progress func(message string)

	one bool // see OpenOne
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
	if opts.Kinds == nil {
		opts.Kinds = leftovers.All()
	}
	if opts.Config == nil {
		if opts.Config, err = config.Load(opts.ConfigFile, opts.Kinds.Settings()...); err != nil {
			return nil, err
		}
	}
	agents.Declare(opts.Config.OwnAgents())
	var speaking sync.Mutex
	env := &kind.Env{Kinds: opts.Kinds, Config: opts.Config, Warn: serial(&speaking, opts.Warn), Progress: serial(&speaking, opts.Progress)}
	if env.User, err = store.OfUser(); err != nil {
		return nil, fault.Usage("%w", err)
	}
	env.Reach = kind.Reach{Machine: opts.Machine, Program: opts.program(), Command: opts.Command()}
	if opts.Machine {
		ctx, opts.AllRepos = git.Traceless(ctx), true
	}
	dirs := dirsOf(ctx, env, opts)
	o := opener{env: env, done: fsx.Set{}, unasked: opts.Machine}
	if err := o.openAll(ctx, dirs, len(dirs) > 1 || opts.AllRepos); err != nil {
		return nil, err
	}
	asked := env.Repos
	if err := o.openAll(ctx, homesOf(env, opts.Targets), true); err != nil {
		return nil, err
	}
	if !opts.Machine && slices.ContainsFunc(opts.Targets, IsSession) {
		// A session may have worked anywhere. Nobody has asked for janitor in those repositories, so they are not noted as seen.
		o.unasked = true
		if err := o.openAll(git.Traceless(ctx), dirsOf(ctx, env, Options{Machine: true, AllRepos: true}), true); err != nil {
			return nil, err
		}
	}
	for _, repo := range env.Repos[len(asked):] {
		repo.ForTarget = true
	}
	for _, repo := range asked {
		// One repository among all of the user's has no say in the rest of the machine.
		if repo.Config.Tightened() && !opts.AllRepos {
			env.Config = env.Config.Stricter(repo.Config)
		}
	}
	env.ReadOthers = func() ([]*kind.Repo, error) { return others(env, opts.Config, o.unopened) }
	return env.Fresh(), nil
}

// LoadConfig reads the user's settings, with those of every kind.
func LoadConfig(file string) (*config.Config, error) {
	return config.Load(file, leftovers.All().Settings()...)
}

// OpenOne is Open for a command that works in exactly one repository.
func OpenOne(ctx context.Context, opts Options) (*kind.Env, *kind.Repo, error) {
	if _, err := opts.OneDir(); err != nil {
		return nil, nil, err
	}
	opts.one = true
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

// opener fills in env.Repos, once for each common git dir.
type opener struct {
	env  *kind.Env
	done fsx.Set
	// unopened is the common git dirs of the repositories that were found and could not be opened.
	unopened []string
	unasked  bool
}

func (o *opener) openAll(ctx context.Context, dirs []string, many bool) error {
	repos, errs := make([]*git.Repo, len(dirs)), make([]error, len(dirs))
	parallel.Each(len(dirs), func(i int) { repos[i], errs[i] = git.Open(ctx, dirs[i]) })
	for i, dir := range dirs {
		repo, err := repos[i], errs[i]
		switch {
		case errors.Is(err, git.ErrUnusable):
			return err
		case errors.Is(err, git.ErrNoRepo) && dir == "":
			continue
		case errors.Is(err, git.ErrNoRepo):
			err = fault.Usage("%s: %w. Give -C a directory inside one, or one that holds some", dir, err)
		case err != nil:
			repo, _ = git.Locate(dir)
			err = fmt.Errorf("cannot open the repository at %s: %w", cmp.Or(dir, "."), err)
		}
		if repo != nil {
			if o.done.Has(repo.CommonDir) {
				continue
			}
			o.done.Add(repo.CommonDir)
		}
		if err == nil {
			err = selectRepo(o.env, repo, o.unasked)
		}
		if err == nil && dir == "" {
			o.env.Reach.AtHand = o.env.Repos[len(o.env.Repos)-1]
		}
		if fault.Status(err) == fault.StatusUsage && !many {
			return err
		}
		if err != nil {
			if o.env.Broken = append(o.env.Broken, err); repo != nil {
				o.unopened = append(o.unopened, repo.CommonDir)
			}
		}
	}
	return nil
}

func selectRepo(env *kind.Env, repo *git.Repo, unasked bool) error {
	own, warnings, err := settingsIn(env.Config, repo)
	if err != nil {
		return err
	}
	for _, w := range warnings {
		env.Warn(w)
	}
	env.Repos = append(env.Repos, &kind.Repo{Git: repo, Config: own, Selected: true})
	// A sandbox may forbid this. Then other repositories' sweeps go by a diff's own mtime.
	if !unasked {
		_ = env.User.Seen().Add(repo.CommonDir)
	}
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
	done := fsx.Set{}
	for _, r := range env.Repos {
		done.Add(r.Git.CommonDir)
	}
	var repos []*kind.Repo
	for _, commonDir := range append(seen, unopened...) {
		if done.Has(commonDir) {
			continue
		}
		done.Add(commonDir)
		r := &kind.Repo{Git: &git.Repo{CommonDir: commonDir, GitDir: commonDir}}
		if r.Config, _, r.Err = settingsIn(user, r.Git); r.Err != nil {
			r.Config = user
		}
		repos = append(repos, r)
	}
	return repos, err
}
