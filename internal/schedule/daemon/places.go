package daemon

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// place is what the kinds want to know of one watched directory.
type place []kind.Place

// placesOf returns the directories to watch, whether or not they exist yet.
func placesOf(env *kind.Env, everyRepo bool) map[string]place {
	places := map[string]place{}
	for _, k := range env.Kinds {
		if k.Watch == nil {
			continue
		}
		for _, p := range k.Watch(env) {
			places[p.Dir] = append(places[p.Dir], p)
		}
	}
	if everyRepo {
		places[repoListOf(env.User)] = place{{Has: func(name string) bool { return strings.HasSuffix(name, ".json") }}}
	}
	return places
}

func repoListOf(user store.Store) string { return user.Path("repos") }

func (p place) busy() bool {
	return slices.ContainsFunc(p, func(one kind.Place) bool { return one.Busy })
}

func has(p kind.Place, name string) bool {
	return strings.HasPrefix(name, p.Prefix) && (p.Has == nil || p.Has(name))
}

// concerns reports whether an event on a name in the directory could matter to a sweep.
func (p place) concerns(name string, comesOrGoes bool) bool {
	return slices.ContainsFunc(p, func(one kind.Place) bool { return has(one, name) && (comesOrGoes || !one.NamesOnly) })
}

// memory is what the last sweep saw, by path. An event is worth a sweep only
// if the file now differs from that in a way that could change a verdict.
type memory map[string]sighting

type sighting struct {
	// file is zero for a ref or a repository.
	file   fsx.Info
	reaped bool
}

func remember(env *kind.Env, plan *sweep.Plan, places map[string]place) memory {
	m := memory{}
	for it := range plan.Wanted {
		path := it.Target
		if strings.HasPrefix(path, "refs/") {
			path = filepath.Join(it.Repo(), path)
		}
		m[path] = sighting{it.File, it.IsGone()}
	}
	// The plan may know a file by another path, or not at all, and it is still not news.
	for dir, in := range places {
		for _, p := range in {
			if p.Busy {
				m.addListed(env, dir, p)
			}
		}
	}
	for _, repo := range env.Repos {
		m[filepath.Join(repoListOf(env.User), store.FileName(repo.Git.CommonDir)+".json")] = sighting{}
	}
	return m
}

func (m memory) addListed(env *kind.Env, dir string, p kind.Place) {
	names, _ := env.Names(dir, p.Prefix) // The scan has reported any trouble.
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, known := m[path]; !known && has(p, name) {
			info, err := fsx.Lstat(path)
			m[path] = sighting{info, err != nil}
		}
	}
}

// differs reports whether the file at path calls for a sweep.
func (m memory) differs(path string, in place) bool {
	seen, known := m[path]
	info, err := fsx.Lstat(path)
	c := kind.Change{Name: filepath.Base(path), Known: known, Reaped: seen.reaped, Exists: err == nil, Was: seen.file, Now: info}
	return slices.ContainsFunc(in, func(p kind.Place) bool {
		if p.News != nil {
			return has(p, c.Name) && p.News(c)
		}
		return has(p, c.Name) && c.Usual()
	})
}

// vigils is the kinds' watch over deaths that change no file.
type vigils []func() bool

func vigilsOf(env *kind.Env, plan *sweep.Plan) (all vigils) {
	for _, k := range env.Kinds.Enabled(env.Config) {
		if k.Vigil == nil {
			continue
		}
		var items []*kind.Item
		for it := range plan.Wanted {
			if it.Kind == k {
				items = append(items, it.Item)
			}
		}
		all = append(all, k.Vigil(env, items))
	}
	return all
}

func (v vigils) call() bool {
	return slices.ContainsFunc(v, func(called func() bool) bool { return called() })
}
