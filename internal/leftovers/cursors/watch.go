package cursors

import (
	"strings"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/wait/cursorfile"
)

func watch(env *kind.Env) (places []kind.Place) {
	for _, dir := range dirs(env.Config) {
		places = append(places, kind.Place{Dir: dir, Prefix: cursorfile.Prefix, Busy: true, News: news})
	}
	return places
}

// freshness is how recent a write must be to count as one that is still going on.
const freshness = time.Minute

// news passes over the temp file of a write, as it comes and as it goes.
func news(c kind.Change) bool {
	if strings.Contains(c.Name, ".tmp.") && (!c.Exists || time.Since(c.Now.ModTime()) < freshness) {
		return false
	}
	return c.Usual()
}
