package debris

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// worthGC is the least that is worth a repack of the whole repository.
const worthGC = 100 << 20

// garbage is advice on the objects that nothing needs. It has no remover: only
// the user knows that no git is about to use one, here or through alternates.
func garbage(ctx context.Context, env *kind.Env, repo *git.Repo) []kind.Item {
	target := repo.CommonDir + "/objects"
	if env.Reaping || !env.Wants(target) {
		return nil
	}
	now, later, err := freeable(ctx, repo)
	if errors.Is(err, git.ErrDeadline) {
		err = fmt.Errorf("walking its objects takes more than %v. A bitmap makes that quick: git repack -adb", git.Survey)
	}
	gc := kind.Advice("while no other git is at work there", "git", "-C", git.MainDir(repo.CommonDir), "gc", "--prune=now")
	it := kind.Item{Rule: ruleGarbage, Target: target}
	it.Effort = report.Trivial
	switch {
	case err != nil:
		env.Warn(fmt.Sprintf("cannot tell what git gc would free in %s: %v", repo.Dir(), err))
		return nil
	case now >= worthGC:
		it.Severity, it.Cost.Objects, it.Fix = report.Medium, now, gc
		it.Reason = "git gc would free about " + human.Size(now) + " that no ref, reflog or index needs"
	case later >= worthGC:
		it.Rule, it.Severity, it.Fix = ruleForUndo, report.Info, kind.Advice("wait for the trash to expire, or give up undo", "janitor", "trash", "empty")
		it.Reason = "about " + human.Size(later) + " of objects can be freed once reaped refs have left the trash"
	default:
		return nil
	}
	return []kind.Item{it}
}

// freeable is what git gc would free now, and once the trash is empty. Below [worthGC] the figures are only bounds.
func freeable(ctx context.Context, repo *git.Repo) (now, later int64, _ error) {
	stored, err := storedBytes(ctx, repo)
	if err != nil || stored < worthGC {
		return 0, 0, err
	}
	kept, err := repo.KeptBytes(ctx, kind.TrashRefs)
	if later = stored - kept; err != nil || later < worthGC {
		return 0, 0, err
	}
	if trash, err := repo.Refs(ctx, kind.TrashRefs+"*"); err != nil || len(trash) == 0 {
		return later, later, err
	}
	kept, err = repo.KeptBytes(ctx)
	return stored - kept, later, err
}

// storedBytes is the room of the loose objects, and of the packs that git gc prunes.
func storedBytes(ctx context.Context, repo *git.Repo) (int64, error) {
	out, err := repo.Ask(ctx, nil, "count-objects")
	if err != nil {
		return 0, err
	}
	var count, kilobytes int64
	if _, err := fmt.Sscanf(out, "%d objects, %d kilobytes", &count, &kilobytes); err != nil {
		return 0, fmt.Errorf("git count-objects gave %q", out)
	}
	total, dir := kilobytes<<10, repo.CommonDir+"/objects/pack/"
	names, err := fsx.Names(dir)
	for _, name := range names {
		stem, isPack := strings.CutSuffix(name, ".pack")
		if !isPack || !isIndexed(name, names) || slices.Contains(names, stem+".keep") || slices.Contains(names, stem+".promisor") {
			continue
		}
		if info, err := fsx.Lstat(dir + name); err == nil { // A repack may just have replaced it.
			total += info.Size
		}
	}
	return total, err
}
