// Package facts answers the questions about a script that rules share: what a command does, what runs before it, where
// a value comes from and what the traps clean up. It reports nothing, and of this module it imports only shell.
package facts

import (
	"github.com/janitor/janitor/internal/scripts/shell"
)

// Cache keeps, for one file, the facts that several rules ask for and that are slow to work out.
type Cache struct {
	sleeps   map[*shell.Script][]Sleep
	cleanups map[*shell.Script]*Cleanup
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{sleeps: map[*shell.Script][]Sleep{}, cleanups: map[*shell.Script]*Cleanup{}}
}
