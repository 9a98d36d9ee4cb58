package thin

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/git"
)

// draft is where a file is written. It gets its name only when it is whole, so a killed Fill can be repeated.
const draft = "draft"

// Fill puts back into the checkout at dir what the list names and is missing.
// spare is a directory on the same mount, outside the checkout.
func Fill(ctx context.Context, repo *git.Repo, dir, listPath, spare string) error {
	top, err := load(listPath)
	if err != nil {
		return err
	}
	d, err := dirtree.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	desk, err := dirtree.Open(spare)
	if err != nil {
		return err
	}
	defer desk.Close()
	if _, err := desk.Remove(ctx, draft); err != nil {
		return err
	}
	return read(ctx, repo, top.blobs(nil), func(s stream) error { return top.fill(d, desk, s) })
}

func (f *folder) fill(d, desk *dirtree.Dir, s stream) error {
	for _, file := range f.Files {
		if err := file.fill(d, desk, s); err != nil {
			return err
		}
	}
	for _, sub := range f.Folders {
		if err := d.Mkdir(string(sub.Name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := d.Enter(string(sub.Name), func(dir *dirtree.Dir) error { return sub.fill(dir, desk, s) }); err != nil {
			return err
		}
	}
	return d.SetAttrs(".", f.Attrs)
}

func (f file) fill(d, desk *dirtree.Dir, s stream) error {
	if _, err := d.Lstat(string(f.Name)); err == nil {
		_ = s.next(f.Blob, io.Discard) // The file was never deleted, or is back already.
		return nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	out, err := desk.Create(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(s.next(f.Blob, out), out.Close(), desk.SetAttrs(draft, f.Attrs)); err != nil {
		return err
	}
	return desk.Rename(draft, d, string(f.Name))
}
