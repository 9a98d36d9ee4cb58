package remove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// Staging is where a directory tree lies while it is set aside. The tree moves by
// renames, and a copy gets its name only when it is complete. So whenever
// janitor is killed, the whole tree is at its path or in staging.
type Staging struct {
	// Path is where the tree belongs.
	Path string
	// Near is a directory in a store. Far is one beside Path, for a tree that no rename can bring there.
	Near, Far string
}

// The names in either directory of a Staging.
const (
	wholeTree = "/tree"
	// spentTree is one that nothing needs: an unfinished copy, or one that is being deleted.
	spentTree = "/spent"
)

// NewStaging takes an id that passes [CheckID], and that no other tree has.
func NewStaging(path, near, id string) Staging {
	return Staging{path, near, filepath.Join(filepath.Dir(path), ".janitor-"+id)}
}

// CheckID refuses an id with which a damaged record could name another directory for deletion.
func CheckID(id string) error {
	const randomText = 26
	if len(id) < randomText || filepath.Base(id) != id {
		return fmt.Errorf("%q is not the id of a tree", id)
	}
	return nil
}

// Tree returns where the tree lies, or "" if it is not in staging.
func (b Staging) Tree() string {
	for _, dir := range [...]string{b.Near, b.Far} {
		if fsx.Exists(dir + wholeTree) {
			return dir + wholeTree
		}
	}
	return ""
}

// Spent reports whether staging has what is left of a tree that was given up.
func (b Staging) Spent() bool { return fsx.Exists(b.Near+spentTree) || fsx.Exists(b.Far+spentTree) }

// SetAside moves the tree into staging.
func (b Staging) SetAside() error {
	err := moveInto(b.Path, b.Near)
	if fsx.CrossDevice(err) {
		err = moveInto(b.Path, b.Far)
	}
	return err
}

func moveInto(tree, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	err := os.Rename(tree, dir+wholeTree)
	if err != nil {
		_ = os.Remove(dir) // Only if it is empty.
	}
	return err
}

// Settle copies a tree that lies in memory to the store: memory is what its
// removal should free, and a reboot would lose it. After an error it is where it was.
func (b Staging) Settle(ctx context.Context) error {
	if b.Tree() != b.Far+wholeTree || !dirtree.InMemory(b.Far) {
		return nil
	}
	if err := copyBetween(ctx, b.Far, b.Near); err != nil {
		return err
	}
	_, err := dirtree.Remove(ctx, b.Far)
	return err
}

func copyBetween(ctx context.Context, from, to string) error {
	_, err := dirtree.Remove(ctx, to+spentTree)
	if err = errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	if err := dirtree.Copy(ctx, from+wholeTree, to+spentTree); err != nil {
		_, _ = dirtree.Remove(context.WithoutCancel(ctx), to+spentTree) // The disk may be full.
		return err
	}
	if err := os.Rename(to+spentTree, to+wholeTree); err != nil {
		return err
	}
	return fsx.SyncDir(to)
}

// ErrOccupied refuses to bring a tree back over something else.
var ErrOccupied = errors.New("something else is there now: move it away and undo again")

// Return moves the tree back to its path, and overwrites nothing.
func (b Staging) Return(ctx context.Context) error {
	if fsx.Exists(b.Path) {
		return fmt.Errorf("%w. The reaped tree is %s", ErrOccupied, b.Tree())
	}
	if err := os.MkdirAll(filepath.Dir(b.Path), 0o700); err != nil {
		return err
	}
	err := os.Rename(b.Tree(), b.Path)
	if fsx.CrossDevice(err) {
		err = b.returnByCopy(ctx)
	}
	if err == nil {
		_, err = dirtree.Remove(ctx, b.Far)
	}
	return err
}

func (b Staging) returnByCopy(ctx context.Context) error {
	if !fsx.Exists(b.Near + wholeTree) {
		return fmt.Errorf("%s is on another mount than %s", b.Tree(), b.Path)
	}
	if _, err := dirtree.Remove(ctx, b.Far); err != nil {
		return err
	}
	if err := copyBetween(ctx, b.Near, b.Far); err != nil {
		return err
	}
	if _, err := giveUp(ctx, b.Near); err != nil {
		return err
	}
	return os.Rename(b.Far+wholeTree, b.Path)
}

// Destroy deletes the tree for good.
func (b Staging) Destroy(ctx context.Context) (freed int64, _ error) {
	far, err := giveUp(ctx, b.Far)
	if err != nil {
		return far, err
	}
	_ = os.Remove(b.Far) // It may never have been there.
	near, err := giveUp(ctx, b.Near)
	return far + near, err
}

// giveUp renames a tree before it deletes it, so that a half is never taken for the whole.
func giveUp(ctx context.Context, dir string) (int64, error) {
	earlier, err := dirtree.Remove(ctx, dir+spentTree)
	if err != nil || !fsx.Exists(dir+wholeTree) {
		return earlier, err
	}
	if err := os.Rename(dir+wholeTree, dir+spentTree); err != nil {
		return earlier, err
	}
	freed, err := dirtree.Remove(ctx, dir+spentTree)
	return earlier + freed, err
}

// PutBack undoes SetAside for a tree that must stay, and returns why.
func (b Staging) PutBack(ctx context.Context, why error) error {
	if err := b.Return(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("it had to stay (%s), and cannot be moved back: %w", why.Error(), err)
	}
	return why
}
