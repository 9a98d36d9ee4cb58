package merged

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

type commit struct {
	id string
	// rank is greater than that of any ancestor.
	rank int
	// parents leaves out those below the graph; merge and root count them.
	parents     []*commit
	merge, root bool
	// trunk names the first trunk that has it, and entry is the commit on that trunk's own line that brought it.
	trunk string
	entry *commit
	// walk is the last walk that came by.
	walk int
	// patch is against its parent. It is nil unless it was asked for.
	patch *patch
}

// graph is the history of the tips and the trunks, down to a commit that they all share.
type graph struct {
	trunks []Trunk
	// commits is by rank.
	commits []*commit
	byID    map[string]*commit
	walks   int
}

func readGraph(ctx context.Context, repo *git.Repo, trunks []Trunk, tips []string) (*graph, error) {
	g := &graph{trunks: trunks, byID: map[string]*commit{}}
	starts := slices.Clone(tips)
	for _, t := range trunks {
		starts = append(starts, t.OID)
	}
	// Tips that are missing, or no commits, drop out here.
	out, err := repo.Ask(ctx, starts, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	if starts = strings.Fields(out); err != nil || len(starts) == 0 {
		return g, err
	}
	bottom, err := sharedAncestor(ctx, repo, starts)
	if err != nil {
		return g, err
	}
	if bottom != "" {
		starts = append(starts, bottom+"^!")
	}
	if out, err = repo.Ask(ctx, starts, "rev-list", "--date-order", "--reverse", "--parents", "--stdin"); err != nil {
		return g, err
	}
	for text := range strings.Lines(out) {
		g.add(strings.Fields(text))
	}
	for _, t := range trunks {
		g.claim(t)
	}
	return g, nil
}

// sharedAncestor is empty if there is none.
func sharedAncestor(ctx context.Context, repo *git.Repo, commits []string) (shared string, _ error) {
	const fitArguments = 10_000
	for some := range slices.Chunk(commits, fitArguments) {
		out, err := repo.Ask(ctx, nil, slices.Concat([]string{"merge-base", "--octopus"}, strings.Fields(shared), some)...)
		if git.ExitedWith(err, 1) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		shared = strings.TrimSpace(out)
	}
	return shared, nil
}

// add takes a commit's id and those of its parents.
func (g *graph) add(ids []string) {
	c := &commit{id: ids[0], rank: len(g.commits), root: len(ids) == 1, merge: len(ids) > 2}
	for _, id := range ids[1:] {
		if parent := g.byID[id]; parent != nil {
			c.parents = append(c.parents, parent)
		}
	}
	g.commits, g.byID[c.id] = append(g.commits, c), c
}

// visit calls enter once for each commit that it reaches, and goes on to the parents if that returns true.
func (g *graph) visit(from []*commit, enter func(*commit) bool) {
	g.walks++
	for stack := slices.Clone(from); len(stack) > 0; {
		c := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; c.walk != g.walks {
			if c.walk = g.walks; enter(c) {
				stack = append(stack, c.parents...)
			}
		}
	}
}

// claim marks the commits of a trunk that no earlier one has.
func (g *graph) claim(t Trunk) {
	var own []*commit
	for c := g.byID[t.OID]; c != nil && c.trunk == ""; c = c.parents[0] {
		if own = append(own, c); len(c.parents) == 0 {
			break
		}
	}
	for _, entry := range slices.Backward(own) {
		g.visit([]*commit{entry}, func(c *commit) bool {
			if c.trunk != "" {
				return false
			}
			c.trunk, c.entry = t.Name, entry
			return true
		})
	}
}

// line is a tip that is in no trunk.
type line struct {
	tip *commit
	// own is its commits that are in no trunk, the oldest first.
	own []*commit
	// fork is the latest commit that it shares with the trunks. It is nil if there is no single one.
	fork *commit
	// net is all that it changed since the fork.
	net   *patch
	proof Proof
}

func byRank(a, b *commit) int { return cmp.Compare(a.rank, b.rank) }

func (g *graph) lineOf(tip *commit) *line {
	l := &line{tip: tip}
	var shared []*commit
	g.visit([]*commit{tip}, func(c *commit) bool {
		if c.trunk == "" {
			l.own = append(l.own, c)
		} else {
			shared = append(shared, c)
		}
		return c.trunk == ""
	})
	slices.SortFunc(l.own, byRank)
	if l.proof.Own = len(l.own); len(shared) == 0 {
		return l
	}
	slices.SortFunc(shared, byRank)
	latest := shared[len(shared)-1]
	g.visit([]*commit{latest}, func(c *commit) bool { return c.rank > shared[0].rank })
	if !slices.ContainsFunc(shared, func(c *commit) bool { return c.walk != g.walks }) {
		l.fork = latest
	}
	return l
}

// maxLater bounds the commits of the trunks that a line is compared with. A
// merge comes soon after the fork, so they are the oldest.
const maxLater = 10_000

// later returns the commits of the trunks that came after the fork, but for
// merges. One from before it proves nothing: the trunk may have reverted it.
func (g *graph) later(fork *commit) (commits []*commit, all bool) {
	for _, c := range g.commits[fork.rank+1:] {
		if c.trunk == "" || c.merge || c.root {
			continue
		}
		if len(commits) == maxLater {
			return commits, false
		}
		commits = append(commits, c)
	}
	return commits, true
}
