package worktrees

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// forgottenRemover is the remover of plain trees, at the stage of worktrees.
var forgottenRemover = func() *kind.Remover {
	r := *remove.Tree
	r.Name, r.Stage = "worktree-forgotten", kind.StageWorktrees
	return &r
}()

// scanForgotten looks in the places that repositories share: a worktree outlasts its repository there.
func scanForgotten(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
	return forgottenIn(ctx, env, newPlaces(env.Config, "").fixed, nil), nil
}

// forgottenIn returns the worktrees in agents' places whose entry is gone, and that are not among the known items.
func forgottenIn(ctx context.Context, env *kind.Env, places []place, known []kind.Item) (items []kind.Item) {
	for _, pl := range places {
		if pl.Shared || !fsx.Exists(pl.root) {
			continue
		}
		names, _ := env.Names(pl.root, pl.Prefix()) // What cannot be listed is not reported.
		for _, name := range names {
			if info, err := fsx.Lstat(pl.root + "/" + name); err != nil || !info.IsDir() || strings.HasPrefix(name, ".janitor-") {
				continue
			}
			for _, c := range checkoutsAt(filepath.Join(pl.root, name), 1) {
				listed := func(it kind.Item) bool { return it.Target == c.dir }
				if env.Wants(c.dir) && c.forgotten() && pl.Fits(strings.TrimPrefix(c.dir, pl.root+"/")) &&
					!slices.ContainsFunc(known, listed) && !slices.ContainsFunc(items, listed) {
					items = append(items, forgottenItem(ctx, env, c, pl.tool))
				}
			}
		}
	}
	return items
}

// forgotten reports whether its entry is gone, or is by now that of another worktree.
func (c checkout) forgotten() bool {
	text, err := fsx.ReadFile(c.gitDir+"/gitdir", 16<<10)
	if err != nil {
		return !fsx.Exists(c.gitDir)
	}
	link := strings.TrimRight(string(text), "\r\n")
	if !filepath.IsAbs(link) {
		link = filepath.Join(c.gitDir, link)
	}
	return fsx.Exists(link) && !fsx.Among(c.dir, []string{filepath.Dir(link)})
}

// forgottenItem is held: without its entry, nothing says which of its files are saved.
func forgottenItem(ctx context.Context, env *kind.Env, c checkout, tool string) kind.Item {
	why := "git has forgotten it: its entry " + c.gitDir + " is gone or another's"
	if commonDir := filepath.Dir(filepath.Dir(c.gitDir)); !fsx.Exists(commonDir) {
		why = "its repository " + commonDir + " is gone"
	}
	look, err := inuse.Seen(ctx, env)
	if err != nil {
		return kind.Item{Rule: ruleForgotten, Target: c.dir, Judgement: kind.Judgement{Verdict: report.Unknown, Reason: err.Error()}}
	}
	tally := look.Tree(c.dir)
	it, survey := remove.TreeItem(ctx, env, c.dir, tally.Visit)
	it.Rule, it.Owner.Agent, it.Remover, it.Work = ruleForgotten, tool, forgottenRemover, true
	switch {
	case it.Verdict != "":
		return it
	case env.Forces(c.dir):
		it.Judged(report.Dead, "forced, though "+why)
	default:
		it.Judged(report.Held, why)
		it.Fix = kind.Advice("if the repository has moved, run in it", "git", "worktree", "repair", c.dir).Or(kind.ByForce("else", c.dir))
	}
	it.UsedBy = tally.Users().Uses()
	inuse.NotePointers(ctx, env, &it, survey.Newest)
	return it
}
