// Package proc reads facts about processes, on Linux and macOS. Where a fact
// cannot be read it says so, and never guesses. It imports only fsx and parallel.
package proc

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Identity names one process for good: a pid alone is reused, and means
// something else in another namespace or on another host.
type Identity struct {
	PID int `json:"pid"`
	// Start is when the process began, in a unit that depends on the system.
	Start uint64 `json:"start"`
	Place
}

// Place is where a pid has its meaning.
type Place struct {
	Host      string `json:"host"`
	Machine   string `json:"machine_id,omitempty"`
	Boot      string `json:"boot_id"`
	Namespace string `json:"pid_ns,omitempty"`
}

// State is what can be proved about a process.
type State int

// The states.
const (
	// Unreadable means that the process is of this place, but its facts cannot be read.
	Unreadable State = iota
	Running
	Gone
	// Elsewhere means that it is on another host or in another namespace.
	Elsewhere
)

// ErrGone marks a process that does not exist, or has ended and awaits its parent.
var ErrGone = errors.New("no such process")

var here = sync.OnceValues(readPlace)

// Identify returns the identity of a running process.
func Identify(pid int) (Identity, error) {
	place, err := here()
	if err != nil {
		return Identity{}, fmt.Errorf("cannot read process facts here: %w", err)
	}
	start, err := started(pid)
	return Identity{pid, start, place}, err
}

func started(pid int) (uint64, error) {
	if pid <= 0 || pid > 1<<30 {
		return 0, ErrGone
	}
	start, err := readStart(pid)
	// Other users' processes may be hidden from a listing, but not from signal 0.
	if err != nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return 0, ErrGone
	}
	return start, err
}

// Check says whether the process is still running. lastSeen is its latest sign of life.
func (id Identity) Check(lastSeen time.Time) State {
	place, err := here()
	if err != nil {
		return Unreadable
	}
	sameHost := id.Host == place.Host && id.Machine == place.Machine
	if id.Boot != place.Boot {
		// Machines cloned from one image share their names. A sign of life since
		// we booted shows that this is such a twin, and not an earlier boot.
		if booted, err := bootTime(); sameHost && err == nil && lastSeen.Before(booted) {
			return Gone
		}
		return Elsewhere
	}
	if id.Namespace != place.Namespace {
		return Elsewhere
	}
	switch start, err := started(id.PID); {
	case err == nil && start == id.Start:
		return Running // Even if the host has been renamed, as laptops are.
	case !sameHost && place.Namespace != "":
		// A Mac has no namespaces and no machine id, and takes its name from the network. Its boot id says all.
		return Elsewhere
	case err == nil || errors.Is(err, ErrGone):
		return Gone
	}
	return Unreadable
}
