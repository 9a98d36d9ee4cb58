package daemon

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/config/shape"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/cursors"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/internal/wait/cursorfile"
	"github.com/janitor/janitor/report"
)

// place is the sort of a watched directory.
type place int

const (
	markerDir place = iota + 1
	refDir
	tempDir
	socketDir
	repoList
)

// placesOf returns the directories to watch, whether or not they exist yet.
func placesOf(env *kind.Env, everyRepo bool) map[string]place {
	places := map[string]place{}
	for _, dir := range cursors.Dirs(env.Config) { // These include the temp dirs.
		places[dir] = tempDir
	}
	places[tmuxctl.SocketDir()] = socketDir
	for _, repo := range env.Repos {
		places[lease.Dir(repo.Git.CommonDir)] = markerDir
		places[filepath.Join(repo.Git.CommonDir, lease.RefDir)] = refDir
	}
	if everyRepo {
		places[repoListOf(env.User)] = repoList
	}
	return places
}

func repoListOf(user store.Store) string { return user.Path("repos") }

// tempShapes returns the declared shapes that are reaped and lie directly in a temp dir.
func tempShapes(c *config.Config) (parts []shape.Part) {
	for _, s := range c.AllShapes() {
		if pattern, err := s.Pattern(); err == nil && s.File != "" && !s.AuditOnly && len(pattern.Parts) == 1 {
			parts = append(parts, pattern.Parts[0])
		}
	}
	return parts
}

// concerns reports whether a name in such a directory could matter to a sweep.
func (p place) concerns(name string, shapes []shape.Part) (ok bool) {
	switch p {
	case markerDir:
		_, ok = lease.ParseKey(name)
	case refDir:
		_, ok = lease.KeyOfRef(lease.RefDir + name)
	case tempDir:
		_, ok = lease.KeyOfDiff(name)
		ok = ok || strings.HasPrefix(name, cursorfile.Prefix) || slices.ContainsFunc(shapes, func(part shape.Part) bool {
			_, fits := part.Match(name)
			return fits
		})
	case socketDir:
		ok = !strings.HasSuffix(name, ".lock")
	case repoList:
		ok = strings.HasSuffix(name, ".json")
	}
	return ok
}

// memory is what the last sweep saw, by path. An event is worth a sweep only
// if the file now differs from that in a way that could change a verdict. So
// neither a sweep's own writes nor heartbeats nor cursor rewrites wake it.
type memory map[string]sighting

type sighting struct {
	// file is zero for a ref or a repository.
	file   fsx.Info
	reaped bool
}

func remember(env *kind.Env, plan *sweep.Plan, places map[string]place) memory {
	m := memory{}
	for it := range plan.Items {
		path := it.Target
		if strings.HasPrefix(path, lease.RefDir) {
			path = filepath.Join(it.Repo, path)
		}
		m[path] = sighting{it.File, it.Action == report.Reaped}
	}
	// The plan may know a cursor by another path, or not at all, and it is still not news.
	for dir, in := range places {
		if in != tempDir {
			continue
		}
		names, _ := env.Names(dir, cursorfile.Prefix) // The scan has reported any trouble.
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, known := m[path]; !known {
				info, err := fsx.Lstat(path)
				m[path] = sighting{info, err != nil}
			}
		}
	}
	for _, repo := range env.Repos {
		m[filepath.Join(repoListOf(env.User), store.FileName(repo.Git.CommonDir)+".json")] = sighting{}
	}
	return m
}

// freshness is how recent a write must be to count as one that is still going on.
const freshness = time.Minute

// differs reports whether the file at path calls for a sweep.
func (m memory) differs(path string, in place) bool {
	seen, known := m[path]
	info, err := fsx.Lstat(path)
	unfinished := in == tempDir && strings.Contains(filepath.Base(path), ".tmp.")
	switch {
	case in == socketDir:
		return true
	case err != nil && (in == refDir || unfinished):
		return false // A ref was packed or deleted, or a write has ended: nothing dies of that.
	case err != nil:
		// A marker can come and go between two looks, and leave its refs behind.
		return !seen.reaped && (known || in == markerDir)
	case !known || seen.reaped:
		return !unfinished || time.Since(info.ModTime()) >= freshness
	case seen.file == fsx.Info{}:
		return false
	case in == markerDir && (info.Size != seen.file.Size || !info.SameFile(seen.file)):
		return true
	}
	return info.ModTime().Before(seen.file.ModTime())
}
