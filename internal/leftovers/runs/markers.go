package runs

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Markers is the files that say which runs are alive.
var Markers = &kind.Kind{
	Name:     "markers",
	Doc:      "markers of review runs",
	About:    report.About{Group: "run", Impact: "A run's refs and diff stay for as long as its marker is taken for live."},
	Upkeep:   refresh,
	Watch:    watchMarkers,
	Vigil:    vigil,
	ScanRepo: scanMarkers,
	Recheck:  recheckMarkers,
	Removers: []*kind.Remover{markerRemover, remove.File},
}

var markerRemover = &kind.Remover{Name: "marker", Stage: kind.StageAnchors, Remove: remove.Files, Restore: restoreMarkers}

func scanMarkers(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	listing, err := lease.List(repo.Git.CommonDir)
	if err != nil {
		return nil, err
	}
	items := make([]kind.Item, 0, len(listing.Keys)+len(listing.Strangers))
	for key, m := range listing.Read(repo.Git.CommonDir) {
		it := kind.Item{Rule: "run-marker", Target: m.Path, Path: m.Path, Owner: owner.Ref{Run: key.String()}, Remover: markerRemover, File: m.Info}
		share(ctx, env, &it, m, repo)
		items = append(items, it)
	}
	for _, name := range listing.Strangers {
		it := kind.Item{Rule: "near-miss", Target: lease.Dir(repo.Git.CommonDir) + "/" + name}
		it.Judged(report.Foreign, "its name is not <n>-<SID>")
		remove.ForceFile(ctx, env, &it)
		items = append(items, it)
	}
	return items, nil
}

func recheckMarkers(ctx context.Context, env *kind.Env, items []*kind.Item) {
	parallel.Batches(len(items), func(i int) {
		it := items[i]
		if it.Owner.Run == "" {
			inuse.Note(ctx, env, it) // Force took it, and the remover looks at the file.
			return
		}
		if m := lease.Read(it.Home.Git.CommonDir, keyOf(it)); m != nil {
			it.File = m.Info
			share(ctx, env, it, m, it.Home)
		}
	})
}

// restoreMarkers also drops the owner whose death had the run reaped.
func restoreMarkers(ctx context.Context, job *kind.Job, items []*kind.Item) {
	if err := fsx.MkdirLike(lease.Dir(job.Repo.Git.CommonDir)); err != nil {
		kind.FailAll(items, err)
		return
	}
	// A marker that is there already, from another undo or a shell, serves as well.
	absent := slices.DeleteFunc(slices.Clone(items), func(it *kind.Item) bool {
		_, err := fsx.Lstat(it.Target)
		return err == nil
	})
	remove.RestoreFiles(ctx, job, absent)
	for _, it := range items {
		if it.Pending() || it.Is(kind.Restored) {
			it.Finish(kind.Restored, renew(job, it))
		}
	}
}
