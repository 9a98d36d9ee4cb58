package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// choice is some items of one store's part of a sweep.
type choice struct {
	part  *part
	sweep int
	slots map[int]bool
}

// UndoTargets restores only the named items: from the given sweep, or with 0
// each from the latest that has it. The rest stays in the trash. If one of
// them is in none, nothing is restored.
func UndoTargets(ctx context.Context, env *kind.Env, sweep int, typed []string) ([]Undone, error) {
	targets := make([]target, len(typed))
	for i := range typed {
		var err error
		if targets[i], err = parseTarget(typed[i]); err != nil {
			return nil, err
		}
		if targets[i], err = byLastPart(ctx, env, sweep, targets[i]); err != nil {
			return nil, err
		}
	}
	choices, err := choose(ctx, env, sweep, targets)
	if err != nil {
		return nil, err
	}
	var all []Undone
	for _, c := range choices {
		items, undoErr := c.part.undo(ctx, env, c.sweep, func(it *kind.Item) bool { return c.slots[it.Slot] })
		all, err = append(all, Undone{c.sweep, items}), errors.Join(err, undoErr)
	}
	return all, err
}

// choose reads journals from the newest on, until each target is found.
func choose(ctx context.Context, env *kind.Env, sweep int, targets []target) (chosen []choice, _ error) {
	var all []choice
	for _, pt := range knownStores(env) {
		open, err := pt.store.Open()
		if err != nil && !pt.far() {
			return nil, err
		}
		for _, n := range open {
			if sweep == 0 || n == sweep {
				all = append(all, choice{&part{store: pt.store, repo: pt.repo}, n, map[int]bool{}})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b choice) int { return cmp.Compare(b.sweep, a.sweep) })
	foundIn := make([]int, len(targets))
	for _, c := range all {
		if !slices.ContainsFunc(foundIn, func(n int) bool { return n == 0 || n == c.sweep }) {
			break
		}
		if err := c.match(env, targets, foundIn); err != nil {
			return nil, err
		}
		if len(c.slots) > 0 {
			chosen = append(chosen, c)
		}
	}
	if i := slices.Index(foundIn, 0); i >= 0 {
		return nil, errors.Join(append(slices.Clip(env.Broken), notInTrash(ctx, env, sweep, targets[i], len(all) > 0))...)
	}
	return chosen, nil
}

// match adds the items that targets name, unless a later sweep has had them.
func (c choice) match(env *kind.Env, targets []target, foundIn []int) error {
	j, err := c.part.store.Journal(c.sweep)
	if err != nil {
		if fsx.Missing(err) || errors.Is(err, store.ErrNotMine) || c.part.far() {
			return nil
		}
		// Passing over it could restore an older thing than the user means.
		return fmt.Errorf("cannot read sweep %d: %w. Name the sweep to restore from, or drop that one: janitor trash empty %[1]d", c.sweep, err)
	}
	inView := !c.part.far() || c.part.sees(env, j.Header)
	for _, it := range c.part.itemsOf(env, j) {
		// A path means the same in every repository; a ref's name does not.
		if !inView && !filepath.IsAbs(it.Target) || j.Dropped[it.Slot] {
			continue
		}
		for i, t := range targets {
			byPath := inView || t.spells(it.Target)
			if (foundIn[i] == 0 || foundIn[i] == c.sweep) && byPath && t.names(it) {
				foundIn[i], c.slots[it.Slot] = c.sweep, true
			}
		}
	}
	return nil
}

func notInTrash(ctx context.Context, env *kind.Env, sweep int, t target, anySweep bool) error {
	switch {
	case t.isWord():
		return fault.Usage("%q is not the number of a sweep, nor anything in the trash: see janitor trash list", t.typed)
	case sweep == 0:
		return fault.Negative("%s is not in the trash: see janitor trash list", human.Word(t.typed))
	case !anySweep:
		return notRestorable(ctx, env, sweep)
	}
	return fault.Negative("%s is not in the trash of sweep %d: see janitor trash list", human.Word(t.typed), sweep)
}
