// Package aside takes uncommitted work out of a work tree and brings it back.
// A file goes to the trash as it is, and what was staged is kept as an object.
// It imports only kind, remove, tree and what those import.
package aside

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/report"
)

// Kind is the name of the kind that the items belong to.
const Kind = "scope"

// About is how reports speak of the kind.
var About = report.About{Impact: "The change reaches beyond the files that were planned for it.", Area: "robustness", InRepo: true}

const removerName = "work"

// Remover puts paths back as HEAD has them. The items of a sweep are those of one [Plan].
var Remover = &kind.Remover{
	Name: removerName, Stage: kind.StageFiles, Remove: setAside, Restore: restore,
	NewData: func() kind.Payload { return new(Data) },
}

// Data is the payload of [Remover].
type Data struct {
	// WorkTree is the top of the work tree, and Path the path from there.
	WorkTree store.Text `json:"worktree"`
	Path     store.Text `json:"path"`
	// Main says that it is the main work tree, which moves with the repository.
	Main  bool       `json:"main,omitempty"`
	Head  tree.Entry `json:"head"`
	Index tree.Entry `json:"index"`
	Marks tree.Marks `json:"marks,omitzero"`
	// File says what the work tree had: one of the values below.
	File string `json:"file"`
	// Sum is the fingerprint of that file, and empty if it could not be read.
	Sum string `json:"sum,omitempty"`
	// Placed is the fingerprint of HEAD's version, which takes its place, or [nothing].
	// The first release wrote neither.
	Placed string `json:"placed,omitempty"`
	// Dirs has the modes of the directories that Path started with, from the top down. The last may be Path itself.
	Dirs []fs.FileMode `json:"dirs,omitempty"`

	plan *Plan
}

const (
	present   = "present"
	absent    = "absent"
	submodule = "submodule"
)

// Check implements [kind.Payload].
func (d *Data) Check() error {
	if !filepath.IsAbs(string(d.WorkTree)) || !filepath.IsLocal(string(d.Path)) {
		return fmt.Errorf("%q is not a path in the work tree %q", d.Path, d.WorkTree)
	}
	if !slices.Contains([]string{present, absent, submodule}, d.File) {
		return fmt.Errorf("%q is not a state of a file", d.File)
	}
	return nil
}

// work is an item with its data read.
type work struct {
	*kind.Item
	data      *Data
	top, path string
}

func workOf(items []*kind.Item) []work {
	all := make([]work, len(items))
	for i, it := range items {
		d := it.Data.(*Data)
		all[i] = work{it, d, string(d.WorkTree), string(d.Path)}
	}
	return all
}

// checksOut reports whether HEAD has a file for the path, and the work tree would.
func (w work) checksOut() bool {
	d := w.data
	return d.Head != "" && !d.Head.Submodule() && (!d.Marks.Skipped || d.File == present)
}

// staged reports whether the index had an entry of its own for the path.
func (w work) staged() bool { return w.data.Index != w.data.Head || w.data.Marks.Intended }

// stagedObject is the object that only the index had, if there was one.
func (w work) stagedObject() string {
	if d := w.data; w.staged() && !d.Marks.Intended && !d.Index.Submodule() {
		return d.Index.OID()
	}
	return ""
}

// finish gives each item that has none its outcome.
func finish(all []work, state kind.State, err error) {
	for _, w := range all {
		if w.Pending() {
			w.Finish(state, err)
		}
	}
}
