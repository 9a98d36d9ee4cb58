package dirtree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Entry is a file, or a directory with all that is in it.
type Entry struct {
	form
	Name     string
	Modified time.Time
	// Entries is sorted by name.
	Entries []Entry
}

// List reads the whole tree at root. A mount in it is an error.
func List(ctx context.Context, root string) (Entry, error) {
	top, err := Open(root)
	if err != nil {
		return Entry{}, err
	}
	defer top.Close()
	survey, err := newSurveyor(root, Options{}).walk(ctx, top, true)
	if err == nil && survey.Mount != "" {
		err = named("enter", survey.Mount, errMount)
	}
	return entryOf(filepath.Base(root), top.Node, survey.entries), err
}

func entryOf(name string, n Node, entries []Entry) Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return Entry{n.form, name, n.Modified, entries}
}
