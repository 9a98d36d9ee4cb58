package fsx

import (
	"path/filepath"
	"runtime"
	"slices"
)

// Guarded reports whether macOS may ask the user for leave before it lets us
// look at path. What is not asked for by name keeps out of such places.
func Guarded(path string) bool {
	home, err := Home()
	return err == nil && guardedOn(runtime.GOOS, home, path)
}

func guardedOn(system, home, path string) bool {
	folders := []string{"Desktop", "Documents", "Downloads", "Library", "Movies", "Music", "Pictures"}
	return system == "darwin" && (Within(path, "/Volumes") ||
		slices.ContainsFunc(folders, func(name string) bool { return Within(path, filepath.Join(home, name)) }))
}
