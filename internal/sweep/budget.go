package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
)

// weighed is one store's part of a sweep, with the bytes that it has in the trash.
type weighed struct {
	store.Header
	part  *part
	bytes int64
}

// overBudget returns the sweeps, of all known stores, that must give way for the trash to be within
// trash.max_size: the oldest first, each with the bytes that it must give. It names none that holds work.
func overBudget(ctx context.Context, env *kind.Env) (over []weighed) {
	budget := env.Config.Trash.MaxSize.Bytes
	if budget == 0 {
		return nil
	}
	var all []weighed
	excess := -budget
	for _, pt := range knownStores(env) {
		for n, bytes := range pt.weights(ctx, env) {
			all, excess = append(all, weighed{store.Header{Sweep: n}, pt, bytes}), excess+bytes
		}
	}
	slices.SortFunc(all, func(a, b weighed) int { return cmp.Compare(a.Sweep, b.Sweep) })
	for _, w := range all {
		if excess <= 0 {
			break
		}
		if h, err := w.part.store.Header(w.Sweep); err == nil && w.bytes > 0 && !h.Forever {
			over = append(over, weighed{h, w.part, min(w.bytes, excess)})
			excess -= w.bytes
		}
	}
	return over
}

// keepToBudget drops items until the trash is within trash.max_size, but none that is younger than trash.min_age.
func keepToBudget(ctx context.Context, env *kind.Env, patience time.Duration) (failed error) {
	for _, w := range overBudget(ctx, env) {
		if env.Now.Sub(w.Time) < w.part.settings(env).MinAge.Duration {
			continue
		}
		dropped, err := w.part.giveWay(ctx, env, patience, w.Sweep, w.bytes)
		failed = errors.Join(failed, err)
		if len(dropped) > 0 {
			env.Warn(fmt.Sprintf("the trash is over trash.max_size: dropped %s of sweep %d", human.Count(len(dropped), "item"), w.Sweep))
		}
	}
	return failed
}

// giveWay drops items of a sweep, the biggest first, until that has freed some bytes, and returns their slots. What weighs nothing stays.
func (pt *part) giveWay(ctx context.Context, env *kind.Env, patience time.Duration, sweep int, bytes int64) ([]int, error) {
	dropped, _, err := pt.drop(ctx, env, patience, sweep, store.OverBudget, func(j store.Journal) (slots []int) {
		weights, _ := pt.weigh(ctx, env, j)
		for _, slot := range slices.SortedFunc(maps.Keys(weights), func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), a-b) }) {
			if bytes > 0 && weights[slot] > 0 {
				slots, bytes = append(slots, slot), bytes-weights[slot]
			}
		}
		return slots
	})
	return dropped, err
}

// expiry says until when all of a sweep can be undone, unless later sweeps fill the budget.
type expiry struct {
	env  *kind.Env
	over []weighed
}

func expiryIn(ctx context.Context, env *kind.Env) expiry { return expiry{env, overBudget(ctx, env)} }

func (e expiry) of(pt *part, h store.Header) time.Time {
	settings := pt.settings(e.env)
	if slices.ContainsFunc(e.over, func(w weighed) bool { return w.Sweep == h.Sweep && w.part.store == pt.store }) {
		return h.Time.Add(min(settings.MinAge.Duration, settings.TTL.Duration))
	}
	return h.Time.Add(settings.TTL.Duration)
}

// TrashSize counts the sweeps that have bytes in the trash of any known store, and those bytes.
func TrashSize(ctx context.Context, env *kind.Env) (_ int, total int64) {
	sweeps := map[int]bool{}
	for _, pt := range knownStores(env) {
		for n, bytes := range pt.weights(ctx, env) {
			total += bytes
			if bytes > 0 {
				sweeps[n] = true
			}
		}
	}
	return len(sweeps), total
}

// weights returns the bytes of each sweep in the store. Each is weighed only once.
func (pt *part) weights(ctx context.Context, env *kind.Env) map[int]int64 {
	open, _ := pt.store.Open() // Recording a sweep says what is wrong with the journal.
	if len(open) == 0 {
		return nil
	}
	known, now := pt.store.Weights(), make(map[int]int64, len(open))
	for _, n := range open {
		if bytes, ok := known[n]; ok {
			now[n] = bytes
		} else if j, err := pt.store.Journal(n); err == nil {
			_, bytes = pt.weigh(ctx, env, j)
			if j.Finished() || env.Now.Sub(j.Time) > Patience {
				now[n] = bytes
			}
		}
	}
	if ctx.Err() == nil && !env.Reach.Machine && !maps.Equal(known, now) {
		pt.store.SaveWeights(now)
	}
	return now
}
