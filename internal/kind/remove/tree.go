package remove

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// Tree moves the directory at an item's Target to the trash, whole, if nothing
// in it has changed and nobody uses it. Its items come from [TreeItem].
var Tree = &kind.Remover{
	Name: "tree", Stage: kind.StageTrees, NewData: func() kind.Payload { return new(treeData) }, Remove: trees, Restore: restoreTrees,
	Elsewhere: func(job *kind.Job, it *kind.Item) []string { return []string{stagingOf(job, it).Far} },
}

type treeData struct {
	ID string `json:"id"`
}

// Check implements [kind.Payload].
func (d *treeData) Check() error { return CheckID(d.ID) }

func stagingOf(job *kind.Job, it *kind.Item) Staging {
	return NewStaging(it.Target, job.TrashPath(it), it.Data.(*treeData).ID)
}

// TreeItem measures the directory at path, and makes an item of it for [Tree]
// with its Target, Path, Cost and Age. It has a verdict only if the tree cannot go,
// whatever its age. visit, which may be nil, is told of each directory; see [inuse.Tally].
func TreeItem(ctx context.Context, env *kind.Env, path string, visit func(dirtree.Inode)) (kind.Item, dirtree.Survey) {
	survey, err := dirtree.Measure(ctx, path, dirtree.Options{Dir: visit, Progress: Sizing(env, path)})
	it := kind.Item{Remover: Tree, Data: &treeData{rand.Text()}, Stamp: FingerprintOf(survey), Unleased: true}
	it.Target, it.Path, it.Cost.Disk = path, fsx.ResolveParents(path), survey.Size
	mounted, mountErr := dirtree.IsMountPoint(path)
	if mounted {
		survey.Mount = path
	}
	switch err = cmp.Or(err, mountErr); {
	case survey.Alien != "":
		it.Judged(report.Foreign, survey.Alien+" is another user's")
	case err != nil:
		it.Judged(report.Unknown, err.Error())
		return it, survey
	case survey.Mount != "":
		it.Judged(report.Held, "something is mounted at "+survey.Mount)
		it.Fix = kind.Advice("", "umount", survey.Mount)
	}
	it.SetAge(survey.Newest, env.Now)
	return it, survey
}

// Sizing shows the progress of a walk.
func Sizing(env *kind.Env, path string) func(int64) {
	return func(size int64) { env.Progress("Sizing " + filepath.Base(path) + ": " + human.Size(size)) }
}

// FingerprintOf is the Stamp of an item that is a tree.
func FingerprintOf(s dirtree.Survey) string { return strconv.FormatUint(s.Fingerprint, 16) }

// ErrChanged is why something is spared at the last moment.
var ErrChanged = errors.New(Changed)

// Conclude gives an item the outcome of its removal.
func Conclude(it *kind.Item, err error) {
	if errors.Is(err, ErrChanged) {
		it.Spare(Changed)
	} else {
		it.Finish(kind.Removed, err)
	}
}

// LastLook returns [ErrChanged] unless the tree at dir, which was judged at
// formerly, still has the fingerprint that it had and is used by nobody.
func LastLook(ctx context.Context, look *inuse.Look, dir, formerly, judged string) error {
	survey, users, err := look.Survey(ctx, dir, nil, formerly)
	switch {
	case err != nil:
		return err
	case len(users) > 0:
		return ErrChanged
	case FingerprintOf(survey) != judged:
		return ErrChanged
	case survey.Mount != "" || survey.Alien != "":
		return ErrChanged
	}
	return nil
}

// trees first renames each tree, so that nothing can reach it by its path any
// more. Only then is it looked at for the last time, and put back if need be.
func trees(ctx context.Context, job *kind.Job, items []*kind.Item) {
	for _, it := range items {
		if !fsx.Exists(it.Target) {
			it.Gone()
		} else if job.TrashDir != "" {
			if err := cmp.Or(context.Cause(ctx), stagingOf(job, it).SetAside()); fsx.Full(err) {
				it.Fail(kind.TrashError(err))
			} else if err != nil {
				it.Fail(err)
			}
		}
	}
	look, err := inuse.Afresh(ctx)
	parallel.Each(len(items), func(i int) {
		items[i].Stamp = afterEndings(job, items[i].Path, items[i].Stamp)
		switch it := items[i]; {
		case !it.Pending():
		case job.TrashDir == "" && err != nil:
			it.Fail(err)
		case job.TrashDir == "":
			Conclude(it, deleteTree(ctx, it, look))
		case err != nil:
			it.Fail(stagingOf(job, it).PutBack(ctx, err))
		default:
			Conclude(it, keepTree(ctx, job, it, look))
		}
	})
}

// deleteTree works in place: what a kill leaves then still has its name, for the next sweep.
func deleteTree(ctx context.Context, it *kind.Item, look *inuse.Look) (err error) {
	if err = LastLook(ctx, look, it.Target, it.Target, it.Stamp); err == nil {
		it.Outcome().Freed, err = dirtree.Remove(ctx, it.Target)
	}
	return err
}

func keepTree(ctx context.Context, job *kind.Job, it *kind.Item, look *inuse.Look) error {
	b := stagingOf(job, it)
	job.Env.Progress("Removing " + it.Target)
	err := LastLook(ctx, look, b.Tree(), it.Target, it.Stamp)
	if err == nil {
		if err = b.Settle(ctx); err != nil {
			err = kind.TrashError(err)
		}
	}
	if err != nil {
		err = b.PutBack(ctx, err)
		_ = os.Remove(b.Near) // Only if it is empty.
		return err
	}
	it.Outcome().Trashed = it.Cost.Disk
	return nil
}

func restoreTrees(ctx context.Context, job *kind.Job, items []*kind.Item) {
	parallel.Each(len(items), func(i int) {
		it := items[i]
		switch b := stagingOf(job, it); {
		case b.Tree() != "":
			it.Finish(kind.Restored, b.Return(ctx))
		case it.Certain && !fsx.Exists(it.Target):
			it.Fail(fmt.Errorf("the trash has lost it: it is neither in %s nor in %s. To give it up: janitor trash empty %d", b.Near, b.Far, job.Sweep))
		default:
			it.Spare("it is not in the trash: it was never moved there, or is back already")
		}
	})
}
