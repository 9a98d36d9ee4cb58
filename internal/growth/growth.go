// Package growth says which items are filling the disk: by the files that are being written, and by the sizes of the last look.
// It imports only plan, kind, store, sys and helpers.
package growth

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/proc"
)

// Growth is a file or an item that has become bigger.
type Growth struct {
	Path string
	// Size is what it has now, of which it has gained Gained in Span.
	Size, Gained int64
	Span         time.Duration
	// Writer is the process that is writing the file. It is empty for an item.
	Writer string
}

const (
	// notable is the least size, and for an item the least gain, that is worth a word.
	notable = 16 << 20
	// sample is how long a file is watched. Only one that was written within lately is.
	sample, lately = 400 * time.Millisecond, 2 * time.Second
)

// Look returns what has grown, the files that are growing first, and notes the sizes for the next look.
func Look(ctx context.Context, env *kind.Env, p *plan.Plan) []Growth {
	big := map[string]int64{}
	for n := range p.Wanted {
		if n.Path != "" && n.Cost.Disk >= notable {
			big[n.Path] = n.Share.Disk
		}
	}
	files := beingWritten(ctx, env, big)
	return append(files, slices.DeleteFunc(sinceLastLook(env, big), func(item Growth) bool {
		return slices.ContainsFunc(files, func(file Growth) bool { return fsx.Within(file.Path, item.Path) })
	})...)
}

func beingWritten(ctx context.Context, env *kind.Env, big map[string]int64) (files []Growth) {
	if len(big) == 0 {
		return nil
	}
	inBig := func(path string) bool {
		for ; len(path) > 1; path = filepath.Dir(path) {
			if _, found := big[path]; found {
				return true
			}
		}
		return false
	}
	var holders []proc.Process
	uses, _ := env.Uses(ctx) // The kinds say what cannot be read.
	for _, use := range uses {
		if !slices.ContainsFunc(use.Files, inBig) {
			continue
		}
		if p, err := proc.Find(use.PID); err == nil {
			holders = append(holders, p)
		}
	}
	slices.SortFunc(holders, func(a, b proc.Process) int { return proc.OldestFirst(b, a) }) // A shell hands its output down.
	began := time.Now()
	for i, in := range proc.Inspect(ctx, holders) {
		for _, w := range in.Writes {
			known := slices.ContainsFunc(files, func(g Growth) bool { return g.Path == w.Path })
			if !known && w.Size >= notable && began.Sub(w.Changed) < lately && inBig(w.Path) {
				files = append(files, Growth{Path: w.Path, Size: w.Size, Writer: holders[i].String()})
			}
		}
	}
	if len(files) > 0 {
		time.Sleep(sample)
	}
	for i, g := range files {
		now, _ := fsx.Stat(g.Path)
		files[i].Size, files[i].Gained, files[i].Span = now.Size, now.Size-g.Size, time.Since(began)
	}
	return fastestFirst(files, 1)
}

func fastestFirst(all []Growth, least int64) []Growth {
	all = slices.DeleteFunc(all, func(g Growth) bool { return g.Gained < least })
	slices.SortFunc(all, func(a, b Growth) int { return cmp.Or(cmp.Compare(b.Gained, a.Gained), cmp.Compare(a.Path, b.Path)) })
	return all
}

// sizesFile has the big items of the last look, by a hash of their paths. It can be lost, so errors are dropped.
type sizesFile struct {
	Version int              `json:"version"`
	Time    time.Time        `json:"time"`
	Bytes   map[string]int64 `json:"bytes"`
}

const sizesName, sizesVersion = "sizes.json", 1

func sinceLastLook(env *kind.Env, big map[string]int64) (grown []Growth) {
	var last sizesFile
	path, now := env.User.Path(sizesName), sizesFile{sizesVersion, env.Now, map[string]int64{}}
	known := fsx.LoadJSON(path, sizesVersion, &last) == nil
	for item, size := range big {
		now.Bytes[store.FileName(item)] = size
		if was, seen := last.Bytes[store.FileName(item)]; seen {
			grown = append(grown, Growth{Path: item, Size: size, Gained: size - was, Span: env.Now.Sub(last.Time)})
		}
	}
	if known || len(big) > 0 {
		_ = fsx.SaveJSON(path, now)
	}
	return fastestFirst(grown, notable)
}
