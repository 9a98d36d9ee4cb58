package cursors

import (
	"fmt"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/config"
)

// Section is the settings of wait cursors.
var Section = &config.Section[Settings]{Key: "cursors", Default: defaults, Check: check}

// Settings is the values of [Section].
type Settings struct {
	// TTL is how long a cursor stays fresh after its last write.
	TTL config.Duration `toml:"ttl" repo:"stricter"`
	// Drift is how far a cursor may fall behind its role's newest before that is reported.
	Drift config.Duration `toml:"drift"`
	// Scheme is how the cursor commands name a file. Unless it is set it is 0; see [cursor.Key].
	Scheme int `toml:"scheme"`
}

func defaults() Settings {
	return Settings{TTL: config.Duration{Duration: 7 * human.Day}, Drift: config.Duration{Duration: 30 * time.Minute}}
}

func check(s *Settings) []config.Problem {
	if s.Scheme < 0 || s.Scheme > 2 {
		return []config.Problem{{Key: "cursors.scheme", Err: fmt.Errorf("there is no scheme %d: use 1, or 2 for egg", s.Scheme)}}
	}
	return nil
}
