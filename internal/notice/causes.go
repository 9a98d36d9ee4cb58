// Package notice says what an unattended sweep has met that needs a person: once for each
// cause, on the desktop and at an agent's next start.
// It imports only plan, kind, store, report and helpers.
package notice

import (
	"fmt"
	"slices"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

const (
	// spinning is far below a whole core, as a dozen orphans that spin share what there is.
	spinning = 0.2
	// A file runs away at a rate, in bytes a second, that fills 80 GiB in a day. A small one may only have had a burst.
	runawayRate, runawaySize = 1 << 20, 64 << 20
)

// FullDisks returns a notice for each disk that is still short of room.
func FullDisks(disks []report.Disk) (all []report.Notice) {
	for _, d := range disks {
		if d.Short {
			text := fmt.Sprintf("the disk %s is %d%% full after a sweep, with %s free", d.Path, int(100*d.Used()), human.Size(d.Free))
			all = append(all, report.Notice{Cause: report.FullDisk, Key: d.Path, Text: text, Fix: "janitor status"})
		}
	}
	return all
}

// isOrphan leaves out what the sweep has ended, and what the user keeps.
func isOrphan(n *plan.Node) bool {
	return n.Activity != nil && !n.IsGone() && n.Verdict != report.Live && n.Severity != report.Info
}

// Spinning returns a notice for each orphan that keeps a core busy.
func Spinning(nodes []*plan.Node) (all []report.Notice) {
	for _, n := range nodes {
		if isOrphan(n) && n.Activity.CPU >= spinning {
			text := fmt.Sprintf("%s has outlived its agent, and uses %.0f%% of a core", nameOf(n), 100*n.Activity.CPU)
			all = append(all, report.Notice{Cause: report.SpinningOrphan, Key: n.Stamp, Text: text, Fix: explain(n)})
		}
	}
	return all
}

// Runaways returns a notice for each file that orphans make grow fast.
func Runaways(nodes []*plan.Node) (all []report.Notice) {
	for _, n := range nodes {
		for _, w := range largeWrites(n) {
			told := slices.ContainsFunc(all, func(other report.Notice) bool { return other.Key == w.Path })
			if w.Rate >= runawayRate && !told {
				text := fmt.Sprintf("%s has %s, and grows by %s a second: %s writes it", w.Path, human.Size(w.Size), human.Size(int64(w.Rate)), nameOf(n))
				all = append(all, report.Notice{Cause: report.RunawayFile, Key: w.Path, Text: text, Fix: explain(n)})
			}
		}
	}
	return all
}

// Unmeasured reports whether an orphan writes a large file whose growth only a second look can tell.
func Unmeasured(nodes []*plan.Node) bool {
	return slices.ContainsFunc(nodes, func(n *plan.Node) bool {
		return slices.ContainsFunc(largeWrites(n), func(w kind.Write) bool { return w.Rate == 0 })
	})
}

func largeWrites(n *plan.Node) []kind.Write {
	if !isOrphan(n) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Activity.Writes), func(w kind.Write) bool { return w.Size < runawaySize })
}

func nameOf(n *plan.Node) string { return n.Target + " (" + n.Command + ")" }

func explain(n *plan.Node) string { return human.CommandLine([]string{"janitor", "explain", n.Target}) }
