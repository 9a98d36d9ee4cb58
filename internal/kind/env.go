package kind

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Repo is a repository with the settings that hold in it.
type Repo struct {
	Git    *git.Repo
	Config *config.Config
	// Selected says that this command was asked to work on the repository.
	// Any other is only evidence: its files may be read, and git is not run in it.
	Selected bool
	// ForTarget says that it is selected only because a target lies in it.
	ForTarget bool
	// Err is why a repository that is not selected cannot be judged.
	Err error
}

// Store is the repository's own store.
func (r *Repo) Store() store.Store { return store.OfRepo(r.Git.CommonDir) }

// Reach says how the repositories were chosen, for the report and its hints.
type Reach struct {
	// Machine says that they were searched for. Nobody asked for janitor in them, so a look stores nothing.
	Machine bool
	// Gaps says where there may be more.
	Gaps []string
	// Program starts any command with the same settings, and Command one on the same repositories.
	Program, Command string
	// AtHand is the one that a command without flags would work on, if that is known.
	AtHand *Repo
}

// Env is what one look at the machine goes by. It is safe for concurrent use.
type Env struct {
	Request
	// Kinds is every kind that there is.
	Kinds List
	// Config holds for items of no repository: the user's settings, made as strict
	// as the selected repositories ask, unless those are all that the user has.
	Config *config.Config
	// Repos is the selected repositories.
	Repos []*Repo
	Reach Reach
	// ReadOthers is the source of [Env.Others].
	ReadOthers func() ([]*Repo, error)
	// Broken has an error for each repository that was asked for and could not be opened.
	Broken []error
	// User is the user's store.
	User store.Store
	// Now is the time to judge by.
	Now time.Time
	// Warn tells the user something on the side.
	Warn func(message string)
	// Progress shows what slow work is going on, if someone is watching.
	// An empty message clears it.
	Progress func(message string)

	remembered *sync.Map // see Once
	others     func() ([]*Repo, error)
}

// Others returns the repositories that are known but not selected. With an
// error, there may be more.
func (e *Env) Others() ([]*Repo, error) { return e.others() }

// Fresh returns the same environment, with the present time and nothing remembered.
func (e *Env) Fresh() *Env {
	fresh := *e
	fresh.Now, fresh.remembered, fresh.others = time.Now(), new(sync.Map), sync.OnceValues(e.ReadOthers)
	return &fresh
}

// Once returns what read gives, and calls it once for each key, however many ask in this environment.
func Once[K comparable, T any](e *Env, key K, read func() (T, error)) (T, error) {
	shared, known := e.remembered.Load(key)
	if !known {
		shared, _ = e.remembered.LoadOrStore(key, sync.OnceValues(read))
	}
	return shared.(func() (T, error))()
}

// Processes returns this look's one snapshot of the processes. A remover's last look takes its own.
func (e *Env) Processes() (*proc.Snapshot, error) { return Once(e, "the snapshot", proc.Look) }

// Owners says, by that snapshot, which agents are alive. Their records are read once in a look.
func (e *Env) Owners() (*owner.Look, error) {
	return Once(e, "the owners", func() (*owner.Look, error) {
		look, err := e.Processes()
		return owner.NewLook(look), err
	})
}

// Uses is what the processes of [Env.Processes] are using.
func (e *Env) Uses(ctx context.Context) ([]proc.Use, error) {
	processes, err := e.Processes()
	if err != nil {
		return nil, err
	}
	return processes.Uses(ctx)
}

// Names returns the names in a shared directory that start with prefix. The
// directory is read once, however many kinds ask. One that does not exist is empty.
func (e *Env) Names(dir, prefix string) ([]string, error) {
	listing, err := Once(e, "names in "+dir, func() (fsx.Listing, error) { return fsx.List(dir) })
	return listing.WithPrefix(prefix), err
}

// StoreOf returns the store that journals an item, and its repository if it is one's.
func (e *Env) StoreOf(it *Item) (store.Store, *Repo) {
	if it.Home != nil && it.Home.Selected {
		return it.Home.Store(), it.Home
	}
	return e.User, nil
}

// Find returns the repository with this common git dir. One that is neither
// selected nor known has the settings of the machine.
func (e *Env) Find(commonDir string) *Repo {
	is := func(r *Repo) bool { return fsx.Same(r.Git.CommonDir, commonDir) }
	if i := slices.IndexFunc(e.Repos, is); i >= 0 {
		return e.Repos[i]
	}
	others, _ := e.Others()
	if i := slices.IndexFunc(others, is); i >= 0 {
		return others[i]
	}
	return &Repo{Git: &git.Repo{CommonDir: commonDir, GitDir: commonDir}, Config: e.Config}
}
