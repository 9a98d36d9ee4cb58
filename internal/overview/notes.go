package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/growth"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/report"
)

func fullness(d report.Disk) string {
	text := fmt.Sprintf("%s is %d%% full, with %s free", d.Path, int(100*d.Used()), human.Size(d.Free))
	if bytesOnly := (report.Disk{Total: d.Total, Free: d.Free}); d.Used() > bytesOnly.Used() {
		text += " and " + human.Count(int(d.FreeInodes), "inode")
	}
	return text
}

func pace(g growth.Growth) string {
	if g.Writer != "" {
		return fmt.Sprintf("+%s/s, written by %s", human.Size(int64(float64(g.Gained)/g.Span.Seconds())), g.Writer)
	}
	return fmt.Sprintf("+%s since the last look, %s ago", human.Size(g.Gained), human.Duration(max(g.Span, time.Second)))
}

// manyCopies is the number of like processes from which that looks like a leak.
const manyCopies = 3

// copiesIn names the program that running agents keep most memory in by running it many times, or is empty.
func copiesIn(inUse []*plan.Node) string {
	byCommand := map[string][]*plan.Node{}
	for _, n := range inUse {
		if n.Command != "" && !n.Started {
			byCommand[n.Command] = append(byCommand[n.Command], n)
		}
	}
	maps.DeleteFunc(byCommand, func(_ string, nodes []*plan.Node) bool { return len(nodes) < manyCopies })
	if len(byCommand) == 0 {
		return ""
	}
	most := slices.MaxFunc(slices.Collect(maps.Values(byCommand)), func(a, b []*plan.Node) int {
		return cmp.Compare(plan.Sum(a...).Memory, plan.Sum(b...).Memory)
	})
	return fmt.Sprintf("%d in use, with %s: %s", len(most), human.Amount(0, plan.Sum(most...).Memory), most[0].Command)
}
