// Package debris is the kind of debris in git dirs.
package debris

import "github.com/janitor/janitor/internal/kind"

// Kind is debris in git dirs.
var Kind = &kind.Kind{Name: "git", Doc: "debris in git dirs"}
