package cursors

import (
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
)

// Section is the settings of wait cursors.
var Section = &config.Section[Settings]{Key: "cursors", Default: defaults}

// Settings is the values of [Section].
type Settings struct {
	// TTL is how long a cursor stays fresh after its last write.
	TTL config.Duration `toml:"ttl" repo:"stricter"`
	// Drift is how far a cursor may fall behind its role's newest before that is reported.
	Drift config.Duration `toml:"drift"`
}

func defaults() Settings {
	return Settings{TTL: config.Duration{Duration: 7 * human.Day}, Drift: config.Duration{Duration: 30 * time.Minute}}
}
