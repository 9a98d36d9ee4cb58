// Package fault sorts errors into the classes that decide the exit status.
// It imports nothing else from this module.
package fault

import (
	"errors"
	"fmt"
)

// The exit statuses of the command.
const (
	StatusDone       = 0
	StatusNegative   = 1
	StatusUsage      = 2
	StatusIncomplete = 3
)

type classed struct {
	error
	status int
}

func (c classed) Unwrap() error { return c.error }

// Usage is an error in the caller's flags, arguments or configuration.
func Usage(format string, args ...any) error {
	return classed{fmt.Errorf(format, args...), StatusUsage}
}

// Negative is a question that was answered, and the answer was no.
func Negative(format string, args ...any) error {
	return classed{fmt.Errorf(format, args...), StatusNegative}
}

// Silent ends the command with a status and no message, for when the output
// has said it all or the status is a child's.
func Silent(status int) error {
	if status == StatusDone {
		return nil
	}
	return classed{errSilent, status}
}

var errSilent = errors.New("")

// Status is the exit status for err. An error of no class means that the
// command could not finish.
func Status(err error) int {
	if err == nil {
		return StatusDone
	}
	if c, ok := errors.AsType[classed](err); ok {
		return c.status
	}
	return StatusIncomplete
}

// WithStatus gives err another exit status, such as a shell's for a command that was not found.
func WithStatus(status int, err error) error { return classed{err, status} }
