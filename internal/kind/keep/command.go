package keep

import (
	"iter"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// stores is those whose holds may cover the item. A tree of no repository may hold any repository's worktree.
func (s *subject) stores() []store.Store {
	stores := []store.Store{s.env.User}
	if s.Home != nil {
		return append(stores, s.Home.Store())
	}
	if s.isTree() {
		others, _ := s.env.Others() // A checkout holds the tree that it lies in, whether or not it is kept.
		for _, repo := range slices.Concat(s.env.Repos, others) {
			stores = append(stores, repo.Store())
		}
	}
	return stores
}

// byCommand yields the stored holds that cover the item.
func (s *subject) byCommand(st store.Store, holds store.Holds) iter.Seq2[string, store.Hold] {
	return func(yield func(string, store.Hold) bool) {
		if len(holds) == 0 {
			return
		}
		names := slices.Concat(s.names(), s.guessed, s.around(), s.heldInside(holds), []string{s.session()})
		for _, name := range append(names, s.otherSpellings(st, holds, names)...) {
			// A ref's name means something only in its repository.
			ofOtherRepo := st == s.env.User && s.Home != nil && name != s.Owner.Run && name != s.session() && !filepath.IsAbs(name)
			if h, held := holds[name]; held && !ofOtherRepo && !yield(name, h) {
				return
			}
		}
	}
}

// otherSpellings returns the held paths that lead to the same file as one of the names.
func (s *subject) otherSpellings(st store.Store, holds store.Holds, names []string) (others []string) {
	type key struct{ store.Store }
	folded, _ := kind.Once(s.env, key{st}, func() (map[string][]string, error) {
		index := map[string][]string{}
		for name := range holds {
			index[fsx.Fold(name)] = append(index[fsx.Fold(name)], name)
		}
		return index, nil
	})
	for _, name := range names {
		for _, held := range folded[fsx.Fold(name)] {
			if held != name && filepath.IsAbs(held) && fsx.Same(held, name) {
				others = append(others, held)
			}
		}
	}
	return others
}

// heldInside returns the held paths that are in the tree, also if that has moved since.
func (s *subject) heldInside(holds store.Holds) (names []string) {
	if !s.isTree() {
		return nil
	}
	tops := s.names()
	for name := range holds {
		for _, top := range tops {
			if below, inside := fsx.Below(name, top); inside && below != "" && fsx.Exists(s.Path+below) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func (s *subject) describe(name string, h store.Hold) *kind.Hold {
	hold := &kind.Hold{Name: name, Why: "kept", Fix: kind.Advice("", "janitor", "keep", "--release", name), Until: h.Until}
	hold.Inside, hold.Restored = s.contains(name), h.Restored
	if h.Restored {
		hold.Why = "restored by undo, and kept"
	}
	if !h.Until.IsZero() {
		hold.Why += " for another " + human.Duration(h.Until.Sub(s.env.Now))
	}
	if name != s.Owner.Run && name != s.Target && name != s.Path {
		hold.Why = s.about(name, hold.Why+" by the hold on")
	}
	return hold
}
