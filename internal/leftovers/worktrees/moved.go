package worktrees

import (
	"context"
	"path/filepath"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// keptAs says under which path a worktree was kept. It lies in the entry, which git worktree move leaves where it is.
type keptAs struct {
	Version int        `json:"version"`
	Path    store.Text `json:"path"`
}

const (
	keptVersion = 1
	keptFile    = "/janitor-kept.json"
)

func noteKept(_ context.Context, it *kind.Item, kept bool) error {
	if it.Remover != treeRemover {
		return nil
	}
	file := judgedOf(it).gitDir + keptFile
	if !kept {
		return fsx.Unlink(file)
	}
	return fsx.SaveJSON(file, keptAs{keptVersion, store.Text(it.Target)})
}

// formerPaths returns where a worktree is and was. With no note, all that is left
// of a move is the entry's name, which is that of the worktree's first directory.
func (s *scanner) formerPaths(l git.Linked) (known, guessed []string) {
	known = []string{l.Path}
	var note keptAs
	if fsx.LoadJSON(l.GitDir+keptFile, keptVersion, &note) == nil {
		known = append(known, string(note.Path))
	}
	if beside := filepath.Join(filepath.Dir(l.Path), l.Name()); !fsx.Exists(beside) {
		known = append(known, beside)
	}
	for _, pl := range s.places.atMain {
		if path := filepath.Join(pl.root, l.Name()); !fsx.Exists(path) {
			guessed = append(guessed, path)
		}
	}
	return known, guessed
}
