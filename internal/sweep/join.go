package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/janitor/janitor/report"
)

// joined is the report of a later sweep of the same command, with what an earlier one has reaped. That may be nil.
func joined(earlier, later *report.Report) *report.Report {
	if earlier == nil {
		return later
	}
	reaped := slices.DeleteFunc(earlier.Findings, func(f report.Finding) bool { return f.Action != report.Reaped })
	ids := map[string]bool{}
	for _, f := range reaped {
		ids[f.ID] = true
	}
	later.Findings = append(reaped, slices.DeleteFunc(later.Findings, func(f report.Finding) bool { return ids[f.ID] })...)
	later.Prioritize()
	for _, t := range earlier.Totals {
		if t.Reaped == 0 {
			continue
		}
		i := slices.IndexFunc(later.Totals, func(other report.Total) bool { return other.Kind == t.Kind && other.Verdict == t.Verdict })
		if i < 0 {
			i, later.Totals = len(later.Totals), append(later.Totals, report.Total{Kind: t.Kind, Verdict: t.Verdict})
		}
		sum := &later.Totals[i]
		sum.Count, sum.Bytes = sum.Count+t.Reaped, sum.Bytes+t.ReapedBytes
		sum.Reaped, sum.ReapedBytes = sum.Reaped+t.Reaped, sum.ReapedBytes+t.ReapedBytes
	}
	if a, b := earlier.Effect, later.Effect; a != nil && b != nil {
		b.Disk, b.Memory, b.Trash = a.Disk+b.Disk, a.Memory+b.Memory, a.Trash+b.Trash
		b.Final = slices.Compact(slices.Sorted(slices.Values(append(a.Final, b.Final...))))
		if later.Sweep == 0 {
			b.Expires = a.Expires
		}
	}
	later.Effect, later.Room = cmp.Or(later.Effect, earlier.Effect), append(earlier.Room, later.Room...)
	later.Earlier = earlier.Earlier
	if earlier.Sweep > 0 && later.Sweep > 0 {
		later.Earlier = append(later.Earlier, earlier.Sweep)
	}
	later.Sweep = cmp.Or(later.Sweep, earlier.Sweep)
	later.LastGoodSweep = slices.MaxFunc([]time.Time{earlier.LastGoodSweep, later.LastGoodSweep}, time.Time.Compare)
	return later
}
