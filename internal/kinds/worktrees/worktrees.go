// Package worktrees is the kind of worktrees of agents.
package worktrees

import "github.com/janitor/janitor/internal/kind"

// Kind is worktrees of agents.
var Kind = &kind.Kind{Name: "worktrees", Doc: "worktrees of agents"}
