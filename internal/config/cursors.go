package config

import "github.com/janitor/janitor/internal/human"

// Cursors is the settings of wait cursors.
type Cursors struct {
	// TTL is how long a cursor stays fresh after its last write.
	TTL Duration `toml:"ttl" repo:"stricter"`
}

func defaultCursors() Cursors { return Cursors{TTL: Duration{7 * human.Day}} }
