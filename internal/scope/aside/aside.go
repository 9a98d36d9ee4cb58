// Package aside takes uncommitted work out of a work tree and brings it back.
// A file goes to the trash as it is, and what was staged is kept as an object.
// It imports only kind, remove, tree and what those import.
package aside

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Kind is the name of the kind that the items belong to.
const Kind = "scope"

// About is how reports speak of the kind.
var About = report.About{Impact: "The change reaches beyond the files that were planned for it.", Area: "robustness", InRepo: true}

const removerName = "work"

// Remover puts paths back as HEAD has them. The items of a sweep share one work tree.
var Remover = &kind.Remover{
	Name: removerName, Stage: kind.StageFiles, Remove: setAside, Restore: restore,
	NewData: func() kind.Payload { return new(Data) },
}

// Data is the payload of [Remover].
type Data struct {
	// WorkTree is the top of the work tree, and Path the path from there.
	WorkTree store.Text `json:"worktree"`
	Path     store.Text `json:"path"`
	Head     tree.Entry `json:"head"`
	Index    tree.Entry `json:"index"`
	// File says what the work tree had: one of the values below.
	File string `json:"file"`
}

// Check implements [kind.Payload].
func (d *Data) Check() error {
	if !filepath.IsAbs(string(d.WorkTree)) || !filepath.IsLocal(string(d.Path)) {
		return fmt.Errorf("%q is not a path in the work tree %q", d.Path, d.WorkTree)
	}
	return nil
}

const (
	present   = "present"
	absent    = "absent"
	submodule = "submodule"
)

// work is an item with its data read.
type work struct {
	*kind.Item
	top, path, file string
	head, index     tree.Entry
}

func workOf(items []*kind.Item) []work {
	all := make([]work, len(items))
	for i, it := range items {
		d := it.Data.(*Data)
		all[i] = work{it, string(d.WorkTree), string(d.Path), d.File, d.Head, d.Index}
	}
	return all
}

// Item describes a change in the work tree at top.
func Item(top string, c tree.Change) (*kind.Item, error) {
	it := &kind.Item{Remover: Remover}
	it.Kind, it.Target, it.Reason = Kind, filepath.Join(top, c.Path), "out of scope"
	info, found, err := look(top, c.Path)
	file := absent
	switch {
	case found && !info.IsDir():
		file, it.File, it.Size = present, info, info.Size
	case c.Head.Submodule() || c.Index.Submodule():
		file = submodule
	}
	it.Data = &Data{store.Text(top), store.Text(c.Path), c.Head, c.Index, file}
	return it, err
}

// look sees a path as git does: nothing lies behind a symlink or a file.
func look(top, name string) (_ fsx.Info, found bool, _ error) {
	if obstacle(top, name) != "" {
		return fsx.Info{}, false, nil
	}
	info, err := fsx.Lstat(filepath.Join(top, name))
	if fsx.Missing(err) {
		return info, false, nil
	}
	return info, err == nil, err
}

// obstacle returns the parent of name that exists and is no directory, if there is one.
func obstacle(top, name string) string {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if info, err := fsx.Lstat(filepath.Join(top, dir)); err == nil && !info.IsDir() {
			return dir
		}
	}
	return ""
}

// prune removes the directories that taking a file away has left empty, as git does.
func prune(w work) {
	here, _ := fsx.Stat(".")
	for dir := path.Dir(w.path); dir != "." && dir != "/"; dir = path.Dir(dir) {
		full := filepath.Join(w.top, dir)
		if info, err := fsx.Lstat(full); err != nil || info.SameFile(here) || syscall.Rmdir(full) != nil {
			return
		}
	}
}

// open finds the work tree, which may have been removed since.
func open(job *kind.Job, top string) (tree.Repo, error) {
	repo, err := git.Locate(top)
	if err != nil || job.Repo == nil || repo.WorkTree != top || repo.CommonDir != job.Repo.Git.CommonDir {
		return tree.Repo{}, fmt.Errorf("the worktree %s is gone: add it again with git worktree add, or copy the files from %s", top, job.TrashDir)
	}
	return tree.Repo{Repo: repo}, nil
}

// finish gives every item that is still under way its outcome.
func finish(all []work, state kind.State, err error) {
	for _, w := range all {
		if w.going() {
			w.Finish(state, err)
		}
	}
}

func (w work) going() bool {
	return w.Pending() || w.Is(kind.Removed) || w.Is(kind.AlreadyGone) || w.Is(kind.Restored)
}

func setAside(ctx context.Context, job *kind.Job, items []*kind.Item) {
	all := workOf(items)
	finish(all, kind.Removed, takeOut(ctx, job, all))
}

// takeOut saves each thing before it replaces it: staged objects get a ref
// before the index changes, and a file is in the trash before git writes
// HEAD's in its place, which git is not allowed to do by force.
func takeOut(ctx context.Context, job *kind.Job, all []work) error {
	repo, err := open(job, all[0].top)
	if err != nil {
		return err
	}
	if err := keepStaged(ctx, job, all); err != nil {
		return err
	}
	var files []*kind.Item
	for _, w := range all {
		if w.file == present {
			files = append(files, w.Item)
		}
	}
	remove.Files(ctx, job, files)
	entries := map[string]tree.Entry{}
	var checkout strings.Builder
	for _, w := range all {
		if !w.going() {
			continue
		}
		if entries[w.path] = w.head; w.head == "" {
			prune(w)
		} else if !w.head.Submodule() {
			_ = syscall.Rmdir(w.Target) // An empty directory may have the file's name.
			checkout.WriteString(w.path + "\x00")
		}
	}
	if err := repo.SetIndex(ctx, entries); err != nil || checkout.Len() == 0 {
		return err
	}
	_, err = repo.Run(ctx, checkout.String(), "checkout-index", "--index", "-z", "--stdin")
	return err
}

func keepStaged(ctx context.Context, job *kind.Job, all []work) error {
	var oids []string
	for _, w := range all {
		if w.index != "" && w.index != w.head && !w.index.Submodule() {
			oids = append(oids, w.index.OID())
		}
	}
	updates, err := job.KeepAlive(ctx, removerName, slices.Compact(slices.Sorted(slices.Values(oids))))
	if err != nil || len(updates) == 0 {
		return err
	}
	for _, failure := range job.Repo.Git.Commit(ctx, git.Transaction{Updates: updates, Lock: job.Lock}) {
		err = errors.Join(err, failure)
	}
	return err
}

// scratchIndex returns the repository with an empty index of its own, and a function that removes that.
func scratchIndex(repo tree.Repo, job *kind.Job) (tree.Repo, func()) {
	file := job.Repo.Store().Path("scope-index")
	clean := func() { _, _ = os.Remove(file), os.Remove(file+".lock") }
	clean() // The sweep lock is held, so any is a killed undo's.
	repo.Env = []string{"GIT_INDEX_FILE=" + file}
	return repo, clean
}
