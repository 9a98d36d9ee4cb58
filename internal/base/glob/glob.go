// Package glob is the one dialect of the globs in janitor's settings: * is any
// text, slashes too, as in git branch --list; ? is one character; [a-z] is one
// of a set, and [!a-z] or [^a-z] one that is not; a backslash quotes.
// It imports nothing else from this module.
package glob

import (
	"fmt"
	"path"
	"strings"
	"sync"
)

// Special is the characters that do not stand for themselves.
const Special = `*?[\`

// Check refuses what is not a glob.
func Check(pattern string) error {
	if _, err := match(pattern, ""); err != nil || pattern == "" {
		return fmt.Errorf("%q is not a glob: use *, ? and [a-z], and close every [", pattern)
	}
	return nil
}

// Match reports whether the whole name fits a pattern that has passed [Check].
func Match(pattern, name string) bool {
	fits, _ := match(pattern, name)
	return fits
}

var dialect = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^", "/", "\x00")
})

// match hides the slashes from [path.Match], as a character that no name has.
func match(pattern, name string) (bool, error) {
	return path.Match(dialect().Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
}
