package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// KeepAlive returns the updates that create refs, name and others that start
// with name and "-", which keep the given objects from being collected. Objects
// that are already missing are passed over. There must be at least one.
//
// Commits become the parents of one new commit, and trees and blobs its tree,
// so that any number costs one ref. Nothing but a ref can point at a tag. The
// commit is dated 1970, which puts it at the very end of `git log --all`.
func (r *Repo) KeepAlive(ctx context.Context, name string, oids []string) ([]Update, error) {
	oids = slices.Compact(slices.Sorted(slices.Values(oids)))
	anyTree := oids[0] + "^{tree}"
	if r.Partial() {
		anyTree = oids[0] // It may lack that tree, and some versions of git die of being asked.
	}
	out, err := r.Ask(ctx, append([]string{anyTree}, oids...), "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	if err != nil {
		return nil, err
	}
	first, types, _ := strings.Cut(out, "\n")
	var (
		updates          []Update
		parents, entries strings.Builder
	)
	for line := range strings.Lines(types) {
		switch oid, kind, _ := strings.Cut(strings.TrimSpace(line), " "); kind {
		case "commit":
			parents.WriteString("parent " + oid + "\n")
		case "tree":
			fmt.Fprintf(&entries, "040000 tree %s\t%[1]s\n", oid)
		case "blob":
			fmt.Fprintf(&entries, "100644 blob %s\t%[1]s\n", oid)
		case "tag":
			updates = append(updates, Update{Name: name + "-" + oid, New: oid})
		}
	}
	// If the tree has nothing to hold, any will do, and that saves a process.
	tree, isTree := strings.CutSuffix(first, " tree")
	if !isTree || entries.Len() > 0 {
		if tree, err = r.Feed(ctx, entries.String(), "mktree"); err != nil {
			return nil, err
		}
	}
	const who = "janitor <janitor@localhost> 1 +0000"
	body := fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %[3]s\n\nKeep reaped objects for janitor undo\n", tree, parents.String(), who)
	commit, err := r.Feed(ctx, body, "hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return nil, err
	}
	return append(updates, Update{Name: name, New: commit}), nil
}
