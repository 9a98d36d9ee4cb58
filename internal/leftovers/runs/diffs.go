package runs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Diffs is the runs' diffs in temp dirs.
var Diffs = &kind.Kind{
	Name:        "diffs",
	Doc:         "diffs that review runs wrote to temp dirs",
	About:       report.About{Group: "run", Impact: "Each diff takes room, and leaves source code in a temporary directory."},
	MightUse:    (*kind.Item).Anchor,
	Watch:       watchDiffs,
	ScanMachine: scanDiffs,
	Recheck:     recheckDiffs,
	Removers:    []*kind.Remover{remove.File},
	Renew:       renewDiff,
}

func scanDiffs(ctx context.Context, env *kind.Env) (items []kind.Item, err error) {
	temps := env.Config.Temps()
	for _, dir := range temps {
		names, listErr := env.Names(dir, lease.DiffPrefix)
		if listErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot list a temp dir: %w", listErr))
		}
		items = env.AppendFiles(items, dir, names)
	}
	owners := readOwners(ctx, env)
	for dir, names := range owners.selected.diffsOutside(temps) {
		items = env.AppendFiles(items, dir, names)
	}
	parallel.Batches(len(items), func(i int) {
		it := &items[i]
		key, shaped := lease.KeyOfDiff(filepath.Base(it.Target))
		it.Rule = "run-diff"
		switch {
		case !shaped:
			it.Rule = "near-miss"
			it.Judged(report.Foreign, "its name is not "+lease.DiffPrefix+"<n>.<SID>")
			remove.ForceFile(ctx, env, it)
		case it.Verdict == report.Unknown:
			it.Owner.Run = key.String()
		case it.File.Oddity() != "":
			it.Judged(report.Foreign, "it is "+it.File.Oddity())
		default:
			it.Owner.Run, it.Remover = key.String(), remove.File
			it.Home = owners.judge(ctx, it, key)
			// Undo cannot renew the run in a repository that it was not asked to touch.
			it.Unleased = it.Home != nil && !it.Home.Selected
		}
	})
	inuse.NoteAll(ctx, env, items)
	return items, err
}

func recheckDiffs(ctx context.Context, env *kind.Env, items []*kind.Item) {
	// Most diffs have one claim, and then each repository's turn reads only its own markers.
	everywhere := sync.OnceValue(func() owners { return readOwners(ctx, env) })
	parallel.Batches(len(items), func(i int) {
		it := items[i]
		if it.Owner.Run == "" || it.Home == nil && everywhere().none() {
			return // Its own mtime still decides, and the remover looks at that.
		}
		// A diff with a run shares its verdict, whatever its own mtime has become.
		if it.Home != nil {
			if info, err := fsx.Lstat(it.Target); err == nil && info.SameFile(it.File) && info.Oddity() == "" {
				it.File = info
			}
		}
		if it.Home != nil && it.Stamp != manyClaims {
			if m := lease.Read(it.Home.Git.CommonDir, keyOf(it)); m != nil {
				share(ctx, env, it, m, it.Home)
				return
			}
		}
		everywhere().judge(ctx, it, keyOf(it))
	})
	inuse.Note(ctx, env, items...)
}

// renewDiff renews the run if it has a marker; an orphan lives by its own new mtime.
func renewDiff(job *kind.Job, it *kind.Item) error {
	if job.Repo == nil || it.Owner.Run == "" || lease.Peek(job.Repo.Git.CommonDir, keyOf(it)) == nil {
		return nil
	}
	return renew(job, it)
}

// manyClaims is the Stamp of a diff whose run is in several repositories.
const manyClaims = "many claims"

// claim is a repository's marker for a run.
type claim struct {
	repo   *kind.Repo
	marker *lease.Marker
}

// claims is the markers of some repositories. With an error, there may be more.
type claims struct {
	byKey map[lease.Key][]claim
	err   error
}

func readClaims(repos []*kind.Repo, err error) claims {
	c := claims{map[lease.Key][]claim{}, err}
	for _, repo := range repos {
		markers, err := lease.Snapshot(repo.Git.CommonDir)
		if c.err == nil {
			c.err = err
		}
		for key, m := range markers {
			c.byKey[key] = append(c.byKey[key], claim{repo, m})
		}
	}
	return c
}

// diffsOutside returns, by directory, the diffs that markers name in other places than temps.
func (c claims) diffsOutside(temps []string) map[string][]string {
	recorded := map[string][]string{}
	for key, all := range c.byKey {
		for _, one := range all {
			if dir := filepath.Dir(one.marker.Diff); one.marker.Diff != "" {
				recorded[dir] = append(recorded[dir], key.DiffName())
			}
		}
	}
	for dir, names := range recorded {
		if recorded[dir] = slices.Compact(names); fsx.Among(dir, temps) {
			delete(recorded, dir)
		}
	}
	return recorded
}

// owners finds the run of a diff, which may be in any repository.
type owners struct {
	env      *kind.Env
	selected claims
	others   func() claims
	// unseen searches the machine.
	unseen func() claims
}

func readOwners(ctx context.Context, env *kind.Env) owners {
	return owners{
		env, readClaims(env.Repos, nil),
		sync.OnceValue(func() claims { return readClaims(env.Others()) }),
		sync.OnceValue(func() claims { return readClaims(env.Unseen(ctx), nil) }),
	}
}

// none reports whether it is certain that no repository has any run.
func (o owners) none() bool {
	others := o.others()
	return len(o.selected.byKey)+len(others.byKey) == 0 && o.selected.err == nil && others.err == nil
}

// judge gives a diff its verdict and returns the repository that has its run,
// if any does. The diff is dead only if no repository says otherwise.
func (o owners) judge(ctx context.Context, it *kind.Item, key lease.Key) (home *kind.Repo) {
	ttl := o.env.Limit(it.Target, o.env.Config.Runs.TTL.Duration)
	verdict, reason := kind.JudgeFile(it.File, ttl, o.env.Now)
	unseen := func() claims {
		if home != nil || verdict != report.Dead {
			return claims{} // Only an orphan that would go is worth a search.
		}
		return o.unseen()
	}
	var err error
	for _, read := range [...]func() claims{func() claims { return o.selected }, o.others, unseen} {
		from := read()
		for _, c := range from.byKey[key] {
			share(ctx, o.env, it, c.marker, c.repo)
			if it.Verdict == report.Dead && c.repo.Err != nil {
				unreadable(it, c.repo.Err)
			}
			if it.Verdict != report.Dead {
				return c.repo
			}
			if home == nil {
				home = c.repo
			} else {
				it.Stamp = manyClaims
			}
		}
		if err == nil {
			err = from.err
		}
	}
	if home != nil {
		return home
	}
	it.Judged(verdict, "no known repository has its run; "+reason)
	if verdict == report.Live {
		it.SetDue(it.File.ModTime().Add(ttl))
	} else if err != nil {
		unreadable(it, err)
	}
	return nil
}
