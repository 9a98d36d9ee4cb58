package containers

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/discover"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// dir is the worktree around a path that a container names, or that path if it is in none.
type dir struct {
	path  string
	state dirState
	// why is set if it is foreign or doubtful.
	why   string
	agent string
	// gitDir and born are set if it is there.
	gitDir string
	born   time.Time
}

type dirState uint8

const (
	foreign dirState = iota
	there
	deleted
	// doubtful is missing, with no proof of a deletion.
	doubtful
)

// place finds a stack's directories, its owner and its settings.
func (s *survey) place(ctx context.Context, st *stack) {
	for _, c := range st.members {
		named, others := namedBy(c, st.rule)
		for i, path := range slices.Concat(named, others) {
			d, err := s.dirAt(ctx, path, c.Created)
			st.err = cmp.Or(st.err, err)
			// Any stack mounts sockets and caches, and only a worktree among those says whose it is.
			counts := i < len(named) || d.state != foreign
			if counts && !slices.Contains(st.dirs, d) {
				st.dirs = append(st.dirs, d)
			}
		}
	}
	s.own(&st.evidence, &st.owner)
	st.command = st.owner.Session != "" && st.rule != ruleSandbox
	var err error
	st.config, err = s.settingsAt(st.dirs)
	st.err = cmp.Or(st.err, err)
}

func (s *survey) settingsAt(dirs []dir) (*config.Config, error) {
	var paths []string
	for _, d := range dirs {
		paths = append(paths, d.path)
	}
	return s.env.ConfigAt(paths...)
}

// own finds whose the directories are. A worktree's session is noted, since that outlives the worktree.
func (s *survey) own(e *evidence, ref *owner.Ref) {
	if e.first(foreign) != nil {
		return
	}
	for i, d := range e.dirs {
		noted := s.before.Sessions[d.path]
		answer := owner.Answer{State: owner.Unnamed}
		if d.state == there {
			answer = s.owners.Of(owner.Worktree{GitDir: d.gitDir, Path: d.path})
		}
		switch a := agents.Named(noted.Agent); {
		case answer.Session != "" && answer.Agent != nil:
			noted = session{answer.Agent.Name, answer.Session}
		case d.state != there && a != nil:
			answer = s.owners.Of(owner.Session{Agent: a, ID: noted.ID})
		case answer.State != owner.Gone:
			noted = session{} // It may be another worktree of that name.
		}
		if noted.ID != "" {
			s.after.Sessions[d.path] = noted
		}
		if e.session.State != owner.Alive && (answer.State == owner.Alive || answer.State == owner.Unknown) {
			e.session = answer
		}
		if i == 0 {
			*ref = owner.Ref{Agent: cmp.Or(noted.Agent, d.agent), Session: noted.ID}
		} else if ref.Session != noted.ID {
			ref.Session = ""
		}
	}
}

// dirAt judges a path that was named at some time.
func (s *survey) dirAt(ctx context.Context, path string, named time.Time) (dir, error) {
	type key struct{ path string }
	alien := dir{path: path, why: "no agent's worktree"}
	if !filepath.IsAbs(path) {
		return alien, nil
	}
	sites, _ := kind.Once(s.env, key{path}, func() ([]agents.Site, error) { return agents.SitesAround(fsx.Resolve(path), s.env.Config.Temps()), nil })
	for _, site := range sites {
		switch link, err := fsx.Lstat(site.Path + "/.git"); {
		case fsx.Missing(err):
		case errors.Is(err, fs.ErrPermission) || err == nil && (!link.IsRegular() || !link.Mine()):
			return alien, nil
		case err != nil:
			return dir{path: site.Path, state: doubtful}, err
		default:
			return kind.Once(s.env, site, func() (dir, error) { return present(site), nil })
		}
	}
	// The outermost that has gone is the worktree, and the rest lay in it.
	for _, site := range slices.Backward(sites) {
		if isGone(site.Path, named) {
			return s.missing(ctx, site, named)
		}
	}
	return alien, nil
}

func present(site agents.Site) dir {
	d := dir{path: site.Path, state: there, agent: site.Agent.Name}
	if repo, err := git.Locate(site.Path); err == nil { // The worktree's own verdict says what is wrong with it.
		d.gitDir = repo.GitDir
	}
	top, _ := dirtree.Lstat(site.Path)
	d.born = top.Born
	return d
}

// isGone also knows the bare directories that an engine makes in the place of a mount, when it starts a container again.
func isGone(path string, named time.Time) bool {
	top, err := dirtree.Lstat(path)
	if err != nil {
		return fsx.Missing(err)
	}
	return top.IsDir() && top.Born.After(named) && filepath.WalkDir(path, func(_ string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// missing asks the directory that held a worktree whether that was deleted, and is not just out of sight.
func (s *survey) missing(ctx context.Context, site agents.Site, named time.Time) (dir, error) {
	const slack = 2 * time.Second // An engine's virtual machine has a clock of its own.
	d := dir{path: site.Path, state: doubtful, agent: site.Agent.Name}
	parent := filepath.Dir(site.Path)
	for !fsx.Exists(parent) && parent != site.Lasting {
		parent = filepath.Dir(parent)
	}
	above, err := dirtree.Lstat(parent + "/")
	info, _ := fsx.Stat(parent)
	switch {
	case fsx.Missing(err):
		d.why = parent + " is missing too"
	case err != nil:
		return d, err
	case !info.Mine():
		d.state, d.why = foreign, "another user's"
	case above.Born.After(named.Add(slack)):
		d.why = parent + " is newer than the container"
	case above.Changed.Before(named):
		d.why = "nothing was deleted from " + parent + " since the container was made"
	default:
		d.why = s.moved(ctx, site.Path, parent, named)
	}
	if d.why == "" {
		d.state = deleted
	}
	return d, nil
}

// moved says where a missing worktree may be now. A mount follows it there.
func (s *survey) moved(ctx context.Context, path, parent string, named time.Time) string {
	for _, l := range s.entries(parent) {
		born, _ := dirtree.Lstat(l.GitDir)
		// An entry is named for the worktree's first directory, and git worktree move leaves it that name.
		renamed := isNamedFor(l.Name(), path) && fsx.Exists(l.Path) && !born.Born.After(named) && l.Path != path
		if renamed && wasRenamedSince(l.GitDir, named) {
			return "it may have been moved to " + l.Path
		}
		if l.Path != path {
			continue
		}
		checkouts, err := kind.Once(s.env, "the worktrees in the home", func() ([]string, error) { return discover.LinkedInHome(ctx) })
		if err != nil {
			return "it may have been moved: " + err.Error()
		}
		siblings, _ := filepath.Glob(parent + "/*")
		for _, checkout := range slices.Concat(siblings, checkouts) {
			if repo, err := git.Locate(checkout); err == nil && repo.GitDir == l.GitDir {
				return "it was moved to " + checkout
			}
		}
	}
	return ""
}

// isNamedFor allows for the number that git adds to a name that is taken.
func isNamedFor(entry, path string) bool {
	number, found := strings.CutPrefix(entry, filepath.Base(path))
	return found && strings.Trim(number, "0123456789") == ""
}

// wasRenamedSince goes by the file in which an entry has its worktree's path.
func wasRenamedSince(gitDir string, named time.Time) bool {
	info, err := fsx.Lstat(gitDir + "/gitdir")
	return err != nil || info.ModTime().After(named)
}

// entries lists the worktrees of the known repositories, and of the one around a directory.
func (s *survey) entries(around string) (all []git.Linked) {
	type key struct{ commonDir string }
	others, _ := s.env.Others() // The settings have had its error.
	var repos []*git.Repo
	for _, r := range slices.Concat(s.env.Repos, others) {
		repos = append(repos, r.Git)
	}
	if repo, err := git.Locate(around); err == nil {
		repos = append(repos, repo)
	}
	for _, repo := range repos {
		linked, _ := kind.Once(s.env, key{repo.CommonDir}, repo.Linked)
		all = append(all, linked...)
	}
	return all
}
