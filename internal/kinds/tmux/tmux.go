// Package tmux is the kind of tmux sessions of agents.
package tmux

import "github.com/janitor/janitor/internal/kind"

// Kind is tmux sessions of agents.
var Kind = &kind.Kind{Name: "tmux", Doc: "tmux sessions of agents"}
