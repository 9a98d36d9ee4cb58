package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// entryOf is what the journal keeps of an item.
func entryOf(it *kind.Item) (e store.Entry, err error) {
	e = store.Entry{
		Slot: it.Slot, Kind: it.Kind.Name, Rule: it.Rule, Via: it.Remover.Name, Target: store.Text(it.Target), Run: it.Owner.Run,
		OID: it.OID, Size: it.Cost.Disk, Reason: it.Reason, Unleased: it.Unleased, Final: it.Final(), Partly: it.Loses != "",
	}
	if it.Data != nil {
		e.Data, err = json.Marshal(it.Data)
	}
	return e, err
}

// itemsOf reads back the entries that are not restored yet. One that has been dropped,
// or that this binary cannot restore, has its outcome already.
func (pt *part) itemsOf(env *kind.Env, j store.Journal) (items []*kind.Item) {
	for _, e := range j.Entries {
		if j.Restored[e.Slot] {
			continue
		}
		it := &kind.Item{
			Kind: cmp.Or(env.Kinds.Named(e.Kind), &kind.Kind{Name: e.Kind}), Rule: e.Rule, Target: pt.relocated(j.Header, string(e.Target)), Home: pt.repo,
			OID: e.OID, Slot: e.Slot, Unleased: e.Unleased, Certain: j.Removed(e.Slot),
		}
		it.Owner.Run, it.Cost.Disk, it.Reason = e.Run, e.Size, e.Reason
		if err := readRemover(it, e); err != nil {
			it.Fail(err)
		} else if j.Dropped[e.Slot] {
			it.Spare("it has left the trash early, to make room")
		}
		items = append(items, it)
	}
	return items
}

func readRemover(it *kind.Item, e store.Entry) (err error) {
	i := slices.IndexFunc(it.Kind.Removers, func(r *kind.Remover) bool { return r.Name == e.Via })
	if i < 0 {
		return fmt.Errorf("the entry was %w", fsx.ErrNewer)
	}
	it.Remover = it.Kind.Removers[i]
	it.Data, err = it.Remover.ReadData(e.Data)
	return err
}

// relocated is where a path of a repository belongs, if that has been renamed since the sweep.
func (pt *part) relocated(h store.Header, path string) string {
	if pt.repo == nil || len(h.Repos) != 1 {
		return path
	}
	was, now := string(h.Repos[0]), pt.repo.Git.CommonDir
	if was == now {
		return path
	}
	for _, dirs := range [...][2]string{{was, now}, {git.MainDir(was), git.MainDir(now)}} {
		if fsx.Within(path, dirs[0]) {
			return dirs[1] + path[len(dirs[0]):]
		}
	}
	return path
}
