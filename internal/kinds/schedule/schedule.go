// Package schedule is the kind of the scheduled job.
package schedule

import "github.com/janitor/janitor/internal/kind"

// Kind is the scheduled job.
var Kind = &kind.Kind{Name: "schedule", Doc: "the scheduled job"}
