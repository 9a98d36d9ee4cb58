package sweep

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// elsewhere returns, by slot, the paths of a sweep's trash that lie outside the store.
func (pt *part) elsewhere(env *kind.Env, j store.Journal) map[int][]string {
	paths, job := map[int][]string{}, pt.job(env, j.Sweep)
	j.Restored, j.Dropped = nil, nil // An undo, or a drop that was killed, may have left something behind.
	for _, it := range pt.itemsOf(env, j) {
		if it.Pending() && it.Remover.Elsewhere != nil {
			paths[it.Slot] = it.Remover.Elsewhere(job, it)
		}
	}
	return paths
}

// pathsOf returns, by slot, all that a sweep may have in the trash.
func (pt *part) pathsOf(env *kind.Env, j store.Journal) map[int][]string {
	paths, dir := pt.elsewhere(env, j), pt.store.TrashDir(j.Sweep)
	names, _ := fsx.Names(dir)
	for _, name := range names {
		number, _, _ := strings.Cut(name, "-")
		slot, _ := strconv.Atoi(number)
		paths[slot] = append(paths[slot], dir+"/"+name)
	}
	return paths
}

// weigh returns the bytes that really lie in the trash of a sweep, by slot and in all.
// What cannot be read counts as nothing.
func (pt *part) weigh(ctx context.Context, env *kind.Env, j store.Journal) (bySlot map[int]int64, total int64) {
	bySlot = pt.weighOn(ctx, env, j, place{})
	for _, size := range bySlot {
		total += size
	}
	return bySlot, total
}

func (pt *part) weighOn(ctx context.Context, env *kind.Env, j store.Journal, on place) map[int]int64 {
	paths := pt.pathsOf(env, j)
	slots := slices.Collect(maps.Keys(paths))
	sizes := make([]int64, len(slots))
	parallel.Batches(len(slots), func(i int) {
		for _, path := range paths[slots[i]] {
			if on.has(path) {
				sizes[i] += sizeOf(ctx, env, path)
			}
		}
	})
	bySlot := make(map[int]int64, len(slots))
	for i, size := range sizes {
		bySlot[slots[i]] = size
	}
	return bySlot
}

func sizeOf(ctx context.Context, env *kind.Env, path string) int64 {
	info, err := fsx.Lstat(path)
	if err != nil || info.Linked {
		return 0
	} else if !info.IsDir() {
		return info.Size
	}
	survey, _ := dirtree.Measure(ctx, path, dirtree.Options{Progress: func(size int64) { env.Progress("Sizing the trash: " + human.Size(size)) }})
	return survey.Size
}
