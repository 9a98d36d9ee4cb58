package sweep

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// entryOf is what the journal keeps of an item.
func entryOf(env *kind.Env, it *kind.Item) (e store.Entry, err error) {
	e = store.Entry{
		Slot: it.Slot, Kind: it.Kind, Rule: it.Rule, Via: it.Remover.Name, Target: store.Text(it.Target), Run: it.Run,
		OID: it.OID, Size: it.Size, Reason: it.Reason, Unleased: it.Unleased,
	}
	if env.Kinds.Named(it.Kind).About.Memory {
		e.Size = 0 // It says nothing of the trash.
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
		it := &kind.Item{OID: e.OID, Slot: e.Slot, Unleased: e.Unleased, Certain: j.Removed(e.Slot)}
		it.Kind, it.Rule, it.Target, it.Run, it.Size, it.Reason = e.Kind, e.Rule, string(e.Target), e.Run, e.Size, e.Reason
		if pt.repo != nil {
			it.Repo = pt.repo.Git.CommonDir
		}
		if err := readRemover(env, it, e); err != nil {
			it.Fail(err)
		}
		items = append(items, it)
	}
	return items
}

func readRemover(env *kind.Env, it *kind.Item, e store.Entry) (err error) {
	if k := env.Kinds.Named(e.Kind); k != nil {
		if i := slices.IndexFunc(k.Removers, func(r *kind.Remover) bool { return r.Name == e.Via }); i >= 0 {
			it.Remover = k.Removers[i]
			it.Data, err = it.Remover.ReadData(e.Data)
			return err
		}
	}
	return fmt.Errorf("the entry was %w", fsx.ErrNewer)
}
