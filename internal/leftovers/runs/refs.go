package runs

import (
	"context"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/report"
)

// Refs is the refs that pin a run's head and base.
var Refs = &kind.Kind{
	Name:     "refs",
	Doc:      "refs that review runs pinned under refs/cr",
	About:    report.About{Group: "run", Impact: "Each ref keeps its objects from being collected, and slows every fetch and listing."},
	MightUse: (*kind.Item).Anchor,
	Watch:    watchRefs,
	ScanRepo: scanRefs,
	Recheck:  judgeRefs,
	Removers: []*kind.Remover{remove.Ref},
	Renew:    renew,
}

func scanRefs(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	refs, err := repo.Git.Refs(ctx, lease.RefDir)
	if err != nil {
		return nil, err
	}
	items := make([]kind.Item, len(refs))
	var shaped []*kind.Item
	for i, ref := range refs {
		it := &items[i]
		it.Rule, it.Target, it.OID, it.Home = "run-ref", ref.Name, ref.OID, repo
		key, ok := lease.KeyOfRef(ref.Name)
		if ok {
			it.Owner.Run = key.String()
		} else {
			it.Rule = "near-miss"
			it.Judged(report.Foreign, "its name is not pr<n>-<SID> or base<n>-<SID>")
		}
		if (ok || env.Forces(it.Target)) && remove.PlainRef(it, ref) {
			shaped = append(shaped, it)
		} else {
			it.Owner.Run = ""
		}
	}
	judgeRefs(ctx, env, shaped)
	remove.WeighRefs(ctx, env, repo, items)
	return items, nil
}

// judgeRefs judges refs of one repository. They are not read again for the
// re-check: their deletion is a compare-and-swap.
func judgeRefs(ctx context.Context, env *kind.Env, items []*kind.Item) {
	if len(items) == 0 {
		return
	}
	repo := items[0].Home
	markers, err := lease.Snapshot(repo.Git.CommonDir)
	for _, it := range items {
		if it.Owner.Run == "" {
			it.Verdict = report.Dead // Only force brings it here.
		} else if err != nil {
			unreadable(it, err)
		} else {
			share(ctx, env, it, markers[keyOf(it)], repo)
		}
	}
	remove.HoldCheckedOut(ctx, repo, items)
}
