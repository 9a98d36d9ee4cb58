package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/picker"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// pickable is a row of the picker and the items that it stands for.
type pickable struct {
	picker.Row
	nodes []*plan.Node
}

// choicesOf lists what is dead, is held or only waits out its limit, biggest first. What the user has kept is not offered.
func choicesOf(p *plan.Plan, waiting, ticked map[kind.Key]bool, home string) (all []*pickable) {
	type group struct {
		repo, run string
		verdict   report.Verdict
	}
	groups, rows := map[group]*pickable{}, map[*plan.Node]*pickable{}
	for n := range p.Wanted {
		if !n.Goes && !n.Offered && (!waiting[n.Key()] || !n.Waits()) && (n.Verdict != report.Held || n.Severity == report.Info) {
			continue
		}
		g, grouped := group{n.Repo(), n.Owner.Run, n.Verdict}, n.Owner.Run != "" && n.Kind.About.Group != ""
		if !grouped || groups[g] == nil {
			all = append(all, &pickable{Row: rowOf(n, home)})
			rows[n] = all[len(all)-1]
			rows[n].Ticked = n.Goes || ticked[n.Key()]
		}
		if grouped {
			rows[n] = cmp.Or(groups[g], rows[n])
			groups[g] = rows[n]
		}
	}
	for n := range p.Wanted {
		if c := rows[cmp.Or(n.With, n)]; c != nil {
			c.nodes, c.Disk, c.Memory = append(c.nodes, n), c.Disk+n.Share.Stored(), c.Memory+n.Share.Memory
		}
	}
	slices.SortStableFunc(all, func(a, b *pickable) int { return cmp.Compare(b.Size(), a.Size()) })
	return all
}

func rowOf(it *plan.Node, home string) picker.Row {
	about := it.Kind.About
	r := picker.Row{Kind: it.Kind.Name, Name: it.Target, Reason: it.Reason, Session: it.Session, Ports: portsText(it.Ports), Final: it.Final()}
	if it.Owner.Run != "" && about.Group != "" {
		r.Kind, r.Name = about.Group, it.Owner.Run
	}
	if it.Command != "" {
		r.Name += " " + runewidth.Truncate(it.Command, 30, "…")
	}
	if it.Home != nil && !strings.HasPrefix(r.Name, "/") {
		r.Name = git.MainDir(it.Repo()) + " " + strings.TrimPrefix(r.Name, git.Heads)
	}
	if it.Age > 0 {
		r.Age = human.Duration(time.Duration(it.Age) * time.Second)
	}
	if it.Verdict == report.Held {
		r.State, r.Forced, r.Warning = "held", true, "Held: it may be wanted. Ticking takes it by force."
	} else if it.Offered {
		r.State, r.Forced, r.Warning = "yours", true, "No agent made it, but it is clean, merged and idle."
	} else if it.Waits() {
		r.State, r.Warning = "waits", "It has not been idle for long. Ticking takes it now."
	}
	r.Name, r.Reason, r.Session = human.Show(r.Name, home), human.Show(r.Reason, home), human.Escape(r.Session)
	return r
}

// statusInterrupted is a shell's for Ctrl-C.
const statusInterrupted = 130

func (a *app) pick(ctx context.Context, choices []*pickable) (chosen []*plan.Node, _ error) {
	rows := make([]picker.Row, len(choices))
	for i, c := range choices {
		rows[i] = c.Row
	}
	picked, err := picker.Pick(ctx, a.stdin, a.stdout, rows, a.tableOptions().Color)
	if errors.Is(err, picker.ErrInterrupted) {
		return nil, fault.WithStatus(statusInterrupted, err)
	}
	for _, i := range picked {
		chosen = append(chosen, choices[i].nodes...)
	}
	return chosen, err
}
