// Package worktrees is the kind of linked worktrees. It lists them all, and can
// reap those of agents that hold nothing which git could not bring back. It
// imports only kind, adopt, lease, remove, git, proc, tree, store and helpers.
package worktrees

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

const kindName = "worktrees"

// Kind is worktrees of agents.
var Kind = &kind.Kind{
	Name: kindName, Doc: "worktrees of agents", ScanRepo: scan, Identify: identify,
	About:    report.About{Impact: "Each worktree takes a checkout's worth of disk, and keeps its branch from being used elsewhere."},
	Settings: []config.Part{section},
	Removers: []*kind.Remover{wholeRemover, entryRemover, remnantRemover},
	Enabled:  func(c *config.Config) bool { return section.In(c).Reap },
}

// The rules.
const (
	ruleWorktree = "worktree"
	ruleEntry    = "stale-entry"
	ruleRemnant  = "half-removed"
	ruleCount    = "too-many"
)

// scanner is what the worktrees of one repository are judged by.
type scanner struct {
	env    *kind.Env
	repo   *kind.Repo
	places places
	users  users

	adoptions []adopt.Adoption
	adoptErr  error
	history   *history
}

func scan(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	// A removal writes its note before it moves the worktree, so the notes are read last.
	linked, listErr := repo.Git.Linked()
	notes, notesErr := readNotes(repo)
	if len(linked)+len(notes) == 0 {
		return nil, errors.Join(listErr, notesErr)
	}
	// Processes are read before any git of ours is started in a worktree.
	s := &scanner{env: env, repo: repo, places: newPlaces(repo), users: usersOf(env.Uses(ctx))}
	s.adoptions, s.adoptErr = adopt.List(env.User, kindName)

	var items []kind.Item
	count := len(linked)
	for _, n := range notes {
		it := n.item(ctx, s.users)
		it.Remover = remnantRemover
		items, linked = append(items, it), slices.DeleteFunc(linked, n.owns)
	}
	linked = slices.DeleteFunc(linked, func(l git.Linked) bool { return l.Err == nil && !env.Wants(l.Path) })
	s.history = readHistory(ctx, repo.Git, linked)
	judged := make([]kind.Item, len(linked))
	var done atomic.Int64
	parallel.Each(len(linked), func(i int) {
		judged[i] = s.item(ctx, linked[i])
		env.Progress(fmt.Sprintf("Sizing worktrees: %d of %d", done.Add(1), len(linked)))
	})
	items = append(items, judged...)
	if main := git.MainDir(repo.Git.CommonDir); main != repo.Git.CommonDir {
		items = append(items, kind.Item{Finding: report.Finding{Rule: ruleWorktree, Target: main, Verdict: report.Foreign, Reason: "it is the main worktree"}})
	}
	if count > manyWorktrees {
		items = append(items, tooMany(repo.Git, count))
	}
	return items, errors.Join(listErr, notesErr)
}

const (
	// manyWorktrees leaves time to act before a sandbox breaks.
	manyWorktrees = 15
	// breakingWorktrees is about where a sandbox's rules, which name each
	// worktree, no longer fit in the arguments of a command.
	breakingWorktrees = 70
)

func tooMany(repo *git.Repo, count int) kind.Item {
	it := kind.Item{Finding: report.Finding{
		Rule: ruleCount, Target: repo.LinkedDir(), Severity: report.Medium, Effort: report.Small,
		Reason: fmt.Sprintf("the repository has %d linked worktrees; sandboxed agents fail with E2BIG from about %d", count, breakingWorktrees),
		Fix:    "janitor reap worktrees, and see why the rest stay: janitor audit worktrees --all",
	}}
	if count >= breakingWorktrees {
		it.Severity = report.High
	}
	return it
}
