// Package thin deletes from a checkout the files whose raw bytes are a blob that
// git holds, and later puts them back exactly. It goes by bytes alone: no status,
// filter or setting of git's has a say. It imports only store and sys.
package thin

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
)

// Plan is the files of one checkout that git can give back.
type Plan struct {
	dir string
	top *folder
}

// Plan compares the checkout at dir with a commit, which the caller keeps from
// gc, and writes down durably at listPath what [Fill] will need.
func (b *Blobs) Plan(ctx context.Context, dir, commit, listPath string) (*Plan, error) {
	paths, err := b.listing(ctx, commit)
	if err != nil {
		return nil, err
	}
	d, err := dirtree.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	top, err := compare(ctx, d, "", paths)
	if err != nil {
		return nil, err
	}
	top.keepOnly(b.prove(ctx, top.blobs(nil)))
	return &Plan{dir, top}, save(listPath, top)
}

func compare(ctx context.Context, d *dirtree.Dir, prefix string, paths map[string]string) (*folder, error) {
	names, err := d.Names()
	if err != nil {
		return nil, err
	}
	f := &folder{Attrs: d.Attrs()}
	var mu sync.Mutex
	return f, d.Each(ctx, names, func(name string, n dirtree.Node) error {
		switch blob, tracked := paths[prefix+name]; {
		case tracked && blob == "" && n.IsDir():
			return d.Enter(name, func(dir *dirtree.Dir) error {
				sub, err := compare(ctx, dir, prefix+name+"/", paths)
				if err == nil {
					sub.Name, sub.removable = store.Text(name), d.Writable() && !dir.Annotated()
					mu.Lock()
					defer mu.Unlock()
					f.Folders = append(f.Folders, sub)
				}
				return err
			})
		case blob != "" && d.Writable() && isBlob(d, name, n, blob):
			mu.Lock()
			defer mu.Unlock()
			f.Files = append(f.Files, file{store.Text(name), blob, n.Attrs(), n})
		}
		return nil
	})
}

// isBlob reports whether the file is nothing but these bytes. Another name for it, or an extended attribute, would be lost.
func isBlob(d *dirtree.Dir, name string, n dirtree.Node, blob string) bool {
	if !n.IsRegular() || n.Linked() || !n.SameMount(d.Node) {
		return false
	}
	content, err := d.OpenFile(name)
	if err != nil {
		return false
	}
	defer content.Close()
	same, _ := matches(blob, n.Len(), content)
	return same && !dirtree.Annotated(content)
}

// IsBlob reports whether the raw bytes of the file at path are this blob.
func IsBlob(path, blob string) bool {
	content, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return false
	}
	same, _ := matches(blob, info.Size(), content)
	return same
}

func (f *folder) keepOnly(proved map[string]bool) {
	f.Files = slices.DeleteFunc(f.Files, func(file file) bool { return !proved[file.Blob] })
	for _, sub := range f.Folders {
		sub.keepOnly(proved)
	}
}

// Apply deletes the files that have not changed since they were read, and the
// directories that are empty then. It returns the bytes freed.
func (p *Plan) Apply(ctx context.Context) (int64, error) {
	d, err := dirtree.Open(p.dir)
	if err != nil {
		return 0, err
	}
	defer d.Close()
	var freed atomic.Int64
	err = p.top.remove(ctx, d, &freed)
	return freed.Load(), err
}

func (f *folder) remove(ctx context.Context, d *dirtree.Dir, freed *atomic.Int64) error {
	names, hashed, folders := []string{}, map[string]dirtree.Node{}, map[string]*folder{}
	for _, file := range f.Files {
		names, hashed[string(file.Name)] = append(names, string(file.Name)), file.hashed
	}
	for _, sub := range f.Folders {
		names, folders[string(sub.Name)] = append(names, string(sub.Name)), sub
	}
	return d.Each(ctx, names, func(name string, n dirtree.Node) (err error) {
		if sub := folders[name]; sub != nil {
			err = d.Enter(name, func(dir *dirtree.Dir) error { return sub.remove(ctx, dir, freed) })
			if err == nil && sub.removable && d.Rmdir(name) == nil {
				freed.Add(n.Disk())
			}
		} else if n == hashed[name] {
			if err = d.Unlink(name); err == nil {
				freed.Add(n.Disk())
			}
		}
		return err
	})
}
