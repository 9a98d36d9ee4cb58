package kind

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/fsx"
	"github.com/janitor/janitor/internal/parallel"
	"github.com/janitor/janitor/report"
)

// AppendFiles adds an item for each named file in dir, with its Target, File,
// Size and Age. One that cannot be looked at is already judged unknown, and one
// that has vanished is left out.
func (e *Env) AppendFiles(items []Item, dir string, names []string) []Item {
	prefix := strings.TrimSuffix(filepath.Clean(dir), "/") + "/"
	start := len(items)
	items = slices.Grow(items, len(names))[:start+len(names)]
	parallel.Batches(len(names), func(i int) {
		it := &items[start+i]
		*it = Item{Finding: report.Finding{Target: prefix + names[i]}}
		switch info, err := fsx.Lstat(it.Target); {
		case err == nil:
			it.SetFile(info, e.Now)
		case fsx.Missing(err):
			it.Target = ""
		default:
			it.Judged(report.Unknown, err.Error())
		}
	})
	return items[:start+len(slices.DeleteFunc(items[start:], func(it Item) bool { return it.Target == "" }))]
}
