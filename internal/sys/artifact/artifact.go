// Package artifact tells the files of a build directory apart: those that are had again, because an
// installer's record or a compiler's layout claims them; those that look like a key; and the rest.
// It can delete the first sort. It imports only dirtree and fsx.
package artifact

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/sys/dirtree"
)

// Inventory is what a build directory held when it was read. The zero value deletes nothing.
type Inventory struct {
	// Keys is the files that look like a key or an .env and are no installed package's, by their paths below the directory.
	Keys []string

	// again is the largest subtrees that are had again, in the order in which they must go.
	again []string
}

// Take reads the build directory at dir, and changes nothing.
func Take(ctx context.Context, dir string) (Inventory, error) {
	listed, err := dirtree.List(ctx, dir)
	if err != nil {
		return Inventory{}, err
	}
	return Of(dir, listed), nil
}

// Of is [Take] for a directory that has just been listed.
func Of(dir string, listed dirtree.Entry) Inventory {
	top := newTree(dir, &listed)
	claimAll(top)
	var found findings
	found.collect(top)
	slices.SortStableFunc(found.again, func(a, b *entry) int { return cmp.Compare(b.claim, a.claim) })
	var inv Inventory
	for _, e := range found.keys {
		inv.Keys = append(inv.Keys, e.below(top))
	}
	for _, e := range found.again {
		inv.again = append(inv.again, e.below(top))
	}
	return inv
}

// SomeHadAgain reports whether [Inventory.Free] would delete anything.
func (inv Inventory) SomeHadAgain() bool { return len(inv.again) > 0 }

// AllHadAgain reports whether [Inventory.Free] would delete the directory itself.
func (inv Inventory) AllHadAgain() bool { return len(inv.again) == 1 && inv.again[0] == "." }

// claimAll lets each tool claim what it made, at any depth.
func claimAll(dir *entry) {
	switch {
	case dir.Name == "node_modules":
		claimModules(dir)
		return
	case dir.Name == "__pycache__":
		claimBytecode(dir)
	case dir.find(cargoFingerprints).isDir():
		claimProfile(dir)
	case dir.find(cargoInfo).isFile():
		claimTarget(dir)
	default:
		claimEnvironment(dir)
	}
	for _, sub := range dir.children {
		if sub.isDir() {
			claimAll(sub)
		}
	}
}

// findings is the keys of a tree, and its largest subtrees that are had again.
type findings struct{ keys, again []*entry }

// collect gives each directory the strongest claim in it, or none if anything in it must stay.
func (f *findings) collect(e *entry) {
	if !e.isDir() {
		if e.claim == unclaimed && !e.installed && looksLikeKey(e) {
			f.keys = append(f.keys, e)
		}
		if e.claim > trimming {
			f.again = append(f.again, e)
		}
		return
	}
	before, strongest, stays := len(f.again), trimming, false
	for _, sub := range e.children {
		f.collect(sub)
		strongest, stays = max(strongest, sub.claim), stays || sub.claim == unclaimed
	}
	if stays {
		e.claim = unclaimed
		return
	}
	e.claim = strongest
	if strongest > trimming {
		f.again = append(f.again[:before], e)
	}
}

// spent is the name in the spare directory under which a subtree is deleted.
const spent = "build"

// Free deletes what is had again from the directory, which now lies at below in holder, and returns
// the bytes freed. The caller must have made sure that it has not changed since [Take].
//
// Records go first, and then the packages' manifests. Each subtree is moved to holder, which must be janitor's own,
// before it is deleted. So wherever Free fails or is killed, no installer takes what is left for a whole install.
func (inv Inventory) Free(ctx context.Context, holder, below string) (freed int64, _ error) {
	spare, err := dirtree.Open(holder)
	if err != nil {
		return 0, err
	}
	defer spare.Close()
	for _, subtree := range inv.again {
		parent, name := filepath.Split(filepath.Join(below, subtree))
		err := spare.Enter(filepath.Clean(parent), func(d *dirtree.Dir) error { return moveOut(d, name, spare) })
		if err != nil {
			return freed, err
		}
		size, err := spare.Remove(ctx, spent)
		freed += size
		if err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// moveOut gets past read-only directories, of which a plain user can move neither one nor what is in one.
func moveOut(parent *dirtree.Dir, name string, spare *dirtree.Dir) error {
	open := func(name string, n dirtree.Node) {
		attrs := n.Attrs()
		attrs.Perm |= 0o700
		_ = parent.SetAttrs(name, attrs) // If this fails, so will the rename.
	}
	if !parent.Writable() {
		open(".", parent.Node)
		defer func() { _ = parent.SetAttrs(".", parent.Attrs()) }()
	}
	if n, err := parent.Lstat(name); err == nil && n.IsDir() && !n.Writable() {
		open(name, n)
	}
	return parent.Rename(name, spare, spent)
}
