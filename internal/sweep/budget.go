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
	part  *part
	sweep int
	bytes int64
}

// keepToBudget drops the oldest sweeps of all known stores until the trash is
// within trash.max_size. It drops none that is young or holds work, nor one that would free nothing.
func keepToBudget(ctx context.Context, env *kind.Env, patience time.Duration) (err error) {
	budget := env.Config.Trash.MaxSize.Bytes
	if budget == 0 {
		return nil
	}
	var (
		all   []weighed
		total int64
	)
	for _, pt := range knownStores(env) {
		for n, bytes := range pt.weights(ctx, env) {
			all, total = append(all, weighed{pt, n, bytes}), total+bytes
		}
	}
	slices.SortFunc(all, func(a, b weighed) int { return cmp.Compare(a.sweep, b.sweep) })
	doomed := map[*part][]int{}
	for _, w := range all {
		if total <= budget {
			break
		}
		h, readErr := w.part.store.Header(w.sweep)
		if readErr == nil && w.bytes > 0 && !h.Forever && env.Now.Sub(h.Time) >= w.part.settings(env).MinAge.Duration {
			doomed[w.part], total = append(doomed[w.part], w.sweep), total-w.bytes
		}
	}
	for pt, sweeps := range doomed {
		dropped, dropErr := pt.lockAndRetire(ctx, env, patience, store.OverBudget, sweeps)
		if err = errors.Join(err, dropErr); len(dropped) > 0 {
			env.Warn(fmt.Sprintf("the trash is over trash.max_size: dropped %s of %s", human.Count(len(dropped), "old sweep"), pt.store.Dir))
		}
	}
	return err
}

// TrashSize counts the sweeps that have bytes in the trash of any known store, and those bytes.
func TrashSize(ctx context.Context, env *kind.Env) (_ int, total int64) {
	sweeps := map[int]bool{}
	for _, pt := range knownStores(env) {
		for n, bytes := range pt.weights(ctx, env) {
			if total += bytes; bytes > 0 {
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
			if _, bytes = pt.weigh(ctx, env, j); j.Finished() || env.Now.Sub(j.Time) > Patience {
				now[n] = bytes
			}
		}
	}
	if ctx.Err() == nil && !env.Reach.Machine && !maps.Equal(known, now) {
		pt.store.SaveWeights(now)
	}
	return now
}
