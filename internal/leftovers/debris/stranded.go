package debris

import (
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/report"
)

// plainly is far longer than a git that cannot be seen from here holds a lock, unless it waits for an editor.
const plainly = 10 * time.Minute

// mayBeStranded reports whether an item is a lock that only its grace period, or a process, protects.
func mayBeStranded(it *kind.Item) bool {
	return it.Rule == ruleLock && it.Verdict == report.Live && time.Duration(it.Age)*time.Second >= plainly
}

// flagStranded brings such a lock into the report if no process owns it. It blocks git now, however long it stays live.
func flagStranded(it *kind.Item, w work) {
	unowned := *it
	unowned.Verdict = report.Dead
	w.spare(&unowned)
	if unowned.Verdict == report.Dead && len(unowned.UsedBy) == 0 {
		it.Reason += ", and no git is at work here, so it is stranded; it is reaped after git.lock_grace"
		it.Severity, it.Fix = report.Medium, kind.ByForce("unless a git on another host has it", it.Target)
	}
}
