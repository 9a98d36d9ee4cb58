package scope

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope/tree"
)

const (
	heads   = "refs/heads/"
	remotes = "refs/remotes/"

	// checkpoints is the branch where egg stores transcripts. Anything may be
	// pushed to it, so nothing on it vouches for a commit.
	checkpoints = "egg/checkpoints/v2"
)

// remote is what the receiving end has already accepted.
type remote struct {
	// name is empty on the server. prefix is where its branches are among our refs.
	name, prefix string
	branches     []tree.Ref
	// base is the branch that work is merged into, if one is known.
	base tree.Ref
}

func find(refs []tree.Ref, is func(tree.Ref) bool) tree.Ref {
	if i := slices.IndexFunc(refs, is); i >= 0 {
		return refs[i]
	}
	return tree.Ref{}
}

func named(refs []tree.Ref, name string) tree.Ref {
	return find(refs, func(r tree.Ref) bool { return r.Name == name })
}

func (p *Project) branches(ctx context.Context, args ...string) ([]tree.Ref, error) {
	refs, err := p.Repo.Branches(ctx, args...)
	return slices.DeleteFunc(refs, func(r tree.Ref) bool { return strings.HasSuffix(r.Name, "/"+checkpoints) }), err
}

func (p *Project) remote(ctx context.Context, name string) (r remote, err error) {
	r = remote{name: name, prefix: heads}
	if name == "" {
		r.branches, err = p.branches(ctx, heads)
	} else {
		r.branches, err = p.branches(ctx, remotes)
		// A URL, or a remote that was never fetched, has no branches here.
		if r.prefix = remotes + name + "/"; !slices.ContainsFunc(r.branches, r.owns) {
			r.prefix = remotes + "origin/"
		}
	}
	if err != nil {
		return r, err
	}
	if base := p.opts.Base; base != "" {
		if r.base = cmp.Or(named(r.branches, r.prefix+base), named(r.branches, remotes+base), named(r.branches, base)); r.base.OID == "" && len(r.branches) > 0 {
			err = fault.Usage("--base %s is not a branch of the remote: fetch it, or run janitor scope install with another", base)
		}
		return r, err
	}
	r.base = cmp.Or(find(r.branches, func(b tree.Ref) bool { return b.Default && r.owns(b) }),
		named(r.branches, r.prefix+"main"), named(r.branches, r.prefix+"master"))
	return r, nil
}

func (r remote) owns(b tree.Ref) bool { return strings.HasPrefix(b.Name, r.prefix) }

// local is our name for one of the remote's refs.
func (r remote) local(ref string) string {
	if branch, ok := strings.CutPrefix(ref, heads); ok {
		return r.prefix + branch
	}
	return ref
}

func (r remote) tips() []string {
	tips := make([]string, len(r.branches))
	for i, b := range r.branches {
		tips[i] = b.OID
	}
	return tips
}

// start finds where a new branch leaves the remote's history, and the tip of a
// branch that has that commit. The tip speaks for it: an old commit may have an
// old contract, or one that was changed and changed back.
func (p *Project) start(ctx context.Context, r remote, tip string) (fork, parent string, _ error) {
	fresh, err := p.Repo.Commits(ctx, tip, r.tips(), "--first-parent")
	if fork = tip; err == nil && len(fresh) > 0 {
		fork, err = p.Repo.CommitOf(ctx, fresh[len(fresh)-1]+"^")
	}
	if err != nil || fork == "" {
		return "", "", err
	}
	having, err := p.branches(ctx, "--contains", fork, heads, remotes)
	having = slices.DeleteFunc(having, func(b tree.Ref) bool { return named(r.branches, b.Name).OID == "" })
	return fork, cmp.Or(
		named(having, r.base.Name).OID,
		find(having, func(b tree.Ref) bool { return b.OID == fork }).OID,
		append(having, tree.Ref{OID: fork})[0].OID), err
}

// hasOwnContract reports whether a branch has a version of the contract that it did not get from base.
func (p *Project) hasOwnContract(ctx context.Context, branch, base string) (bool, error) {
	ours, err := p.versionsAt(ctx, branch)
	if err != nil || len(ours) == 0 {
		return false, err
	}
	shared, err := p.Repo.MergeBase(ctx, branch, base)
	if err != nil {
		return false, err
	}
	inherited, err := p.versionsAt(ctx, shared)
	return !maps.Equal(ours, inherited), err
}
