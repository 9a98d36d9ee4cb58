package merged

import (
	"context"
	"slices"

	"github.com/janitor/janitor/internal/sys/git"
)

// comparison looks for the changes of some lines among the commits of the trunks.
type comparison struct {
	// open is the lines that have no proof yet.
	open []*line
	// byPaths is the commits of the trunks, by the files that they change and then by rank.
	byPaths map[string][]*commit
}

// compare gives each line the proof that it has. Object ids settle most, so files are read only for the rest.
func compare(ctx context.Context, repo *git.Repo, g *graph, lines []*line) error {
	c := &comparison{open: slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return l.fork == nil })}
	if len(c.open) == 0 {
		return nil
	}
	if err := c.readPatches(ctx, repo, g); err != nil {
		return err
	}
	// Commits that cancel out are in no merge.
	c.open = slices.DeleteFunc(c.open, func(l *line) bool { return len(l.net.changes) == 0 })
	c.match(func(ours, theirs change) bool { return ours.to == theirs.to })

	texts, err := readTexts(ctx, repo, c.pairs)
	if err != nil {
		return err
	}
	c.match(texts.sameChange)
	for _, l := range c.open {
		for _, p := range l.patches() {
			texts.explain(p, &l.proof)
		}
	}
	return c.matchFiles(ctx, repo, g.trunks)
}

func (c *comparison) readPatches(ctx context.Context, repo *git.Repo, g *graph) error {
	var wanted, nets []*patch
	want := func(commits []*commit) {
		for _, one := range commits {
			if one.patch == nil && !one.merge {
				one.patch = &patch{request: one.id}
				wanted = append(wanted, one.patch)
			}
		}
	}
	for _, l := range c.open {
		later, all := g.later(l.fork)
		if !all {
			l.proof.Doubt = doubtFar
		}
		want(later)
		want(l.own)
		l.net = &patch{request: l.tip.id + " " + l.fork.id}
		nets = append(nets, l.net)
	}
	// These come last: once git is told of another parent for a commit, it keeps to that.
	if err := readPatches(ctx, repo, append(wanted, nets...)); err != nil {
		return err
	}
	c.byPaths = map[string][]*commit{}
	for _, one := range g.commits {
		if one.trunk != "" && one.patch != nil {
			c.byPaths[one.patch.paths] = append(c.byPaths[one.patch.paths], one)
		}
	}
	return nil
}

// steps is the line's commits that change something, or nil if it has a merge, which a rebase would drop.
func (l *line) steps() (patches []*patch) {
	for _, own := range l.own {
		if own.merge {
			return nil
		} else if len(own.patch.changes) > 0 {
			patches = append(patches, own.patch)
		}
	}
	return patches
}

func (l *line) patches() []*patch { return append(l.steps(), l.net) }

// candidates is the commits of the trunks, later than after, that change the same files as p.
// A commit that changes more is no match: the line may have taken the rest back after its merge.
func (c *comparison) candidates(p *patch, after *commit) []*commit {
	all := c.byPaths[p.paths]
	first, found := slices.BinarySearchFunc(all, after, byRank)
	if found {
		first++
	}
	return all[first:]
}

// pairs yields each change of an open line with each change of a trunk that it might be.
func (c *comparison) pairs(yield func(ours, theirs change) bool) {
	for _, l := range c.open {
		for _, p := range l.patches() {
			for _, candidate := range c.candidates(p, l.fork) {
				for i, ours := range p.changes {
					if !yield(ours, candidate.patch.changes[i]) {
						return
					}
				}
			}
		}
	}
}

// match closes the lines that were squashed or rebased, if same says which changes are alike.
func (c *comparison) match(same func(ours, theirs change) bool) {
	// follow returns the last of some commits that make the patches in order.
	follow := func(last *commit, patches ...*patch) *commit {
		for _, p := range patches {
			later := c.candidates(p, last)
			i := slices.IndexFunc(later, func(one *commit) bool { return slices.EqualFunc(p.changes, one.patch.changes, same) })
			if i < 0 {
				return nil
			}
			last = later[i]
		}
		return last
	}
	c.open = slices.DeleteFunc(c.open, func(l *line) bool {
		steps := l.steps()
		how, found := Rebased, follow(l.fork, steps...)
		if found == nil || len(steps) < 2 {
			how, found = Squashed, follow(l.fork, l.net)
		}
		if found != nil {
			l.proof = Proof{How: how, Trunk: found.trunk, Commit: found.id, Own: len(l.own)}
		}
		return found != nil
	})
}

// matchFiles closes the lines whose files are now in a trunk, by whatever way they came there.
func (c *comparison) matchFiles(ctx context.Context, repo *git.Repo, trunks []Trunk) error {
	for _, t := range trunks {
		if len(c.open) == 0 {
			break
		}
		files, err := readFiles(ctx, repo, t.OID)
		if err != nil {
			return err
		}
		c.open = slices.DeleteFunc(c.open, func(l *line) bool {
			for path, v := range l.touched() {
				if files[path] != v {
					return false
				}
			}
			l.proof = Proof{How: SameFiles, Trunk: t.Name, Commit: t.OID, Own: len(l.own)}
			return true
		})
	}
	return nil
}

// touched is the last version of each file that the line changed, also of one that it changed back.
func (l *line) touched() map[string]version {
	files := map[string]version{}
	note := func(p *patch) {
		for _, ch := range p.changes {
			files[ch.path] = ch.to
		}
	}
	for _, own := range l.own {
		if !own.merge {
			note(own.patch)
		}
	}
	note(l.net)
	return files
}
