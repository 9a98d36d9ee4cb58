package kind

import (
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// AppendFiles adds an item for each named file in dir, with its Target, Path, File,
// Cost and Age. One that cannot be looked at is already judged unknown, and one
// that has vanished is left out.
func (e *Env) AppendFiles(items []Item, dir string, names []string) []Item {
	prefix := strings.TrimSuffix(filepath.Clean(dir), "/") + "/"
	if len(names) == 0 {
		return items
	}
	resolved, start := strings.TrimSuffix(fsx.Resolve(dir), "/")+"/", len(items)
	if start == 0 {
		items = make([]Item, len(names)) // Fresh pages need no clearing, so they are first touched in parallel.
	} else {
		items = append(items, make([]Item, len(names))...)
	}
	var vanished atomic.Bool
	parallel.Batches(len(names), func(i int) {
		it := &items[start+i]
		it.Target = prefix + names[i]
		it.Path = it.Target
		if resolved != prefix {
			it.Path = resolved + names[i]
		}
		switch info, err := fsx.Lstat(it.Target); {
		case err == nil:
			it.SetFile(info, e.Now)
		case fsx.Missing(err):
			it.Target = ""
			vanished.Store(true)
		default:
			it.Judged(report.Unknown, err.Error())
		}
	})
	if !vanished.Load() {
		return items
	}
	return slices.DeleteFunc(items, func(it Item) bool { return it.Target == "" })
}
