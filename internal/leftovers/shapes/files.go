package shapes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config/shape"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/wait/cursorfile"
	"github.com/janitor/janitor/report"
)

func scanFiles(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
	var (
		found collection
		errs  []error
	)
	temps := env.Config.Temps()
	for _, s := range allShapes(env.Config) {
		if s.File == "" {
			continue
		}
		pattern, err := s.Pattern()
		if err != nil {
			return nil, err
		}
		var matches []match
		for _, temp := range temps {
			items, err := find(env, temp, pattern.Parts)
			if err != nil {
				errs = append(errs, fmt.Errorf("cannot look for %s: %w", s.Name, err))
			}
			for _, it := range items {
				it.Unleased = s.MaxSize.Bytes > 0
				matches = append(matches, matchFile(it, pattern, temp))
			}
		}
		items := judge(s, matches, env)
		for i := range items {
			askSession(env, s.Preset, &items[i])
		}
		found.add(s, items)
	}
	inuse.Note(ctx, env, found.dead()...)
	return found.items, errors.Join(errs...)
}

// askSession keeps an old task file for as long as its session is running, unless the user insists.
func askSession(env *kind.Env, a *agents.Agent, it *kind.Item) {
	if a == nil {
		return
	}
	it.Owner.Session = a.Marks.SessionOf(it.Target)
	if it.Owner.Session == "" || it.Verdict != report.Dead || env.Forces(it.Target) {
		return
	}
	owners, err := env.Owners()
	if err != nil {
		return // The look for its users fails too.
	}
	if answer := owners.Of(owner.Session{Agent: a, ID: it.Owner.Session}); answer.State != owner.Gone {
		it.Judgement = kind.JudgeOwner(answer)
	}
}

// ownedElsewhere reports whether a name belongs to a kind that knows better when it is dead.
func ownedElsewhere(name string) bool {
	return strings.HasPrefix(name, lease.DiffPrefix) || strings.HasPrefix(name, cursorfile.Prefix) || strings.HasPrefix(name, agents.ScratchPrefix)
}

// find descends only into real directories of ours on the same file system.
func find(env *kind.Env, dir string, parts []shape.Part) ([]kind.Item, error) {
	names, err := env.Names(dir, parts[0].Prefix)
	names = slices.DeleteFunc(names, func(name string) bool {
		_, ok := parts[0].Match(name)
		return !ok || ownedElsewhere(name)
	})
	here := env.AppendFiles(nil, dir, names)
	if len(parts) == 1 || len(here) == 0 {
		return here, err
	}
	parent, err := fsx.Stat(dir)
	var items []kind.Item
	for _, sub := range here {
		if sub.Verdict == report.Unknown {
			err = errors.Join(err, errors.New(sub.Reason))
		} else if sub.File.IsDir() && sub.File.Mine() && sub.File.Dev == parent.Dev {
			more, subErr := find(env, sub.Target, parts[1:])
			items, err = append(items, more...), errors.Join(err, subErr)
		}
	}
	return items, err
}

func matchFile(it kind.Item, pattern shape.Pattern, temp string) match {
	m := match{item: it, since: it.File.ModTime(), basis: "changed"}
	if stamp, _ := pattern.Match(strings.TrimPrefix(it.Target[len(temp):], "/")); stamp.After(m.since) {
		m.since, m.basis = stamp, "its name dates it"
	}
	if odd := it.File.Oddity(); it.Verdict == "" && odd != "" {
		m.item.Judged(report.Foreign, "it is "+odd)
	} else if it.Verdict == "" {
		m.item.Remover = remove.File
	}
	return m
}

// watch has the declared files that are reaped and lie directly in a temp dir.
func watch(env *kind.Env) (places []kind.Place) {
	for _, s := range allShapes(env.Config) {
		pattern, err := s.Pattern()
		if err != nil || s.File == "" || s.AuditOnly || len(pattern.Parts) != 1 {
			continue
		}
		for _, dir := range env.Config.Temps() {
			places = append(places, kind.Place{Dir: dir, Prefix: pattern.Parts[0].Prefix, Busy: true, Has: func(name string) bool {
				_, fits := pattern.Parts[0].Match(name)
				return fits
			}})
		}
	}
	return places
}
