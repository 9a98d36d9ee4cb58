package fsx

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it, by their text alone.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

// Resolve follows the symlinks in an absolute path, as far as that exists.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil && filepath.Dir(path) != path {
		return ResolveParents(path)
	}
	return cmp.Or(resolved, path)
}

// ResolveParents is [Resolve] for all but the last name.
func ResolveParents(path string) string {
	path = filepath.Clean(path)
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}
