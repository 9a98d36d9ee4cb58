package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/disk"
	"github.com/janitor/janitor/report"
)

// Goal is the room to make.
type Goal struct {
	Bytes int64
	// Dir lies on the disk that needs it. Without one it is the fullest of those that are short, and otherwise any.
	Dir string
	// Idle is how long an item must have been idle, if not for [recent].
	Idle time.Duration
}

// recent is how long activity protects an item from the ladder.
const recent = time.Hour

// Ladder makes room. It takes what is dead, then what only waits out its idle limit, then the
// trash, and stops as soon as it has enough. It never forces, so it takes no work, and nothing in use or kept.
type Ladder struct {
	// look is the latest plan of what is dead.
	look *Plan
	idle time.Duration
	on   place
	// unattended takes only what is had again, and old trash, until the disk is no longer short.
	unattended bool

	room   report.Room
	report *report.Report
	// tried is the waiting items that were picked, and parked the bytes of those that now lie in the trash.
	tried  map[kind.Key]bool
	parked int64
}

// Ladder begins with the plan, which it may apply.
func (p *Plan) Ladder(goal Goal) *Ladder {
	if goal.Dir != "" {
		return p.ladderOn(place{disk.Of(goal.Dir)}, goal)
	}
	return p.ladderOn(tightest(p.Disks()), goal)
}

func (p *Plan) ladderOn(on place, goal Goal) *Ladder {
	return &Ladder{
		look: p, idle: cmp.Or(goal.Idle, recent), on: on,
		room: report.Room{Disk: on.Path, Wanted: goal.Bytes}, tried: map[kind.Key]bool{},
	}
}

func (l *Ladder) missing() int64 {
	if l.unattended {
		return lackOf(l.look.env.Config, l.on.Path)
	}
	return max(l.room.Wanted-l.room.Freed, 0)
}

// Next returns a plan of what is dead and of as many waiting items as should do, and those items.
func (l *Ladder) Next(ctx context.Context) (*Plan, []*plan.Node) {
	atOnce, _ := l.on.yield(l.look)
	need := l.missing() - l.parked - atOnce
	if need <= 0 {
		return l.look, nil
	}
	sooner, waiting := l.look.Sooner(ctx, l.idle)
	var spare []*plan.Node
	for n := range sooner.Wanted {
		if waiting[n.Key()] && !l.tried[n.Key()] && l.on.holds(n) && (n.Sheds() || !l.unattended) {
			spare = append(spare, n)
		}
	}
	picked := plan.Climb(spare, need)
	if len(picked) == 0 {
		return l.look, nil
	}
	for _, n := range picked {
		delete(waiting, n.Key())
	}
	return sooner.with(func(n *plan.Node) bool { return !waiting[n.Key()] }), picked
}

// yield is the bytes on the disk that a plan should free at once, and those that it should move to the trash.
func (pl place) yield(p *Plan) (atOnce, toTrash int64) {
	for n := range p.Wanted {
		switch {
		case !n.Taken() || !pl.holds(n):
		case n.FreesAtOnce():
			atOnce += n.Share.Disk
		default:
			toTrash += n.Share.Disk
		}
	}
	return atOnce, toTrash
}

// Foresee is a dry run.
func (l *Ladder) Foresee(ctx context.Context) *report.Report {
	p, _ := l.Next(ctx)
	l.room.DryRun = true
	l.room.Freed, _ = l.on.yield(p)
	spare := l.spareTrash(ctx)
	for n := range p.Wanted {
		if n.Taken() && l.on.holds(n) && !n.FreesAtOnce() {
			spare = append(spare, trashed{Bulk: report.Bulk{Target: n.Target, Size: n.Share.Disk, Reason: justReaped}})
		}
	}
	for _, t := range firstOfSize(spare, l.missing()) {
		l.room.Dropped, l.room.Freed = append(l.room.Dropped, t.Bulk), l.room.Freed+t.Size
	}
	l.report, l.look = p.DryRun(), p
	return l.Report()
}

// Climb makes the room.
func (l *Ladder) Climb(ctx context.Context) (*report.Report, error) {
	for {
		before := l.room.Freed
		blocked, err := l.takeItems(ctx)
		if err != nil {
			return nil, err
		}
		if !blocked {
			l.DropTrash(ctx)
			return l.Report(), nil
		}
		// The disk has no room for a journal. A little of the trash, or else one item with no way back, buys that.
		l.dropTrash(ctx, min(l.missing(), 1<<20))
		if l.room.Freed == before && l.missing() > 0 && !l.unattended {
			err = l.sacrifice(ctx)
		}
		if err != nil || l.room.Freed == before {
			return l.Report(), err
		}
		clear(l.tried)
		l.lookAgain(ctx)
	}
}

// takeItems sweeps until the figures that it went by have come true, or nothing waits any more.
func (l *Ladder) takeItems(ctx context.Context) (blocked bool, _ error) {
	for first := true; ; first = false {
		p, picked := l.Next(ctx)
		if len(picked) == 0 && !first {
			return false, nil
		}
		if err := l.Apply(ctx, p, picked); err != nil || ctx.Err() != nil {
			return false, err
		}
		if p.cramped() && slices.ContainsFunc(p.Nodes, func(n plan.Node) bool { return n.Is(kind.Failed) }) {
			return true, nil
		}
		if l.missing() <= l.parked {
			return false, nil
		}
		l.lookAgain(ctx)
	}
}

func (l *Ladder) lookAgain(ctx context.Context) { l.look = l.look.anew(ctx) }

// Apply sweeps as a step of the ladder. picked is those of the plan's items that only waited.
func (l *Ladder) Apply(ctx context.Context, p *Plan, picked []*plan.Node) error {
	var opts ApplyOptions
	if l.unattended && len(picked) > 0 {
		p, opts = p.with((*plan.Node).Sheds), ApplyOptions{NoTrash: true, shed: true}
	}
	return l.apply(ctx, p, picked, opts)
}

func (l *Ladder) apply(ctx context.Context, p *Plan, picked []*plan.Node, opts ApplyOptions) error {
	r, err := p.Apply(ctx, opts)
	if err != nil {
		return err
	}
	for _, n := range picked {
		l.tried[n.Key()] = true
	}
	for _, n := range p.reaped {
		if l.on.has(n.Path) {
			l.room.Freed += n.Outcome().Freed
			if l.tried[n.Key()] && !n.FreesAtOnce() {
				l.parked += n.Outcome().Trashed
			}
		}
	}
	l.report = joined(l.report, r)
	return nil
}

// sacrifice deletes the first item of the ladder with no trash, which would have lost it in the last step anyway.
func (l *Ladder) sacrifice(ctx context.Context) error {
	clear(l.tried)
	l.lookAgain(ctx)
	p, _ := l.Next(ctx)
	var going []*plan.Node
	for n := range p.Wanted {
		if n.Taken() && l.on.holds(n) {
			going = append(going, n)
		}
	}
	first := plan.Climb(going, 1)
	if len(first) == 0 {
		return nil
	}
	p = p.with(func(n *plan.Node) bool { return n.Key() == first[0].Key() })
	err := l.apply(ctx, p, nil, ApplyOptions{NoTrash: true})
	for _, n := range p.reaped {
		l.room.Dropped = append(l.room.Dropped, report.Bulk{Target: n.Target, Size: n.Outcome().Freed, Reason: "the disk had no room for its journal"})
	}
	return err
}

// Report says what the ladder has done.
func (l *Ladder) Report() *report.Report {
	if l.unattended {
		l.room.Wanted = l.room.Freed + l.missing()
	}
	if l.room.Short() {
		l.room.Left = l.biggestLeft()
	}
	l.report.Room = append(l.report.Room, l.room)
	return l.report
}

func (l *Ladder) biggestLeft() (left []report.Bulk) {
	const most = 5
	reaped := map[string]bool{}
	for _, f := range l.report.Findings {
		reaped[f.Target] = f.Action == report.Reaped || f.Action == report.WouldReap
	}
	for i := range l.look.Nodes {
		if n := &l.look.Nodes[i]; l.on.holds(n) && !reaped[n.Target] {
			left = append(left, report.Bulk{Target: n.Target, Size: n.Share.Disk, Reason: n.Reason})
		}
	}
	slices.SortStableFunc(left, func(a, b report.Bulk) int { return cmp.Compare(b.Size, a.Size) })
	return left[:min(len(left), most)]
}

// KeepFree follows an unattended sweep, whose report is r. It climbs the ladder on each disk that has less than
// disk.min_free, with only the kinds that are enabled, and adds to the report what it did and how full the disks are.
func (p *Plan) KeepFree(ctx context.Context, r *report.Report) (_ *report.Report, failed error) {
	for _, d := range p.Disks() {
		if !d.Short || d.MinFree == 0 {
			continue
		}
		l := p.anew(ctx).Ladder(Goal{Dir: d.Path})
		l.unattended = true
		if climbed, err := l.Climb(ctx); err != nil {
			failed = errors.Join(failed, fmt.Errorf("cannot make room on %s: %w", d.Path, err))
		} else {
			r = joined(climbed, r) // The climb has looked at less than the sweep.
			r.Errors = distinct(append(r.Errors, climbed.Errors...))
		}
	}
	r.Disks = p.Disks()
	return r, failed
}

// Outlook is what clean could do about the disks.
type Outlook struct {
	Disks []report.Disk
	// Dead is what it frees at once and ToTrash what it only moves, on any disk. Memory is what it frees of that.
	Dead, ToTrash, Memory int64
	// Could is all that --free could give on the disk that it would pick, and Lack what that disk is short of.
	Could, Lack int64
}

// Outlook asks of a look at every kind what a clean could do.
func (p *Plan) Outlook(ctx context.Context) Outlook {
	clean := &Plan{env: p.env, scans: p.scans, policy: plan.Policy{Purpose: plan.Clean, Kinds: p.kinds, Kill: true, Idle: p.policy.Idle}}
	clean.resolve()
	o := Outlook{Disks: clean.Disks()}
	l := clean.ladderOn(tightest(o.Disks), Goal{Bytes: 1 << 62})
	o.Dead, o.ToTrash = place{}.yield(clean)
	for n := range clean.Wanted {
		o.Memory += plan.Sum(n).DeadMemory
	}
	all, _ := l.Next(ctx)
	atOnce, toTrash := l.on.yield(all)
	o.Could = atOnce + toTrash
	for _, t := range l.spareTrash(ctx) {
		o.Could += t.Size
	}
	if l.on.Path != "" {
		o.Lack = lackOf(p.env.Config, l.on.Path)
	}
	return o
}
