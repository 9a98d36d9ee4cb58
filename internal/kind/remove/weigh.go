package remove

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// WeighRefs gives one kind's judged refs, as their cost, the bytes that only they keep. A sweep does not pay for that.
//
// No byte counts twice. What the ref of another kind keeps too counts for
// neither, and what one that stays keeps too counts for that one, so the dead add up to what their removal lets go.
func WeighRefs(ctx context.Context, env *kind.Env, repo *kind.Repo, items []kind.Item) {
	if env.Reaping {
		return
	}
	var dead, staying []*kind.Item
	for i := range items {
		switch it := &items[i]; {
		case it.OID == "" || it.Verdict == report.Foreign || it.Verdict == report.Unknown || !env.Wants(it.Target):
		case it.Verdict == report.Dead && len(it.UsedBy) == 0:
			dead = append(dead, it)
		default:
			staying = append(staying, it)
		}
	}
	if len(dead)+len(staying) == 0 {
		return
	}
	others, err := repo.Git.Refs(ctx, "refs/")
	for _, group := range [...][]*kind.Item{dead, staying} {
		if err == nil && len(group) > 0 {
			others, err = weigh(ctx, repo.Git, group, others)
		}
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		env.Warn("some refs in " + repo.Git.Dir() + " have no size: " + err.Error())
	}
}

// weigh returns the refs that are not of the group.
func weigh(ctx context.Context, repo *git.Repo, group []*kind.Item, refs []git.Ref) ([]git.Ref, error) {
	// The youngest will be the last to go, so it is the one to let go of what they share.
	slices.SortStableFunc(group, func(a, b *kind.Item) int { return cmp.Compare(a.Age, b.Age) })
	own, named := make([]string, len(group)), make(map[string]bool, len(group))
	for i, it := range group {
		own[i], named[it.Target] = it.OID, true
	}
	refs = slices.DeleteFunc(refs, func(ref git.Ref) bool { return named[ref.Name] || ref.OID == "" })
	others := make([]string, len(refs))
	for i, ref := range refs {
		others[i] = ref.OID
	}
	weights, err := repo.Weigh(ctx, own, others)
	for i, weight := range weights {
		group[i].Cost.Objects = weight
	}
	return refs, err
}
