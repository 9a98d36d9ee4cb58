package worktrees

import "strings"

// indexEntry is one tracked path.
type indexEntry struct {
	path      string
	submodule bool
	// unwatched is assume-unchanged or skip-worktree.
	unwatched bool
}

// parseIndexListing reads the records of `git ls-files -z -v --stage`.
func parseIndexListing(records []string) []indexEntry {
	entries := make([]indexEntry, len(records))
	for i, record := range records {
		facts, path, _ := strings.Cut(record, "\t")
		tag, rest, _ := strings.Cut(facts, " ")
		entries[i] = indexEntry{path, strings.HasPrefix(rest, "160000"), tag != "H"}
	}
	return entries
}
