package worktrees

import "strings"

// indexEntry is one tracked path.
type indexEntry struct {
	path, blob string
	submodule  bool
	// unwatched is assume-unchanged or skip-worktree.
	unwatched bool
}

// parseIndexListing reads the records of `git ls-files -z -v --stage`.
func parseIndexListing(records []string) []indexEntry {
	entries := make([]indexEntry, len(records))
	for i, record := range records {
		facts, path, _ := strings.Cut(record, "\t")
		tag, rest, _ := strings.Cut(facts, " ")
		mode, rest, _ := strings.Cut(rest, " ")
		blob, _, _ := strings.Cut(rest, " ")
		entries[i] = indexEntry{path, blob, mode == "160000", tag != "H"}
	}
	return entries
}
