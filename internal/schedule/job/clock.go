package job

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/sys/proc"
)

// Clock is a reading of two clocks, of which one stops while the machine sleeps.
type Clock struct {
	Wall time.Time `json:"wall"`
	Boot string    `json:"boot_id"`
	// Awake is the time since that boot, without sleep.
	Awake time.Duration `json:"awake_ns"`
}

// Now reads the clocks.
func Now() Clock {
	var ts unix.Timespec
	// Without either fact, all time seems to be sleep, which only delays a sweep.
	_ = unix.ClockGettime(awakeClock, &ts)
	self, _ := proc.Identify(os.Getpid())
	return Clock{time.Now().Round(0), self.Boot, time.Duration(ts.Nano())}
}

// SleptSince is how much of the time since then the machine may have been asleep or off.
func (c Clock) SleptSince(then Clock) time.Duration {
	if then.Wall.IsZero() {
		return 0
	}
	awake := c.Awake
	if c.Boot == then.Boot {
		awake -= then.Awake
	}
	return max(c.Wall.Sub(then.Wall)-awake, 0)
}
