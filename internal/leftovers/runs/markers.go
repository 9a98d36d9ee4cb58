package runs

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Markers is the files that say which runs are alive.
var Markers = &kind.Kind{
	Name:     "markers",
	Doc:      "markers of review runs",
	ScanRepo: scanMarkers,
	Recheck:  recheckMarkers,
	Removers: []*kind.Remover{markerRemover},
}

var markerRemover = &kind.Remover{Name: "marker", Stage: kind.StageMarkers, Remove: remove.Files, Restore: restoreMarkers}

func scanMarkers(_ context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	listing, err := lease.List(repo.Git.CommonDir)
	if err != nil {
		return nil, err
	}
	items := make([]kind.Item, 0, len(listing.Keys)+len(listing.Strangers))
	for key, m := range listing.Read(repo.Git.CommonDir) {
		it := kind.Item{Finding: report.Finding{Rule: "run-marker", Target: m.Path, Run: key.String()}, Remover: markerRemover, File: m.Info}
		share(&it, m, repo, env.Now)
		items = append(items, it)
	}
	for _, name := range listing.Strangers {
		it := kind.Item{Finding: report.Finding{Rule: "near-miss", Target: lease.Dir(repo.Git.CommonDir) + "/" + name}}
		it.Judged(report.Foreign, "its name is not <n>-<SID>")
		items = append(items, it)
	}
	return items, nil
}

func recheckMarkers(_ context.Context, env *kind.Env, items []*kind.Item) {
	parallel.Batches(len(items), func(i int) {
		it := items[i]
		if m := lease.Read(it.Home.Git.CommonDir, keyOf(it)); m != nil {
			it.File = m.Info
			share(it, m, it.Home, env.Now)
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
		if it.Action == "" || it.Action == report.Reaped {
			it.Finish(renew(job, it))
		}
	}
}
