package config

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

// Cursors is the settings of wait cursors.
type Cursors struct {
	// TTL is how long a cursor stays fresh after its last write.
	TTL Duration `toml:"ttl" repo:"stricter"`
	// Drift is how far a cursor may fall behind its role's newest before that is reported.
	Drift Duration `toml:"drift"`
}

func defaultCursors() Cursors {
	return Cursors{TTL: Duration{7 * human.Day}, Drift: Duration{30 * time.Minute}}
}
