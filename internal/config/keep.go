package config

import (
	"fmt"
	"path"
	"strings"

	"github.com/janitor/janitor/internal/base/glob"
)

// KeepPattern returns an entry of the setting keep as a plain glob: with no leading ~ or ./, and no final slash.
func KeepPattern(entry string) (string, error) {
	first, _, nested := strings.Cut(entry, "/")
	switch {
	case entry != strings.TrimSpace(entry):
		return "", fmt.Errorf("%q starts or ends with a space: take that away, or write it as [ ]", entry)
	case nested && first != "~" && strings.IndexAny(first, "~$") == 0:
		return "", fmt.Errorf("%q starts with %s, which is not expanded: start it with / or ~/", entry, first)
	case entry == "." || entry == "./" || first == "..":
		return "", fmt.Errorf("%q would name another place each time janitor runs elsewhere: start it with / or ~/", entry)
	}
	if err := glob.Check(entry); err != nil {
		return "", err
	}
	pattern, err := ExpandHome(entry)
	return path.Clean(pattern), err
}

func checkKeep(entries []string) []Problem {
	for _, entry := range entries {
		if _, err := KeepPattern(entry); err != nil {
			return []Problem{{"keep", err}}
		}
	}
	return nil
}
