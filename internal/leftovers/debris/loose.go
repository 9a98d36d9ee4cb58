package debris

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// pile is the number of loose refs from which every listing and fetch is plainly slow.
const pile = 10_000

// packable reports whether git pack-refs takes the refs in this directory. It leaves those that belong to one worktree.
func packable(dir string) bool {
	rest, isRefs := strings.CutPrefix(dir+"/", "refs/")
	top, _, _ := strings.Cut(rest, "/")
	return isRefs && top != "bisect" && top != "worktree" && top != "rewritten"
}

// looseRefs adds the pile, if there is one. It comes after the locks.
func (f *finder) looseRefs(commonDir string) {
	if f.loose < pile {
		return
	}
	it := kind.Item{Rule: ruleLoose, Target: commonDir + "/refs", Remover: packer}
	it.Details = map[string]string{"count": strconv.Itoa(f.loose)}
	it.Judged(report.Dead, fmt.Sprintf("%d loose refs, a file each; git can pack them, which deletes no ref", f.loose))
	if slices.ContainsFunc(f.items, func(lock kind.Item) bool {
		return lock.Target == commonDir+"/packed-refs.lock" && lock.Verdict != report.Dead
	}) {
		it.Judged(report.Held, it.Reason+", but not while packed-refs.lock is there")
		it.Fix = kind.Advice("see why that stays", "janitor", "audit", "git", "--all")
	}
	f.items = append(f.items, it)
}

// packer comes last among the removers of refs, by its name, so that it packs none that the sweep deletes.
var packer = &kind.Remover{
	Name: "refs-packed", Stage: kind.StageRefs,
	Remove: func(ctx context.Context, job *kind.Job, items []*kind.Item) {
		for _, it := range items {
			it.Finish(kind.Removed, job.Repo.Git.PackRefs(ctx, job.Lock))
		}
	},
	Restore: func(_ context.Context, _ *kind.Job, items []*kind.Item) {
		for _, it := range items {
			it.Spare("the refs were only packed, and are all there")
		}
	},
}
