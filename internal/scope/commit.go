package scope

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope/aside"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/tree"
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

// committer is one run of [Project.Commit].
type committer struct {
	*sorting
	repo tree.Repo
	desk *ledger.Desk
	warn func(string)
	done Committed
}

// Commit commits what is in scope, and sets the rest aside. That goes first, so that
// commit hooks see what is committed. If the commit then fails, it is brought back.
// An error that comes with a commit is about what followed it.
func (p *Project) Commit(ctx context.Context, message string, trash Trash, warn func(string)) (Committed, error) {
	if err := p.needWorkTree(); err != nil {
		return Committed{}, err
	}
	s, err := p.Scope(ctx)
	if err != nil {
		return Committed{}, err
	}
	c := &committer{repo: p.Repo, warn: warn}
	if c.desk, err = ledger.OpenDesk(ctx, p.Repo.GitDir); err != nil {
		return Committed{}, err
	}
	defer c.desk.Close()
	if c.sorting, err = p.sort(ctx, c.desk, s, warn); err != nil {
		return Committed{}, err
	}
	if err = c.setAside(ctx, trash); err == nil {
		err = c.commit(ctx, message)
	}
	if err != nil && c.done.Commit == "" {
		return Committed{}, c.rollBack(err, trash)
	}
	if c.done.Commit != "" || c.done.Sweep != 0 {
		c.repo.Refresh(ctx, c.desk.Scratch("next"))
	}
	if err == nil && c.done.Commit != "" {
		err = c.afterCommit(ctx)
	}
	return c.done, err
}

func (c *committer) setAside(ctx context.Context, trash Trash) error {
	strays := c.strays()
	if len(strays) == 0 {
		return nil
	}
	plan, err := aside.Prepare(ctx, c.repo, c.desk.Scratch("aside"), strays)
	if err != nil {
		return err
	}
	if c.done.Sweep, err = trash.SetAside(plan.Items); err != nil {
		return err
	}
	for _, stray := range strays {
		c.done.Aside = append(c.done.Aside, stray.Path)
	}
	if err := plan.Failure(); err != nil {
		return err
	}
	c.Changes, err = c.repo.Status(ctx) // A .gitignore that was put back may hide more, or less.
	return err
}

func (c *committer) rollBack(cause error, trash Trash) error {
	c.desk.Tidy() // On a full disk, undo needs that room.
	if c.done.Sweep != 0 {
		if err := trash.Undo(c.done.Sweep); err != nil {
			return fmt.Errorf("%w\nNothing was committed, and some work is still in the trash (%w). Restore it: janitor undo %d", cause, err, c.done.Sweep)
		}
	}
	return fmt.Errorf("%w\nNothing was committed, and every file is in its place. Mend that, and commit again", cause)
}

// commit builds the commit in an index of its own. Nothing of the user's changes until HEAD moves.
func (c *committer) commit(ctx context.Context, message string) error {
	draft, err := c.repo.Draft(c.desk.Scratch("commit"))
	if err != nil {
		return err
	}
	if err := draft.Add(ctx, c.unstaged()); err != nil {
		return err
	}
	oid, files, _, err := c.seal(ctx, draft)
	if err == nil && len(c.Head.Differences(files)) > 0 {
		oid, files, err = c.preCommit(ctx, draft)
	}
	if err != nil {
		return err
	}
	index, err := c.follow(ctx, files)
	if err != nil {
		return err
	}
	if len(c.Head.Differences(files)) == 0 {
		return index.Apply(ctx) // A kill may have left it behind the last commit.
	}
	// The tree is fixed by now, whatever the hooks of the message stage.
	if message, err = draft.Message(ctx, message); err != nil {
		return err
	}
	if oid, err = c.repo.WriteCommit(ctx, oid, c.Commit, message); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.repo.Advance(ctx, c.Commit, oid, message); err != nil {
		return err
	}
	c.done.Commit, c.done.Files = oid, len(c.Head.Differences(files))
	if err := index.Apply(ctx); err != nil {
		return fmt.Errorf("the commit is made, but the index is behind it: %w. Then run janitor scope commit again", err)
	}
	return nil
}

// preCommit runs that hook, and seals the draft again.
func (c *committer) preCommit(ctx context.Context, draft *tree.Draft) (oid string, files tree.Index, _ error) {
	if err := draft.RunHook(ctx, "pre-commit"); err != nil {
		return "", nil, err
	}
	oid, files, dropped, err := c.seal(ctx, draft)
	if len(dropped) > 0 {
		c.warn(fmt.Sprintf("left out of the commit: %s that the pre-commit hook staged, such as %s", human.Count(len(dropped), "file"), slices.Min(dropped)))
	}
	return oid, files, err
}

// unstaged returns the changes to stage, and warns of the files that are no longer ignored.
func (c *committer) unstaged() (changes []tree.Change) {
	var exposed []string
	for _, change := range c.Changes {
		if c.takes(change.Path) && (change.Unstaged || change.Untracked) {
			changes = append(changes, change)
		} else if c.ignored.Cover(change.Path) && (change.Untracked || change.Head == "") {
			exposed = append(exposed, change.Path)
		}
	}
	if len(exposed) > 0 {
		c.warn(fmt.Sprintf("left out of the commit: %s that git ignored and no longer does, such as %s. "+
			"To keep git add from taking them, list them in .git/info/exclude; to commit one, use git",
			human.Count(len(exposed), "file"), slices.Min(exposed)))
	}
	return changes
}

// seal takes out of the draft what the commit may not hold, and stores the rest.
// It returns that tree, its files as read back and checked, and the paths that were taken out.
func (c *committer) seal(ctx context.Context, draft *tree.Draft) (oid string, files tree.Index, dropped []string, err error) {
	if files, err = draft.Index(ctx); err != nil {
		return "", nil, nil, err
	}
	edits := c.corrections(files)
	if len(edits) > 0 {
		if _, err := draft.Set(ctx, edits); err != nil {
			return "", nil, nil, fmt.Errorf("the changes in scope cannot be committed without one that is not: %w", err)
		}
	}
	if oid, err = draft.WriteTree(ctx); err == nil {
		files, err = c.repo.Files(ctx, oid)
	}
	if wrong := slices.Sorted(maps.Keys(c.corrections(files))); err == nil && len(wrong) > 0 {
		err = fmt.Errorf("%s is out of scope, and something keeps staging it: see whether a hook has left a process behind", wrong[0])
	}
	return oid, files, slices.Collect(maps.Keys(edits)), err
}

// follow prepares the real index to have what the commit takes.
func (c *committer) follow(ctx context.Context, files tree.Index) (*tree.Edit, error) {
	edits := tree.Index{}
	for _, name := range c.Index.Differences(files) {
		if c.takes(name) {
			edits[name] = files[name]
		}
	}
	return c.repo.Edit(ctx, c.desk.Scratch("next"), edits)
}

// afterCommit runs the last hook. A commit that it makes is not ours to take back, but is not passed over.
func (c *committer) afterCommit(ctx context.Context) error {
	if err := c.repo.RunHook(ctx, "post-commit"); err != nil {
		c.warn(err.Error())
	}
	head, err := c.repo.CommitOf(ctx, "HEAD")
	if err != nil || head == c.done.Commit {
		return err
	}
	files, err := c.repo.Files(ctx, head)
	if wrong := slices.Sorted(maps.Keys(c.corrections(files))); err == nil && len(wrong) > 0 {
		return fault.Negative("a post-commit hook has committed %s, which is out of scope or was ignored. To take that back: git reset %.12s", wrong[0], c.done.Commit)
	}
	return err
}
