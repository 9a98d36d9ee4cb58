package runs

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/alive"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

func watchMarkers(env *kind.Env) (places []kind.Place) {
	for _, repo := range env.Repos {
		places = append(places, kind.Place{Dir: lease.Dir(repo.Git.CommonDir), Has: accepts(lease.ParseKey), News: markerNews})
	}
	return places
}

func markerNews(c kind.Change) bool {
	if !c.Exists {
		return !c.Reaped // A marker can come and go between two looks, and leave its refs behind.
	}
	return c.Usual() || c.Now.Size != c.Was.Size || !c.Now.SameFile(c.Was)
}

func watchRefs(env *kind.Env) (places []kind.Place) {
	has := accepts(func(name string) (lease.Key, bool) { return lease.KeyOfRef(lease.RefDir + name) })
	// A ref whose file goes was packed or deleted, and nothing dies of that.
	news := func(c kind.Change) bool { return c.Exists && c.Usual() }
	for _, repo := range env.Repos {
		places = append(places, kind.Place{Dir: filepath.Join(repo.Git.CommonDir, lease.RefDir), Has: has, News: news})
	}
	return places
}

func watchDiffs(env *kind.Env) (places []kind.Place) {
	for _, dir := range env.Config.Temps() {
		places = append(places, kind.Place{Dir: dir, Prefix: lease.DiffPrefix, Has: accepts(lease.KeyOfDiff), Busy: true})
	}
	return places
}

func accepts(parse func(string) (lease.Key, bool)) func(string) bool {
	return func(name string) bool {
		_, ok := parse(name)
		return ok
	}
}

// vigil polls the processes and the locks that runs live by.
func vigil(env *kind.Env, items []*kind.Item) func() bool {
	live := map[string]bool{}
	for _, it := range items {
		live[it.Target] = it.Verdict == report.Live
	}
	var (
		owners = map[proc.Identity]bool{}
		locks  []string
		// missed says that a run died between the scan and this look at it.
		missed bool
	)
	for _, repo := range env.Repos {
		markers, _ := lease.Snapshot(repo.Git.CommonDir) // The scan has reported any trouble.
		for _, m := range markers {
			switch j := alive.Judge(env, repo, m); {
			case m.Locked:
				locks = append(locks, m.Path)
			case j.Proven:
				owners[*m.Owner] = true
			case j.Verdict == report.Dead && live[m.Path]:
				missed = true
			}
		}
	}
	return func() bool {
		for id := range owners {
			if id.Check(time.Now()) != proc.Running {
				return true
			}
		}
		return missed || slices.ContainsFunc(locks, func(path string) bool { return !lease.Held(path) })
	}
}
