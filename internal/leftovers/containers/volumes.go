package containers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

const volumePrefix = "volume:"

// making is how long before its first container Compose may make a volume.
const making = time.Minute

func (l link) key() string { return l.Engine.String() + " " + l.Name }

// volumes notes whose each volume is, since nothing ties it to a directory once its containers are gone, and judges those of agents.
func (s *survey) volumes(ctx context.Context, engines []engine.Engine) (items []kind.Item, failed error) {
	s.after.Volumes = overlay(s.before.Volumes, nil)
	for _, st := range s.stacks {
		s.noteVolumes(st)
	}
	users := map[string][]kind.Use{}
	for _, c := range s.containers {
		for _, name := range c.Volumes() {
			key := link{Engine: c.Engine, Name: name}.key()
			users[key] = append(users[key], kind.Use{By: kind.Container(c.ID), Reason: "the container " + c.Name + " has it"})
		}
	}
	for _, e := range engines {
		found, err := s.volumesOf(ctx, e, users)
		items, failed = append(items, found...), errors.Join(failed, err)
	}
	return items, failed
}

func (s *survey) noteVolumes(st *stack) {
	for _, c := range st.members {
		for _, name := range c.Volumes() {
			l := link{Engine: c.Engine, Name: name, Since: c.Created}
			if known, found := s.after.Volumes[l.key()]; found {
				l = known
			}
			for _, d := range st.dirs {
				if !slices.Contains(l.Dirs, store.Text(d.path)) {
					l.Dirs = append(slices.Clip(l.Dirs), store.Text(d.path))
				}
				if !d.born.IsZero() && d.born.Before(l.Since) {
					l.Since = d.born
				}
			}
			if c.Created.After(l.Last) {
				l.Last = c.Created
			}
			l.Since, l.Last = l.Since.UTC(), l.Last.UTC()
			if len(l.Dirs) > 0 {
				s.after.Volumes[l.key()] = l
			}
		}
	}
}

func (s *survey) volumesOf(ctx context.Context, e engine.Engine, users map[string][]kind.Use) (items []kind.Item, _ error) {
	stacks := map[string]*stack{}
	var unsettled []string
	for _, key := range slices.Sorted(maps.Keys(s.after.Volumes)) {
		l := s.after.Volumes[key]
		if l.Engine != e {
			continue
		}
		st := s.stackOf(ctx, l)
		used := len(users[key]) > 0
		if used {
			_ = fsx.Unlink(ticketPath(s.env, l.ticket())) // Someone wants it again. The engine too would refuse to remove it now.
		}
		switch alien := st.first(foreign) != nil; {
		case alien && !used:
			delete(s.after.Volumes, key)
		case alien || !used && slices.Contains(s.trashed, l.ticket()):
		case used && (st.session.State == owner.Alive || st.first(there) != nil && s.env.Alone && !s.env.Forces(st.target)):
			it := s.volumeItem(l, st, users[key])
			it.Judged(report.Live, users[key][0].Reason)
			items = append(items, it)
		default:
			stacks[l.Name], unsettled = st, append(unsettled, l.Name)
		}
	}
	found, err := e.Volumes(ctx, unsettled)
	if err != nil {
		return items, err
	}
	for _, name := range unsettled {
		l := s.after.Volumes[link{Engine: e, Name: name}.key()]
		i := slices.IndexFunc(found, func(v *engine.Volume) bool { return v.Name == name })
		if i < 0 || len(users[l.key()]) == 0 && isLater(found[i], l) {
			delete(s.after.Volumes, l.key())
			continue
		}
		st := stacks[name]
		it := s.volumeItem(l, st, users[l.key()])
		j := judgeVolume(st.evidence, section.In(st.config).Volumes, found[i].CreatedAt.Before(l.Since.Add(-making)))
		it.Judged(j.verdict, j.reason)
		it.Serves, it.Work = j.serves, st.forced
		if j.verdict == report.Held {
			it.Effort, it.Fix = report.Trivial, kind.ByForce("if its data is not needed", it.Target)
		}
		items = append(items, it)
	}
	return items, nil
}

// isLater reports whether a volume is another one than that which the containers had.
func isLater(v *engine.Volume, l link) bool { return v.CreatedAt.After(l.Last.Add(making)) }

// stackOf has the evidence of the containers that had a volume.
func (s *survey) stackOf(ctx context.Context, l link) *stack {
	st := &stack{target: volumePrefix + l.Name}
	for _, other := range s.after.Volumes {
		if other.Name == l.Name && other.Engine != l.Engine {
			st.target = volumePrefix + l.Name + "@" + store.FileName(l.key())[:8]
		}
	}
	for _, path := range l.Dirs {
		d, err := s.dirAt(ctx, string(path), l.Last)
		st.dirs, st.err = append(st.dirs, d), cmp.Or(st.err, err)
	}
	s.own(&st.evidence, &st.owner)
	var err error
	st.config, err = s.settingsAt(st.dirs)
	st.err, st.forced = cmp.Or(st.err, err), s.env.Forces(st.target)
	return st
}

func (s *survey) volumeItem(l link, st *stack, users []kind.Use) kind.Item {
	it := kind.Item{
		Rule: ruleVolume, Target: st.target, Owner: st.owner, Config: st.config, UsedBy: users, Stamp: l.Last.String(),
		Remover: volumeRemover, Data: &volume{l.Engine, l.Name, l.Last}, Unleased: true,
		Details: map[string]string{"engine": l.Engine.String(), "directory": st.dirs[0].path},
	}
	it.SetAge(l.Last, s.env.Now)
	return it
}

// judgeVolume is the verdict of its directories, but that it is data. older says that it was there before all of them.
func judgeVolume(e evidence, allowed, older bool) judgement {
	j := judge(e)
	switch {
	case j.verdict != report.Dead || e.forced:
	case older:
		j.verdict, j.reason = report.Held, j.reason+", but it is older than that, and may be another's"
	case !allowed:
		j.verdict, j.reason = report.Held, j.reason+", but a volume is data"
	}
	return j
}
