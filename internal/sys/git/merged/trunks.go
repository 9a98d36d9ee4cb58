package merged

import (
	"context"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

// Trunk is a branch that work is merged into.
type Trunk struct {
	// Name is short, as in "origin/main".
	Name, OID string
}

// Trunks is those of one repository.
type Trunks struct {
	// Tips has the local ones first.
	Tips []Trunk
	// local is the full names of the branches that are, or may be, someone's trunk.
	local []string
}

// Covers reports whether a local branch, by its full name, is a trunk or is named like one.
func (t Trunks) Covers(ref string) bool { return slices.Contains(t.local, ref) }

const heads, remotes = git.Heads, "refs/remotes/"

// FindTrunks takes main and master, here and at origin, and the default branch
// of origin and of upstream. Failing those it takes develop and trunk, and failing those the first branch.
func FindTrunks(ctx context.Context, repo *git.Repo) (Trunks, error) {
	refs, err := repo.Refs(ctx, heads, remotes+"*/HEAD", remotes+"origin/main", remotes+"origin/master")
	if err != nil {
		return Trunks{}, err
	}
	t := Trunks{local: []string{heads + "main", heads + "master", heads + "trunk", heads + "develop"}}
	local, remote := []string{heads + "main", heads + "master"}, []string{remotes + "origin/main", remotes + "origin/master"}
	values := make(map[string]string, len(refs))
	for _, ref := range refs {
		values[ref.Name] = ref.OID
		dir, isHead := strings.CutSuffix(ref.Name, "/HEAD")
		name, named := strings.CutPrefix(ref.Symbolic, dir+"/")
		if isHead && named {
			t.local = append(t.local, heads+name)
		}
		switch trusted := isHead && (dir == remotes+"origin" || dir == remotes+"upstream"); {
		case trusted && named:
			values[ref.Symbolic], local, remote = ref.OID, append(local, heads+name), append(remote, ref.Symbolic)
		case trusted:
			remote = append(remote, ref.Name)
		}
	}
	if t.add(values, slices.Concat(local, remote)...); len(t.Tips) > 0 {
		return t, nil
	}
	t.add(values, heads+"develop", heads+"trunk")
	if len(t.Tips) > 0 {
		return t, nil
	}
	first, err := firstBranches(ctx, repo, refs)
	t.local = append(t.local, first...)
	t.add(values, first...)
	return t, err
}

// firstBranches returns what the main worktree has checked out, unless that was branched
// off another. It is then a topic, and the trunk is the branch with which the repository began.
func firstBranches(ctx context.Context, repo *git.Repo, refs []git.Ref) ([]string, error) {
	own, err := repo.HeadOf(ctx, repo.CommonDir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, ref := range refs {
		if strings.HasPrefix(ref.Name, heads) {
			names = append(names, ref.Name)
		}
	}
	logs, err := repo.Reflogs(ctx, names)
	logged := func(name, what string) bool { return strings.Contains(string(logs[name]), "\t"+what) }
	if !logged(own, "branch: Created from") {
		return []string{own}, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return !logged(name, "commit (initial)") && !logged(name, "clone: ") }), err
}

func (t *Trunks) add(values map[string]string, refs ...string) {
	for _, ref := range refs {
		if oid := values[ref]; oid != "" && !slices.ContainsFunc(t.Tips, func(have Trunk) bool { return have.OID == oid }) {
			t.Tips = append(t.Tips, Trunk{strings.TrimPrefix(strings.TrimPrefix(ref, heads), remotes), oid})
		}
	}
}
