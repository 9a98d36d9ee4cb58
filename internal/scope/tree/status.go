package tree

import (
	"context"
	"fmt"
	"strings"
)

// Entry is a file's mode and object, as in "100644 e69de29...", or "" for no file.
type Entry string

func entryOf(mode, oid string) Entry {
	if mode == "000000" {
		return ""
	}
	return Entry(mode + " " + oid)
}

// Submodule reports whether the entry is a commit of another repository.
func (e Entry) Submodule() bool { return strings.HasPrefix(string(e), "160000 ") }

// OID is the entry's object.
func (e Entry) OID() string {
	_, oid, _ := strings.Cut(string(e), " ")
	return oid
}

// Change is a path whose index entry or file is not as HEAD has it.
type Change struct {
	Path                        string
	Head, Index                 Entry
	Staged, Unstaged, Untracked bool
	Conflicted                  bool
	// Nested says that the path is another repository, and not a submodule.
	Nested bool
}

// Status lists what is not committed, each path once. Ignored files are left out.
func (r Repo) Status(ctx context.Context) ([]Change, error) {
	records, err := r.Records(ctx, "", "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	changes := make([]Change, 0, len(records))
	unindexed := map[string]int{}
	for _, record := range records {
		switch record[0] {
		case '?':
			name, nested := strings.CutSuffix(record[2:], "/")
			if i, listed := unindexed[name]; listed && !nested {
				changes[i].Untracked = true
			} else if !listed {
				changes = append(changes, Change{Path: name, Untracked: true, Nested: nested})
			}
		case '1':
			f := strings.SplitN(record, " ", 9)
			c := Change{Path: f[8], Head: entryOf(f[3], f[6]), Index: entryOf(f[4], f[7]), Staged: f[1][0] != '.', Unstaged: f[1][1] != '.'}
			if c.Index == "" {
				unindexed[c.Path] = len(changes)
			}
			changes = append(changes, c)
		case 'u':
			changes = append(changes, Change{Path: strings.SplitN(record, " ", 11)[10], Unstaged: true, Conflicted: true})
		case '#':
		default:
			return nil, fmt.Errorf("git status printed %q, which janitor cannot read", record)
		}
	}
	return changes, nil
}

// Index returns the entries of the index. A conflict has one that equals no other.
func (r Repo) Index(ctx context.Context) (map[string]Entry, error) {
	records, err := r.Records(ctx, "", "ls-files", "-z", "--stage")
	index := make(map[string]Entry, len(records))
	for _, record := range records {
		entry, name, _ := strings.Cut(record, "\t")
		index[name] = Entry(strings.TrimSuffix(entry, " 0"))
	}
	return index, err
}

// SetIndex gives paths these entries, and touches no file.
func (r Repo) SetIndex(ctx context.Context, entries map[string]Entry) error {
	var gone, set strings.Builder
	for name, e := range entries {
		if e == "" {
			gone.WriteString(name + "\x00")
		} else {
			set.WriteString(string(e) + "\t" + name + "\x00")
		}
	}
	if gone.Len() > 0 {
		if _, err := r.Run(ctx, gone.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if set.Len() == 0 {
		return nil
	}
	_, err := r.Run(ctx, set.String(), "update-index", "-z", "--index-info")
	return err
}

// Unstaged returns the paths that differ between the index and the work tree.
func (r Repo) Unstaged(ctx context.Context) (Paths, error) {
	return setOf(r.Records(ctx, "", names("diff-files")...))
}
