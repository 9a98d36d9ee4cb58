package remove

import (
	"context"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/store"
	"github.com/janitor/janitor/internal/sys/dirtree"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// What a process writes as janitor ends it, such as a lock file or a last line of output, is no sign of life.

const (
	endingsFile    = "endings.json"
	endingsVersion = 1
	// maxEndings bounds the file. A tree that drops out only waits longer.
	maxEndings = 512
)

// lastWords says that all changes to a tree between Before and After came as its processes were ended.
type lastWords struct {
	Tree   store.Text `json:"tree"`
	Before time.Time  `json:"before"`
	After  time.Time  `json:"after"`
}

type endings struct {
	Version int         `json:"version"`
	All     []lastWords `json:"endings"`
}

func readEndings(user store.Store) []lastWords {
	var file endings
	if fsx.LoadJSON(user.Path(endingsFile), endingsVersion, &file) != nil {
		return nil // Then each change counts.
	}
	return file.All
}

// RealChange returns the last real change to a tree whose latest change of any sort is newest.
func RealChange(env *kind.Env, tree string, newest time.Time) time.Time {
	for _, e := range slices.Backward(endingsOf(env)) {
		if string(e.Tree) == tree && e.After.Equal(newest) {
			newest = e.Before
		}
	}
	return newest
}

// restamp names, in one sweep, a tree as it was before its processes were ended.
type restamp struct{ tree, fingerprint string }

// afterEndings is the fingerprint that a tree has by now, if all that has changed it since is the end of its processes.
func afterEndings(job *kind.Job, tree, judged string) string {
	now, _ := kind.Once(job.Env, restamp{tree, judged}, func() (string, error) { return judged, nil })
	return now
}

// BeforeEnding looks at the trees that some processes work in. Call the result once those have been ended.
func BeforeEnding(ctx context.Context, job *kind.Job, trees []string) (ended func()) {
	surveys := map[string]dirtree.Survey{}
	for _, tree := range trees {
		if survey, err := dirtree.Measure(ctx, tree, dirtree.Options{}); err == nil {
			surveys[tree] = survey
		}
	}
	return func() {
		var noted []lastWords
		for tree, before := range surveys {
			after, err := dirtree.Measure(ctx, tree, dirtree.Options{})
			if err == nil && after.Newest.After(before.Newest) {
				noted = append(noted, lastWords{store.Text(tree), before.Newest, after.Newest})
				_, _ = kind.Once(job.Env, restamp{tree, FingerprintOf(before)}, func() (string, error) { return FingerprintOf(after), nil })
			}
		}
		if len(noted) > 0 {
			all := slices.DeleteFunc(append(readEndings(job.Env.User), noted...), func(e lastWords) bool { return !fsx.Exists(string(e.Tree)) })
			// Without the file, those trees only wait longer.
			_ = fsx.SaveJSON(job.Env.User.Path(endingsFile), endings{endingsVersion, all[max(len(all)-maxEndings, 0):]})
		}
	}
}

// EndedIn reports whether the end of a process has changed a tree whose latest change was newest.
func EndedIn(env *kind.Env, tree string, newest time.Time) bool {
	return slices.ContainsFunc(endingsOf(env), func(e lastWords) bool { return string(e.Tree) == tree && e.Before.Equal(newest) })
}

func endingsOf(env *kind.Env) []lastWords {
	all, _ := kind.Once(env, endingsFile, func() ([]lastWords, error) { return readEndings(env.User), nil })
	return all
}
