package aside

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Plan is work that is about to be set aside. HEAD's files and the new index
// are written in full beforehand, so all that is left to do is to rename them.
type Plan struct {
	Items []*kind.Item

	// err is why a sweep that began did not set all of them aside.
	err   error
	index *tree.Edit
	// files is the directory that has HEAD's versions.
	files string
}

// Prepare is for one change or more. It writes to nothing but the directory scratch, which is as for [tree.Repo.Draft].
func Prepare(ctx context.Context, repo tree.Repo, scratch string, changes []tree.Change) (_ *Plan, err error) {
	p := new(Plan)
	for _, c := range changes {
		it := &kind.Item{Remover: Remover}
		it.Kind, it.Target, it.Reason = &kind.Kind{Name: Kind}, filepath.Join(repo.WorkTree, c.Path), "out of scope"
		it.Data = &Data{
			WorkTree: store.Text(repo.WorkTree), Path: store.Text(c.Path), Main: repo.WorkTree == git.MainDir(repo.CommonDir),
			Head: c.Head, Index: c.Index, Marks: c.Marks, plan: p,
		}
		p.Items = append(p.Items, it)
	}
	all := workOf(p.Items)
	if err := each(all, work.describe); err != nil {
		return nil, err
	}
	if p.files, err = checkOut(ctx, repo, scratch+"/head", all); err != nil {
		return nil, err
	}
	p.index, err = repo.Edit(ctx, scratch+"/next", headEntries(all))
	return p, err
}

// Failure says, after the sweep, why not all of the work was set aside.
func (p *Plan) Failure() error {
	if p.err == nil && p.Items[0].Is(kind.Failed) {
		return errors.New(p.Items[0].Outcome().Reason)
	}
	return p.err
}

// each does a step that reads files, for all of the work at once.
func each(all []work, step func(work) error) error {
	errs := make([]error, len(all))
	parallel.Writes(len(all), func(i int) { errs[i] = step(all[i]) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// describe notes what the work tree has.
func (w work) describe() error {
	d := w.data
	info, sum, err := w.look()
	switch d.Dirs = w.dirModes(); {
	case sum != nothing:
		d.File, d.Sum, w.File, w.Cost.Disk = present, sum, info, info.Size
	case d.Head.Submodule() || d.Index.Submodule():
		d.File = submodule
	default:
		d.File = absent
	}
	return err
}

// headEntries is what the index is to have. Marks stay, but for the intent to add.
func headEntries(all []work) tree.Index {
	entries := tree.Index{}
	for _, w := range all {
		entry := tree.Marked{Entry: w.data.Head}
		if entry.Entry != "" {
			entry.Skipped, entry.Assumed = w.data.Marks.Skipped, w.data.Marks.Assumed
		}
		entries[w.path] = entry
	}
	return entries
}

// checkOut writes HEAD's versions below scratch, notes each as Placed, and returns their directory.
func checkOut(ctx context.Context, repo tree.Repo, scratch string, all []work) (files string, err error) {
	entries := map[string]tree.Entry{}
	for _, w := range all {
		if w.checksOut() {
			entries[w.path] = w.data.Head
		}
	}
	if files, err = repo.CheckOut(ctx, scratch, entries); err != nil {
		return "", err
	}
	return files, each(all, func(w work) (err error) {
		if w.data.Placed = nothing; w.checksOut() {
			_, w.data.Placed, err = inspect(files + w.path)
		}
		return err
	})
}

func setAside(ctx context.Context, job *kind.Job, items []*kind.Item) {
	all := workOf(items)
	p := all[0].data.plan
	p.err = p.carryOut(ctx, job, all)
	finish(all, kind.Removed, p.err)
}

// carryOut saves each thing before it replaces it: staged objects get a ref
// before the index changes, and HEAD's file goes only where there is none.
// An item that has changed the work tree is Removed, whatever follows, so that undo can find it.
func (p *Plan) carryOut(ctx context.Context, job *kind.Job, all []work) error {
	if err := keepStaged(ctx, job, all); err != nil {
		return err
	}
	if err := toTrash(ctx, job, all); err != nil {
		return err
	}
	needed := tree.Paths{}
	for _, w := range all {
		for dir := path.Dir(w.path); w.checksOut() && dir != "."; dir = path.Dir(dir) {
			needed[dir] = true
		}
	}
	for _, w := range all {
		if w.data.File == present && !w.checksOut() {
			w.prune(func(dir string) bool { return needed[dir] })
		}
	}
	for _, w := range all {
		if err := p.place(w); err != nil {
			return fmt.Errorf("cannot put %s back as HEAD has it: %w", w.path, err)
		}
	}
	return p.index.Apply(ctx)
}

func keepStaged(ctx context.Context, job *kind.Job, all []work) error {
	oids := map[string]bool{}
	for _, w := range all {
		oids[w.stagedObject()] = true
	}
	delete(oids, "")
	updates, err := job.KeepAlive(ctx, removerName, slices.Collect(maps.Keys(oids)))
	if err != nil || len(updates) == 0 {
		return err
	}
	for _, failure := range job.Repo.Git.Commit(ctx, git.Transaction{Updates: updates, Lock: job.Lock}) {
		err = errors.Join(err, failure)
	}
	return err
}

// toTrash moves each file that is still as it was described.
func toTrash(ctx context.Context, job *kind.Job, all []work) error {
	var files []*kind.Item
	for _, w := range all {
		if w.data.File == present {
			files = append(files, w.Item)
		}
	}
	remove.Files(ctx, job, files)
	for _, it := range files {
		if it.Is(kind.AlreadyGone) {
			return fmt.Errorf("cannot set %s aside: %s", it.Target, remove.Changed)
		} else if !it.Is(kind.Removed) {
			return fmt.Errorf("cannot set %s aside: %s", it.Target, it.Outcome().Reason)
		}
	}
	return nil
}

func (p *Plan) place(w work) error {
	if !w.checksOut() {
		return nil
	}
	err := w.makeWay()
	if err == nil {
		err = fsx.Move(p.files+w.path, w.Target)
	}
	if err != nil {
		w.pruneNew()
		return errors.Join(err, w.makeDirs())
	}
	w.Finish(kind.Removed, nil)
	return nil
}
