package branches

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
)

// reliance is one branch's need of another. Both are short names.
type reliance struct{ child, parent, how string }

const (
	tracks      = "tracks it"
	namesParent = "names it as its parent"
)

func (s *scanner) resource(ref string) kind.Resource {
	return kind.Resource("branch " + s.repo.Git.CommonDir + " " + ref)
}

// readStacks makes each branch a user of the one that it is stacked on.
func (s *scanner) readStacks(ctx context.Context) error {
	if len(s.where(func(b *branch) bool { return b.ours && (b.forced || b.proof.How != "") })) == 0 {
		return nil
	}
	config, err := s.repo.Git.Ask(ctx, nil, "config", "--null", "--list")
	byGraphite, graphiteErr := s.graphiteStacks(ctx)
	byName := make(map[string]*branch, len(s.branches))
	for _, b := range s.branches {
		byName[b.Name] = b
	}
	for _, r := range append(stacksIn(config), byGraphite...) {
		child, parent := git.Heads+r.child, byName[git.Heads+r.parent]
		if parent == nil || !s.exists[child] || r.child == r.parent {
			continue
		}
		parent.users = append(parent.users, kind.Use{By: s.resource(child), Reason: "the branch " + r.child + " " + r.how})
		if b := byName[child]; b != nil {
			b.provides = []kind.Resource{s.resource(child)}
		}
	}
	return cmp.Or(err, graphiteErr)
}

// stacksIn reads the output of `git config --null --list`: git's own upstreams, and
// keys such as git-town-branch.NAME.parent and branch.NAME.gh-merge-base.
func stacksIn(config string) (all []reliance) {
	values := map[string]string{}
	for record := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		if dot < 0 || section != "branch" && section != "git-town-branch" {
			continue
		}
		child, name, parent := rest[:dot], rest[dot+1:], strings.TrimPrefix(values[key], git.Heads)
		switch {
		case name == "merge" && values["branch."+child+".remote"] == ".":
			all = append(all, reliance{child, parent, tracks})
		case strings.Contains(name, "parent") || strings.HasSuffix(name, "base"):
			all = append(all, reliance{child, parent, namesParent})
		}
	}
	return all
}

// graphiteStacks reads the blob of JSON that Graphite keeps for each branch.
func (s *scanner) graphiteStacks(ctx context.Context) (all []reliance, _ error) {
	const dir = "refs/branch-metadata/"
	refs, err := s.repo.Git.Refs(ctx, dir)
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	var lines []string
	for _, ref := range refs {
		lines = append(lines, ref.OID+" "+ref.Name)
	}
	out, err := s.repo.Git.Ask(ctx, lines, "cat-file", "--batch=%(rest)")
	for record := range strings.SplitSeq("\n"+out, "\n"+dir) {
		var note struct {
			Parent string `json:"parentBranchName"`
		}
		child, blob, _ := strings.Cut(record, "\n")
		if json.Unmarshal([]byte(blob), &note) == nil {
			all = append(all, reliance{child, note.Parent, namesParent})
		}
	}
	return all, err
}
