// Package runs has the three kinds that make up a review run: markers, refs
// and diffs. They are one package because they share one verdict.
// It imports only kind, remove, lease, alive and what those import.
package runs

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/run/alive"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// refresh touches the markers and diffs of runs that are provably alive, so
// that shell reapers, which go by mtime, spare them too.
func refresh(env *kind.Env, repo *kind.Repo) {
	markers, _ := lease.Snapshot(repo.Git.CommonDir) // The scan has reported any trouble.
	for _, m := range markers {
		if alive.Judge(env, repo, m).Proven {
			_ = m.Beat(repo.Config.Temps()) // The run may just have ended.
		}
	}
	if len(markers) > 0 {
		alive.Note(env)
	}
}

// share gives an item the verdict on its run. A nil marker is a run that has none.
func share(ctx context.Context, env *kind.Env, it *kind.Item, m *lease.Marker, repo *kind.Repo) {
	j := alive.Judge(env, repo, m)
	if j.Verdict == report.Live && env.Forces(it.Target) {
		j = lease.Judge(m, 0, env.Now)
	}
	it.Judged(j.Verdict, j.Reason)
	it.SetDue(j.Due)
	if m == nil {
		return
	}
	if j.Verdict == report.Unknown {
		it.Fix = kind.Advice("if the run is over", "janitor", "run", "end", it.Owner.Run)
	}
	if m.Owner != nil {
		it.Owner.Other = fmt.Sprintf("pid %d on %s", m.Owner.PID, m.Owner.Host)
	}
	if m.Err == nil {
		it.SetAge(m.Info.ModTime(), env.Now)
	}
	if it.Verdict == report.Dead {
		noteDiffsUsers(ctx, env, it, m, repo)
	}
}

// noteDiffsUsers makes whoever uses a diff a user of all its run.
func noteDiffsUsers(ctx context.Context, env *kind.Env, it *kind.Item, m *lease.Marker, repo *kind.Repo) {
	type key struct{ repo *kind.Repo }
	temps, _ := kind.Once(env, key{repo}, func() ([]string, error) { return repo.Config.Temps(), nil })
	paths := []string{m.Diff}
	for _, dir := range temps {
		paths = append(paths, filepath.Join(dir, keyOf(it).DiffName()))
	}
	for _, path := range paths {
		info, err := fsx.Lstat(path)
		if err != nil || info.Oddity() != "" {
			continue // It is not a diff that would go.
		}
		diff := kind.Item{Target: path, Judgement: kind.Judgement{Verdict: report.Dead}, File: info}
		inuse.Note(ctx, env, &diff)
		if diff.Verdict != report.Dead {
			it.Judged(diff.Verdict, diffStays+diff.Reason)
		}
		for _, use := range diff.UsedBy {
			use.Reason = diffStays + use.Reason
			if !slices.Contains(it.UsedBy, use) {
				it.UsedBy = append(it.UsedBy, use)
			}
		}
	}
}

const diffStays = "the run's diff stays: "

// unreadable is the verdict on an item whose markers cannot be listed.
func unreadable(it *kind.Item, err error) {
	it.Judged(report.Unknown, err.Error())
	it.Fix = kind.Advice("make that readable; until then nothing that it may protect is reaped")
}

// keyOf is the run of an item that a scan or the journal has named one for.
func keyOf(it *kind.Item) lease.Key {
	key, _ := lease.ParseKey(it.Owner.Run)
	return key
}

// renew gives an item's run a fresh lease.
func renew(job *kind.Job, it *kind.Item) error {
	if it.Owner.Run == "" {
		return nil // Force took it, though its name is no run's.
	}
	key, ok := lease.ParseKey(it.Owner.Run)
	if !ok || job.Repo == nil {
		return fmt.Errorf("the journal is damaged: %q is not a run of a repository", it.Owner.Run)
	}
	return lease.Renew(job.Repo.Git.CommonDir, key)
}
