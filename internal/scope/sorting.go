package scope

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// sorting is the work tree as a commit found it, and the rule for what it may hold.
type sorting struct {
	tree.Survey
	scope *Scope
	// ignored is what is ignored, or was at an earlier commit and is still not tracked.
	ignored tree.Paths
	// apart is nested repositories, the guard's own hook and contracts that were never committed.
	apart tree.Paths
}

// sort looks at the work tree, and records what is ignored before anything can bring that to light.
func (p *Project) sort(ctx context.Context, desk *ledger.Desk, s *Scope, warn func(string)) (_ *sorting, err error) {
	st := &sorting{scope: s, ignored: tree.Paths{}, apart: tree.Paths{}}
	if st.Survey, err = p.Repo.Survey(ctx); err != nil {
		return nil, err
	}
	if err := p.ready(ctx, st.Changes); err != nil {
		return nil, err
	}
	if err := p.trustHead(ctx, st, warn); err != nil {
		return nil, err
	}
	if st.scope.Unrestricted != "" {
		warn("unrestricted: " + st.scope.Unrestricted)
	}
	for _, c := range st.Changes {
		if name := p.nested(st.scope, c); name != "" {
			st.apart[name] = true
			warn(name + " is a repository of its own, and stays as it is")
		} else if p.isHook(c) {
			st.apart[c.Path] = true
		}
	}
	return st, desk.ChangeIgnored(st.stillIgnored)
}

// ready refuses a work tree whose changes are partly someone else's, or whose index is in use.
func (p *Project) ready(ctx context.Context, changes []tree.Change) error {
	exists := func(name string) bool {
		_, err := fsx.Lstat(p.Repo.GitDir + "/" + name)
		return err == nil
	}
	// With reftable these are no files.
	picking, err := p.Repo.Run(ctx, "", "rev-list", "--ignore-missing", "--max-count=1", "CHERRY_PICK_HEAD", "REVERT_HEAD", "--")
	if picking != "" || slices.ContainsFunc([]string{"MERGE_HEAD", "rebase-merge", "rebase-apply"}, exists) ||
		slices.ContainsFunc(changes, func(c tree.Change) bool { return c.Conflicted }) {
		return errors.New("a merge, rebase or conflict is unfinished, so nothing was changed: see git status, and finish or abort it")
	}
	if exists("index.lock") {
		return fmt.Errorf("%s/index.lock exists, so nothing was changed: wait for that git to end, or remove the file if none runs", p.Repo.GitDir)
	}
	return err
}

// trustHead takes the scope from HEAD, if the contract may be among the changes.
func (p *Project) trustHead(ctx context.Context, st *sorting, warn func(string)) error {
	if !slices.ContainsFunc(st.Changes, func(c tree.Change) bool { return st.scope.Protects(c.Path) }) {
		return nil
	}
	doc, err := p.readCommit(ctx, st.Commit)
	if doc != nil {
		st.scope = p.prefer(st.scope, doc, warn)
	} else if st.scope.Unrestricted == "" {
		for _, c := range st.Changes {
			if st.scope.isUncommittedPlan(c) {
				st.apart[c.Path] = true
			}
		}
	}
	return err
}

// nested returns the repository that a change shows, unless the change is one of a submodule's entry that is ours to sort.
func (p *Project) nested(s *Scope, c tree.Change) string {
	if c.Nested || !s.Allows(c.Path) && !c.Staged && c.Index.Submodule() {
		return c.Path
	}
	// Git lists a bare one file by file.
	if dir := path.Dir(c.Path); c.Untracked && c.Head == "" && path.Base(c.Path) == "HEAD" && dir != "." && git.IsRepoRoot(p.onDisk(dir)) {
		return dir
	}
	return ""
}

// stillIgnored adds to what is ignored now the files that were earlier. One is
// forgotten when it has gone, or when someone has committed it with git.
func (st *sorting) stillIgnored(earlier []string) []string {
	was, paths := tree.Paths{}, slices.Clone(st.Ignored)
	for _, name := range earlier {
		was[name] = true
	}
	for _, c := range st.Changes {
		if (c.Head == "" || c.Untracked) && was.Cover(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	for _, name := range paths {
		st.ignored[name] = true
	}
	return paths
}

// leaves reports whether a path is neither staged nor set aside.
func (st *sorting) leaves(name string) bool { return st.ignored.Cover(name) || st.apart.Cover(name) }

// takes reports whether the commit has a path as the work tree, or a hook, has it.
func (st *sorting) takes(name string) bool { return st.scope.Allows(name) && !st.leaves(name) }

// strays is the changes to set aside.
func (st *sorting) strays() []tree.Change {
	return slices.DeleteFunc(slices.Clone(st.Changes), func(c tree.Change) bool { return st.scope.Allows(c.Path) || st.leaves(c.Path) })
}

// corrections returns what must change in files, for the commit to hold nothing that it may not.
func (st *sorting) corrections(files tree.Index) tree.Index {
	edits := tree.Index{}
	for _, name := range slices.Concat(st.Head.Differences(files), st.Head.Differences(st.Index)) {
		want := st.Head[name]
		if _, tracked := st.Index[name]; !tracked && st.scope.Allows(name) {
			want = tree.Marked{} // As after git rm --cached of a file that is now ignored.
		}
		if !st.takes(name) && (files[name].Entry != want.Entry || files[name].Intended) {
			edits[name] = want
		}
	}
	return edits
}
