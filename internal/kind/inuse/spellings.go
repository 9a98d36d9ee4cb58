package inuse

import (
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// spellings returns the paths, and each other way in which a user has written one of them.
func (l *Look) spellings(paths ...string) (all []string) {
	for _, path := range paths {
		path = l.resolver.parent(path)
		all = append(all, path)
		for _, other := range l.named()[fsx.Fold(filepath.Base(path))] {
			if other != path && fsx.Same(other, path) {
				all = append(all, other)
			}
		}
	}
	return all
}

func (l *Look) indexNames() map[string][]string {
	named, done := make(map[string][]string, len(l.byPath)), map[string]bool{}
	for path := range l.byPath {
		for !done[path] {
			slash := strings.LastIndexByte(path, '/')
			if slash < 0 {
				break
			}
			name := fsx.Fold(path[slash+1:])
			named[name], done[path] = append(named[name], path), true
			path = path[:slash]
		}
	}
	return named
}
