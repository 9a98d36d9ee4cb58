package tree

import (
	"context"
	"strings"
)

// Marks are the flags of an index entry.
type Marks struct {
	// Intended is from git add --intent-to-add, Skipped from a sparse checkout
	// or --skip-worktree, and Assumed from --assume-unchanged.
	Intended bool `json:"intended,omitempty"`
	Skipped  bool `json:"skipped,omitempty"`
	Assumed  bool `json:"assumed,omitempty"`
}

// Marked is all that an index says of a path, apart from its cache. The zero value is no entry.
type Marked struct {
	Entry
	Marks
}

// Index is entries by path.
type Index map[string]Marked

// Index reads the index. A conflict has an entry that equals no other.
func (r Repo) Index(ctx context.Context) (Index, error) {
	records, err := r.Records(ctx, "", "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return nil, err
	}
	empty, err := r.Run(ctx, "", "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	added, err := setOf(r.Records(ctx, "", names("diff-index", "--cached", "--ita-invisible-in-index", strings.TrimSpace(empty), "--")...))
	index := make(Index, len(records))
	for _, record := range records {
		tag, rest, _ := strings.Cut(record, " ")
		entry, name, _ := strings.Cut(rest, "\t")
		index[name] = Marked{Entry(strings.TrimSuffix(entry, " 0")), Marks{!added[name], strings.EqualFold(tag, "S"), tag != strings.ToUpper(tag)}}
	}
	return index, err
}

// Files returns the entries of a commit or a tree. An empty one has none.
func (r Repo) Files(ctx context.Context, commit string) (Index, error) {
	if commit == "" {
		return nil, nil
	}
	records, err := r.Records(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	files := make(Index, len(records))
	for _, record := range records {
		entry, name, _ := strings.Cut(record, "\t")
		mode, rest, _ := strings.Cut(entry, " ")
		_, oid, _ := strings.Cut(rest, " ")
		files[name] = Marked{Entry: entryOf(mode, oid)}
	}
	return files, err
}

// Differences returns the paths whose entries are not the same in both. Of the marks,
// only Intended counts: git itself changes Skipped as files come and go.
func (x Index) Differences(other Index) (paths []string) {
	for name, e := range x {
		if o := other[name]; e.Entry != o.Entry || e.Intended != o.Intended {
			paths = append(paths, name)
		}
	}
	for name := range other {
		if _, have := x[name]; !have {
			paths = append(paths, name)
		}
	}
	return paths
}
