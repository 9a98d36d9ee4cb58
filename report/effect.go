package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/base/human"
)

// Effect is what a sweep gave back, and what it only moved.
type Effect struct {
	// Disk and Memory are the bytes that are free now.
	Disk   int64 `json:"disk_bytes"`
	Memory int64 `json:"memory_bytes"`
	// Trash is the bytes that lie in the trash, until Expires.
	Trash int64 `json:"trash_bytes"`
	// Expires is zero if there is nothing to undo, or the trash holds work and stays until it is emptied.
	Expires time.Time `json:"expires,omitzero"`
	// Final names the kinds whose reaped items cannot come back.
	Final []string `json:"final,omitempty"`
}

// effect is a few sentences on that, or empty if nothing was reaped.
func (r *Report) effect() string {
	e := r.Effect
	if e == nil {
		return ""
	}
	var freed []string
	if e.Disk > 0 {
		freed = append(freed, human.Size(e.Disk)+" of disk")
	}
	if e.Memory > 0 {
		freed = append(freed, human.Size(e.Memory)+" of memory")
	}
	text := "Freed no space."
	if len(freed) > 0 {
		text = "Freed " + strings.Join(freed, " and ") + "."
	}
	if len(e.Final) > 0 {
		text += " Cannot be undone: " + human.Escape(strings.Join(e.Final, ", ")) + "."
	}
	left := human.Duration(time.Until(e.Expires).Round(time.Minute))
	switch {
	case r.Sweep == 0:
		return text
	case e.Expires.IsZero():
		return text + fmt.Sprintf(" The trash has %s, with unsaved work, until you drop it: %s trash empty %d", human.Size(e.Trash), r.command(), r.Sweep)
	case e.Trash == 0:
		return text + fmt.Sprintf(" It can be undone for %s.", left)
	}
	return text + fmt.Sprintf(" The trash has %s for %s. Free that now: %s trash empty %d", human.Size(e.Trash), left, r.command(), r.Sweep)
}
