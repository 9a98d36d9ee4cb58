// Package cursors is the kind of wait cursors and the temp files of their writers.
// It imports only kind, remove, cursorfile, proc and what those import.
package cursors

import (
	"context"
	"path/filepath"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/wait/cursorfile"
	"github.com/janitor/janitor/report"
)

// Kind is wait cursors.
var Kind = &kind.Kind{
	Name:        "cursors",
	Doc:         "files that keep an agent's place on a message bus",
	About:       report.About{Impact: "A stale or shared cursor makes an agent miss messages or see them twice."},
	Settings:    []config.Part{Section},
	Watch:       watch,
	ScanMachine: scan,
	Recheck:     recheck,
	Removers:    []*kind.Remover{remove.File},
}

// scan gives each file one item, whatever is wrong with it, and items share
// their texts: there may be a hundred thousand.
func scan(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
	s, listings := newSurvey(env)
	total := 0
	for _, l := range listings {
		total += len(l.names)
	}
	if total == 0 {
		return nil, s.err
	}
	items := make([]kind.Item, 0, total)
	for _, l := range listings {
		items = env.AppendFiles(items, l.dir, l.names)
	}
	for i := range items {
		if name, ok := nameOf(&items[i]); ok {
			s.note(name, items[i].File, items[i].Verdict == report.Unknown)
		}
	}
	var inUse []*kind.Item
	for i := range items {
		if it := &items[i]; s.judge(it) {
			inUse = append(inUse, it)
		} else if it.Rule == ruleNearMiss {
			remove.ForceFile(ctx, env, it)
		}
	}
	s.examine(inUse)
	inuse.NoteAll(ctx, env, items)
	return items, s.err
}

// recheck looks again at the pipelines of the dead items, without the memory of a second scan.
func recheck(ctx context.Context, env *kind.Env, items []*kind.Item) {
	s, listings := newSurvey(env)
	doomed := map[string]bool{}
	for _, it := range items {
		name, _ := nameOf(it)
		doomed[name.Pipeline] = true
	}
	for _, l := range listings {
		files, errs := make([]fsx.Info, len(l.names)), make([]error, len(l.names))
		parallel.Batches(len(l.names), func(i int) {
			if name, ok := cursorfile.ParseName(l.names[i]); ok && doomed[name.Pipeline] {
				files[i], errs[i] = fsx.Lstat(filepath.Join(l.dir, l.names[i]))
			}
		})
		for i, file := range l.names {
			if name, ok := cursorfile.ParseName(file); ok && !fsx.Missing(errs[i]) {
				s.note(name, files[i], errs[i] != nil)
			}
		}
	}
	for _, it := range items {
		if it.Rule != ruleNearMiss {
			s.judge(it)
		}
	}
	inuse.Note(ctx, env, items...)
}

func nameOf(it *kind.Item) (cursorfile.Name, bool) {
	return cursorfile.ParseName(filepath.Base(it.Target))
}
