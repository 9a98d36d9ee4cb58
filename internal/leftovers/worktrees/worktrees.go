// Package worktrees has the kinds of linked worktrees and of the build directories in them, which are
// one package because they share one walk and one sign of life. It lists all worktrees, and can
// reap those of agents that hold no work, so that undo brings them back exactly.
// It imports only kind and the packages below it, agents, adopt, lease, store, sys and helpers.
package worktrees

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

const kindName = "worktrees"

// Kind is worktrees of agents.
var Kind = &kind.Kind{
	Name: kindName, Doc: "worktrees of agents", ScanRepo: scan, ScanMachine: scanForgotten, Recheck: recheck, Identify: identify, NoteKept: noteKept,
	About:     report.About{Impact: "Each worktree takes a checkout's worth of disk, and keeps its branch from being used elsewhere."},
	Settings:  []config.Part{section},
	IdleLimit: func(c *config.Config, _ *kind.Item) time.Duration { return section.In(c).Idle.Duration },
	Removers:  []*kind.Remover{treeRemover, entryRemover, forgottenRemover, v1Remover, remnantRemover},
	Enabled:   func(c *config.Config) bool { return section.In(c).Reap },
}

// The rules.
const (
	ruleWorktree  = "worktree"
	ruleEntry     = "stale-entry"
	ruleRemnant   = "half-removed"
	ruleMoved     = "moved"
	ruleForgotten = "forgotten"
	ruleCount     = "too-many"
)

// scanner is what the worktrees of one repository are judged by.
type scanner struct {
	env      *kind.Env
	repo     *kind.Repo
	settings *settings
	places   places
	linked   []git.Linked

	adoptions []adopt.Adoption
	adoptErr  error
	history   *history
}

func newScanner(env *kind.Env, repo *kind.Repo) (s *scanner, err error) {
	s = &scanner{env: env, repo: repo, settings: section.In(repo.Config), places: newPlaces(repo.Config, repo.Git.CommonDir)}
	if s.linked, err = repo.Git.Linked(); len(s.linked) > 0 {
		s.adoptions, s.adoptErr = adopt.List(env.User, kindName)
	}
	return s, err
}

func scan(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	s, listErr := newScanner(env, repo)
	// A removal writes its note before it moves the worktree, so the notes are read last.
	notes, notesErr := readNotes(repo)
	var items []kind.Item
	linked := slices.DeleteFunc(slices.Clone(s.linked), func(l git.Linked) bool { return l.Err == nil && !env.Wants(l.Path) && fsx.Exists(l.Path) })
	for _, n := range notes {
		it := n.item(ctx, env)
		it.Remover = remnantRemover
		items, linked = append(items, it), slices.DeleteFunc(linked, n.owns)
	}
	s.history = readHistory(ctx, repo.Git, linked)
	judged := make([]kind.Item, len(linked))
	var done atomic.Int64
	parallel.Each(len(linked), func(i int) {
		judged[i] = s.item(ctx, linked[i])
		env.Progress(fmt.Sprintf("Sizing worktrees: %d of %d", done.Add(1), len(linked)))
	})
	items = append(items, judged...)
	items = append(items, forgottenIn(ctx, env, s.places.atMain, items)...)
	if main := git.MainDir(repo.Git.CommonDir); main != repo.Git.CommonDir && len(items)+len(s.linked) > 0 {
		items = append(items, kind.Item{Rule: ruleWorktree, Target: main, Judgement: kind.Judgement{Verdict: report.Foreign, Reason: "it is the main worktree"}})
	}
	if len(s.linked) > manyWorktrees {
		items = append(items, tooMany(repo.Git, len(s.linked)))
	}
	return items, errors.Join(listErr, notesErr)
}

// recheck reads again all but the worktrees' files, which the remover compares itself at the last moment.
func recheck(ctx context.Context, env *kind.Env, items []*kind.Item) {
	items = slices.DeleteFunc(slices.Clone(items), func(it *kind.Item) bool { return it.Remover != treeRemover && it.Remover != entryRemover })
	if len(items) == 0 {
		return
	}
	s, _ := newScanner(env, items[0].Home) // An entry that is not listed counts as changed.
	byDir := map[string]git.Linked{}
	for _, l := range s.linked {
		byDir[l.GitDir] = l
	}
	var linked []git.Linked
	items = slices.DeleteFunc(items, func(it *kind.Item) bool {
		l := byDir[judgedOf(it).gitDir]
		if l.Path == it.Target {
			linked = append(linked, l)
		} else {
			it.Spare(remove.Changed)
		}
		return !it.Pending()
	})
	s.history = readHistory(ctx, s.repo.Git, linked)
	parallel.Each(len(items), func(i int) { s.judgeAgain(ctx, items[i], linked[i]) })
}

const (
	// manyWorktrees leaves time to act before a sandbox breaks.
	manyWorktrees = 15
	// breakingWorktrees is about where a sandbox's rules, which name each
	// worktree, no longer fit in the arguments of a command.
	breakingWorktrees = 70
)

func tooMany(repo *git.Repo, count int) kind.Item {
	it := kind.Item{Rule: ruleCount, Target: repo.LinkedDir(), Judgement: kind.Judgement{
		Severity: report.Medium, Effort: report.Small,
		Reason: fmt.Sprintf("the repository has %d linked worktrees; sandboxed agents fail with E2BIG from about %d", count, breakingWorktrees),
		Fix:    kind.Advice("", "janitor", "reap", kindName).Or(kind.Advice("see why they stay", "janitor", "audit", kindName, "--all")),
	}}
	if count >= breakingWorktrees {
		it.Severity = report.High
	}
	return it
}
