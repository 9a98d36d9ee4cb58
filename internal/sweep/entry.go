package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// entryOf is what the journal keeps of an item.
func entryOf(it *kind.Item) (e store.Entry, err error) {
	e = store.Entry{
		Slot: it.Slot, Kind: it.Kind.Name, Rule: it.Rule, Via: it.Remover.Name, Target: store.Text(it.Target), Run: it.Owner.Run,
		OID: it.OID, Size: it.Cost.Disk, Reason: it.Reason, Unleased: it.Unleased, Final: it.Final(),
	}
	if it.Data != nil {
		e.Data, err = json.Marshal(it.Data)
	}
	return e, err
}

// itemsOf reads back the entries that are not restored yet. One that this
// binary cannot restore has already failed.
func (pt *part) itemsOf(env *kind.Env, j store.Journal) (items []*kind.Item) {
	for _, e := range j.Entries {
		if j.Restored[e.Slot] {
			continue
		}
		it := &kind.Item{
			Kind: cmp.Or(env.Kinds.Named(e.Kind), &kind.Kind{Name: e.Kind}), Rule: e.Rule, Target: string(e.Target), Home: pt.repo,
			OID: e.OID, Slot: e.Slot, Unleased: e.Unleased, Certain: j.Removed(e.Slot),
		}
		it.Owner.Run, it.Cost.Disk, it.Reason = e.Run, e.Size, e.Reason
		if err := readRemover(it, e); err != nil {
			it.Fail(err)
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
