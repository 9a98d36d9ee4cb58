// Package scope is the kind of scope requests and work that was set aside.
package scope

import "github.com/janitor/janitor/internal/kind"

// Kind is scope requests and work that was set aside.
var Kind = &kind.Kind{Name: "scope", Doc: "scope requests and work that was set aside"}
