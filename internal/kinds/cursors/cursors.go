// Package cursors is the kind of wait cursors.
package cursors

import "github.com/janitor/janitor/internal/kind"

// Kind is wait cursors.
var Kind = &kind.Kind{Name: "cursors", Doc: "wait cursors"}
