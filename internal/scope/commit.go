package scope

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope/aside"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Trash is the sweep's part in a commit.
type Trash struct {
	// SetAside returns the sweep that holds the items, or 0 if none does.
	SetAside func([]*kind.Item) (int, error)
	// Undo fails unless all of the sweep is back.
	Undo func(sweep int) error
}

// Committed is the outcome of [Project.Commit].
type Committed struct {
	// Commit is empty if nothing in scope had changed.
	Commit string
	Files  int
	// Aside is the paths that Sweep holds.
	Aside []string
	Sweep int
}

// Commit commits what is in scope, and sets the rest aside. That goes first, so
// that commit hooks see what is committed and cannot stage the rest. If the
// commit then fails, it is brought back.
func (p *Project) Commit(ctx context.Context, message string, trash Trash, warn func(string)) (done Committed, _ error) {
	s, changes, err := p.toCommit(ctx, warn)
	if err != nil {
		return done, err
	}
	var (
		items []*kind.Item
		// stage is the paths in scope that are to be staged, with their present entries.
		stage = map[string]tree.Entry{}
	)
	for _, c := range changes {
		switch {
		case c.Nested || !s.Allows(c.Path) && !c.Staged && c.Index.Submodule():
			warn(c.Path + " is a repository of its own, and stays as it is")
		case !s.Allows(c.Path):
			it, err := aside.Item(p.Repo.WorkTree, c)
			if err != nil {
				return done, err
			}
			items, done.Aside = append(items, it), append(done.Aside, c.Path)
		case c.Unstaged || c.Untracked:
			stage[c.Path] = c.Index
		}
	}
	if len(items) > 0 {
		if done.Sweep, err = trash.SetAside(items); err != nil {
			return done, err
		}
	}
	if i := slices.IndexFunc(items, func(it *kind.Item) bool { return !it.Is(kind.Removed) }); i >= 0 {
		err = fmt.Errorf("cannot set %s aside: %s", done.Aside[i], items[i].Outcome.Reason)
	} else if done.Commit, done.Files, err = p.commit(ctx, s, message, stage); err != nil {
		err = errors.Join(err, p.Repo.SetIndex(context.WithoutCancel(ctx), stage))
	}
	if err != nil {
		return Committed{}, rollBack(err, done, trash)
	}
	return done, nil
}

func rollBack(cause error, done Committed, trash Trash) error {
	if done.Sweep != 0 {
		if err := trash.Undo(done.Sweep); err != nil {
			return fmt.Errorf("%w\nNothing was committed, and some work is still in the trash (%w). Restore it: janitor undo %d", cause, err, done.Sweep)
		}
	}
	return fmt.Errorf("%w\nNothing was committed, and every file is in its place. Mend that, and commit again", cause)
}

// toCommit returns the changes to sort, and the scope to sort them by: HEAD's, if the contract is among them.
func (p *Project) toCommit(ctx context.Context, warn func(string)) (*Scope, []tree.Change, error) {
	if err := p.needWorkTree(); err != nil {
		return nil, nil, err
	}
	s, err := p.Scope(ctx)
	if err != nil {
		return nil, nil, err
	}
	changes, err := p.Repo.Status(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := p.ready(changes); err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(changes, func(c tree.Change) bool { return s.Protects(c.Path) }) {
		head, err := p.Repo.CommitOf(ctx, "HEAD")
		if err != nil {
			return nil, nil, err
		}
		switch doc, err := p.readCommit(ctx, head); {
		case err != nil:
			return nil, nil, err
		case doc != nil:
			s = p.prefer(s, doc, warn)
		case s.Unrestricted == "":
			changes = slices.DeleteFunc(changes, s.isUncommittedPlan)
		}
	}
	if s.Unrestricted != "" {
		warn("unrestricted: " + s.Unrestricted)
	}
	return s, slices.DeleteFunc(changes, p.isHook), nil
}

// ready refuses a work tree whose changes are partly someone else's, or whose index is in use.
func (p *Project) ready(changes []tree.Change) error {
	exists := func(name string) bool {
		_, err := fsx.Lstat(p.Repo.GitDir + "/" + name)
		return err == nil
	}
	if slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, exists) ||
		slices.ContainsFunc(changes, func(c tree.Change) bool { return c.Conflicted }) {
		return errors.New("a merge, rebase or conflict is unfinished, so nothing was changed: see git status, and finish or abort it")
	}
	if exists("index.lock") {
		return fmt.Errorf("%s/index.lock exists, so nothing was changed: wait for that git to end, or remove the file if none runs", p.Repo.GitDir)
	}
	return nil
}

// commit stages the paths, and commits the index if it differs from HEAD.
func (p *Project) commit(ctx context.Context, s *Scope, message string, stage map[string]tree.Entry) (commit string, files int, _ error) {
	var paths strings.Builder
	for _, name := range slices.Sorted(maps.Keys(stage)) {
		paths.WriteString(name + "\x00")
	}
	if _, err := p.Repo.Run(ctx, paths.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", 0, err
	}
	changes, err := p.Repo.Status(ctx)
	if err != nil {
		return "", 0, err
	}
	for _, c := range changes {
		if c.Staged {
			if files++; !s.Allows(c.Path) && !s.isUncommittedPlan(c) {
				return "", 0, fault.Negative("%s is out of scope, and the change in scope cannot be staged without it: janitor %s", c.Path, s.requestArgs(c.Path))
			}
		}
	}
	if files == 0 {
		return "", 0, nil
	}
	// Hooks inherit the environment, so this has the user's locale and no literal paths.
	cmd := p.Repo.Command(git.Within(ctx, git.Long), "commit", "--quiet", "--file=-")
	cmd.Stdin, cmd.Env = strings.NewReader(message), append(cmd.Env, "LC_ALL="+os.Getenv("LC_ALL"))
	if _, err := git.Run(cmd); err != nil {
		return "", 0, err
	}
	commit, err = p.Repo.CommitOf(context.WithoutCancel(ctx), "HEAD")
	return commit, files, err
}
