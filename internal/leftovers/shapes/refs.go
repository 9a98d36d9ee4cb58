package shapes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/config/shape"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

func scanRefs(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	all := slices.DeleteFunc(allShapes(repo.Config), func(s declaration) bool { return s.Ref == "" })
	patterns, namespaces := make([]shape.Pattern, len(all)), make([]string, len(all))
	for i, s := range all {
		var err error
		if patterns[i], err = s.Pattern(); err != nil {
			return nil, err
		}
		namespaces[i] = patterns[i].Namespace()
	}
	refs, err := repo.Git.Refs(ctx, namespaces...)
	if err != nil {
		return nil, err
	}
	seen := loadSightings(repo)
	var found collection
	for i, s := range all {
		var matches []match
		for _, ref := range refs {
			if stamp, ok := patterns[i].Match(ref.Name); ok {
				matches = append(matches, matchRef(ref, stamp, seen, env.Now))
			}
		}
		found.add(s, judge(s, matches, env))
	}
	if !env.Reach.Machine {
		seen.save(repo)
	}
	remove.HoldCheckedOut(ctx, repo, found.dead())
	remove.WeighRefs(ctx, env, repo, found.items)
	return found.items, nil
}

func matchRef(ref git.Ref, stamp time.Time, seen *sightings, now time.Time) match {
	// Neither a name's time nor a rank among the newest starts again after an undo.
	m := match{item: kind.Item{Unleased: true}, since: stamp, basis: "its name dates it"}
	m.item.Target = ref.Name
	switch {
	case !remove.PlainRef(&m.item, ref) || !stamp.IsZero():
	case seen.err != nil:
		m.item.Judged(report.Unknown, seen.err.Error())
	default:
		m.since, m.basis = seen.note(ref, now), "first seen"
	}
	return m
}

// sightings is when each ref with no time in its name was first seen with its
// present value. Losing one only makes a ref younger, so writers take no lock.
type sightings struct {
	before, now map[string]sighting
	err         error
}

type sighting struct {
	OID  string `json:"oid"`
	Unix int64  `json:"unix"`
}

type sightingsFile struct {
	Version int                 `json:"version"`
	Refs    map[string]sighting `json:"refs"`
}

const (
	sightingsName    = "first-seen.json"
	sightingsVersion = 1
)

func loadSightings(repo *kind.Repo) *sightings {
	var file sightingsFile
	s := &sightings{now: map[string]sighting{}}
	if err := fsx.LoadJSON(repo.Store().Path(sightingsName), sightingsVersion, &file); err != nil && !fsx.Missing(err) {
		s.err = fmt.Errorf("cannot tell when refs were first seen: %w. Remove that file to start their clocks again", err)
	}
	s.before = file.Refs
	return s
}

func (s *sightings) note(ref git.Ref, now time.Time) time.Time {
	first := s.before[ref.Name]
	if first.OID != ref.OID || first.Unix <= 0 {
		first = sighting{ref.OID, now.Unix() + 1}
	}
	s.now[ref.Name] = first
	return time.Unix(first.Unix, 0)
}

func (s *sightings) save(repo *kind.Repo) {
	if s.err == nil && !maps.Equal(s.before, s.now) && repo.Store().Ensure() == nil {
		_ = fsx.SaveJSON(repo.Store().Path(sightingsName), sightingsFile{sightingsVersion, s.now})
	}
}
