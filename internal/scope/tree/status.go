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
	// Deleted says that the index has a file that the work tree has not.
	Deleted bool
	// Nested says that the path is another repository, and not a submodule.
	Nested bool
	// Marks are those of the index entry. Only [Repo.Survey] sets them.
	Marks Marks
}

// Status lists what is not committed, each path once. Ignored files are left out.
func (r Repo) Status(ctx context.Context) ([]Change, error) {
	changes, _, err := r.status(ctx, "no")
	return changes, err
}

func (r Repo) status(ctx context.Context, showIgnored string) (_ []Change, ignored []string, _ error) {
	records, err := r.Records(ctx, "", "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--ignored="+showIgnored)
	if err != nil {
		return nil, nil, err
	}
	return parseStatus(records)
}

func parseStatus(records []string) (changes []Change, ignored []string, _ error) {
	changes = make([]Change, 0, len(records))
	unindexed := map[string]int{}
	for _, record := range records {
		sort, rest, _ := strings.Cut(record, " ")
		switch f := strings.SplitN(record, " ", 9); {
		case sort == "!":
			ignored = append(ignored, strings.TrimSuffix(rest, "/"))
		case sort == "?":
			name, nested := strings.CutSuffix(rest, "/")
			if i, listed := unindexed[name]; listed && !nested {
				changes[i].Untracked = true
			} else if !listed {
				changes = append(changes, Change{Path: name, Untracked: true, Nested: nested})
			}
		case sort == "1" && len(f) == 9 && len(f[1]) == 2:
			c := Change{Path: f[8], Head: entryOf(f[3], f[6]), Index: entryOf(f[4], f[7]), Staged: f[1][0] != '.', Unstaged: f[1][1] != '.'}
			if c.Deleted = f[1][1] == 'D'; c.Index == "" {
				unindexed[c.Path] = len(changes)
			}
			changes = append(changes, c)
		case sort == "u" && strings.Count(record, " ") >= 10:
			changes = append(changes, Change{Path: strings.SplitN(record, " ", 11)[10], Unstaged: true, Conflicted: true})
		case sort != "#":
			return nil, nil, fmt.Errorf("git status printed %q, which janitor cannot read", record)
		}
	}
	return changes, ignored, nil
}

// Survey is a work tree, its index and its HEAD at one moment.
type Survey struct {
	// Commit is empty before the first.
	Commit      string
	Head, Index Index
	Changes     []Change
	// Ignored is files, and directories that are ignored as a whole.
	Ignored []string
}

// Survey is [Repo.Status] with all that is needed to change the work tree and to put it back.
func (r Repo) Survey(ctx context.Context) (s Survey, err error) {
	if s.Commit, err = r.CommitOf(ctx, "HEAD"); err != nil {
		return s, err
	}
	if s.Changes, s.Ignored, err = r.status(ctx, "matching"); err != nil {
		return s, err
	}
	if s.Head, err = r.Files(ctx, s.Commit); err != nil {
		return s, err
	}
	s.Index, err = r.Index(ctx)
	for i := range s.Changes {
		// Status misstates both entries of a file that was added with --intent-to-add.
		c := &s.Changes[i]
		c.Head, c.Index, c.Marks = s.Head[c.Path].Entry, s.Index[c.Path].Entry, s.Index[c.Path].Marks
	}
	return s, err
}
