// Package doctor has the checks of janitor doctor. What they say goes into bug reports,
// so it is fixed text and version numbers, and never what a program or a file gave.
// It imports only sight, sys and base.
package doctor

import (
	"context"
	"regexp"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sight"
)

// State is how a check came out.
type State string

// The states.
const (
	OK State = "ok"
	// Note is worth knowing, and makes no verdict unknown.
	Note State = "note"
	// Blind says that a verdict lacks what it needs.
	Blind State = "blind"
)

// Check is one line of the diagnosis.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Text   string `json:"text"`
	WayOut string `json:"way_out,omitempty"`
}

// System names the system, its processor and its kernel's version.
func System() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // Then the version is left out.
	return runtime.GOOS + "/" + runtime.GOARCH + " " + versionIn(unix.ByteSliceToString(name.Release[:]))
}

// versionIn finds the likes of 2.39.5 and 3.3a.
func versionIn(text string) string {
	return regexp.MustCompile(`\d{1,4}(\.\d{1,4}){1,2}[a-z]?\b`).FindString(text)
}

// Sight runs the checks that a sweep runs before it believes that nothing uses a thing.
func Sight(ctx context.Context) (checks []Check) {
	for _, c := range sight.All() {
		if err := c.Run(ctx); err != nil {
			// A system's error may name a path.
			text := regexp.MustCompile(`(^| )/[^:]*:`).ReplaceAllString(err.Error(), " a file:")
			checks = append(checks, Check{c.Name, Blind, text, c.WayOut})
		} else {
			checks = append(checks, Check{Name: c.Name, State: OK, Text: c.Sees})
		}
	}
	return checks
}
