package proc

import (
	"sync"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// view is the way into the mounts of a process that has its own.
type view struct {
	root string
	// found has an [fsx.Info] by path, for all the processes that see the same.
	found *sync.Map
}

func newView(root, namespace string, all *sync.Map) *view {
	type key struct {
		namespace string
		dev, ino  uint64
	}
	info, _ := fsx.Stat(root)
	found, _ := all.LoadOrStore(key{namespace, info.Dev, info.Ino}, new(sync.Map))
	return &view{root, found.(*sync.Map)}
}

// Elsewhere reports whether the process has mounts of its own, as in a
// container, so that its paths may mean something else here.
func (u Use) Elsewhere() bool { return u.view != nil }

// Stat describes what a path means to a process that is [Use.Elsewhere].
func (u Use) Stat(path string) (_ fsx.Info, found bool) {
	if info, known := u.view.found.Load(path); known {
		return info.(fsx.Info), true
	}
	info, err := fsx.Stat(u.view.root + path)
	if err == nil { // A failure may be this one process's end.
		u.view.found.Store(path, info)
	}
	return info, err == nil
}
