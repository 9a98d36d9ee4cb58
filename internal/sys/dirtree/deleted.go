package dirtree

import (
	"errors"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// DoubtDeleted says why a directory that is missing from parent may only be out
// of sight, or "" if it was deleted. witness is a file that was made while it existed.
func DoubtDeleted(parent, witness string) (doubt string, _ error) {
	above, err := Lstat(parent + "/")
	if fsx.Missing(err) {
		return parent + " is missing too", nil
	}
	seen, seenErr := Lstat(witness)
	made := seen.Born
	if made.IsZero() {
		made = seen.Modified
	}
	switch {
	case err != nil || seenErr != nil:
		return "", errors.Join(err, seenErr)
	case !seen.SameMount(above):
		return parent + " is on another mount", nil
	case above.Born.After(made):
		return parent + " is newer than it", nil
	case !above.Changed.After(made):
		return "nothing was ever deleted from " + parent, nil
	}
	return "", nil
}
