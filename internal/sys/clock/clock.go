// Package clock tells how long the machine has slept. It imports only proc.
package clock

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Reading is of two clocks, of which one stops while the machine sleeps.
type Reading struct {
	Wall time.Time `json:"wall"`
	Boot string    `json:"boot_id"`
	// Awake is the time since that boot, without sleep.
	Awake time.Duration `json:"awake_ns"`
}

// Now reads the clocks.
func Now() Reading {
	var ts unix.Timespec
	// Without either fact, all time seems to be sleep, which only delays a sweep.
	_ = unix.ClockGettime(awakeClock, &ts)
	self, _ := proc.Identify(os.Getpid())
	return Reading{time.Now().Round(0), self.Boot, time.Duration(ts.Nano())}
}

// SleptSince is how much of the time since then the machine may have been asleep or off.
func (c Reading) SleptSince(then Reading) time.Duration {
	if then.Wall.IsZero() {
		return 0
	}
	awake := c.Awake
	if c.Boot == then.Boot {
		awake -= then.Awake
	}
	return max(c.Wall.Sub(then.Wall)-awake, 0)
}

// ShortestSleep tells a sleep from a busy machine or a corrected clock.
const ShortestSleep = 30 * time.Second

// Grace is how long runs get to beat after a sleep, at most settle. They need no longer than they lost.
func Grace(slept, settle time.Duration) time.Duration {
	if slept < ShortestSleep {
		return 0
	}
	return min(slept, settle)
}
