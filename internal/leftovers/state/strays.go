package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

// A stray is a clone or a build directory in a temp dir. Nothing in it names its maker.
type stray struct{ path, rule string }

const (
	ruleClone, ruleBuild = "temp-clone", "temp-build"
	// cacheSignature begins a CACHEDIR.TAG, by which a tool says that it can make the directory again.
	cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"
)

// scanStrays leaves out what lies in the scratch that is known already, and shares its fate.
func scanStrays(ctx context.Context, env *kind.Env, temps []string, known []kind.Item) (_ []kind.Item, failed error) {
	var tops []string
	for _, temp := range distinct(temps) {
		names, err := subdirs(temp)
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("cannot look for clones: %w", err))
		}
		for _, name := range slices.DeleteFunc(names, judgedElsewhere) {
			tops = append(tops, temp+"/"+name)
		}
	}
	found := make([][]stray, len(tops))
	parallel.Batches(len(tops), func(i int) { found[i] = straysAt(tops[i], true) })
	seen := map[string]bool{}
	for i := range known {
		if known[i].Remover == remove.Tree && known[i].Target != "" {
			seen[known[i].Path] = true
		}
	}
	var wanted []stray
	for _, s := range slices.Concat(found...) {
		if path := fsx.ResolveParents(s.path); !inAny(seen, path) && env.Wants(s.path) && !holdsOwnPlace(env, s.path) {
			seen[path], wanted = true, append(wanted, s)
		}
	}
	items := make([]kind.Item, len(wanted))
	parallel.Each(len(items), func(i int) { items[i] = wanted[i].judge(ctx, env) })
	return items, failed
}

// judgedElsewhere picks the trash, and the scratch of a review.
func judgedElsewhere(name string) bool {
	return strings.HasPrefix(name, ".janitor-") || strings.HasPrefix(name, agents.ScratchPrefix)
}

// inAny reports whether path is one of the trees, or lies in one.
func inAny(trees map[string]bool, path string) bool {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if trees[path] {
			return true
		}
	}
	return false
}

// subdirs goes by the types in the listing, as a temp dir may have a million files.
func subdirs(dir string) (names []string, _ error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for {
		entries, err := f.ReadDir(1024)
		for _, e := range entries {
			if e.IsDir() {
				names = append(names, e.Name())
			}
		}
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return names, err
		}
	}
}

// straysAt returns dir if it is one. Otherwise it may look one level deeper, as into what mktemp made.
func straysAt(dir string, deeper bool) (found []stray) {
	if info, err := fsx.Lstat(dir); err != nil || !info.IsDir() || !info.Mine() {
		return nil
	}
	switch dotGit, err := fsx.Lstat(dir + "/.git"); {
	case err == nil && dotGit.IsDir():
		return []stray{{dir, ruleClone}}
	case err == nil: // A linked worktree and its builds have their own kinds.
		return nil
	case isTagged(dir):
		return []stray{{dir, ruleBuild}}
	case !deeper:
		return nil
	}
	names, _ := subdirs(dir) // What is not seen stays.
	for _, name := range slices.DeleteFunc(names, judgedElsewhere) {
		found = append(found, straysAt(dir+"/"+name, false)...)
	}
	return found
}

func isTagged(dir string) bool {
	tag, err := fsx.ReadNoFollow(dir+"/CACHEDIR.TAG", maxProof)
	return err == nil && bytes.HasPrefix(tag, []byte(cacheSignature))
}

// holdsOwnPlace reports whether the home, the trash or a temp dir lies in dir.
func holdsOwnPlace(env *kind.Env, dir string) bool {
	home, _ := fsx.Home()
	dir = fsx.Resolve(dir)
	return slices.ContainsFunc(append([]string{home, env.User.Dir}, env.Config.Temps()...), func(place string) bool {
		return place != "" && fsx.Within(fsx.Resolve(place), dir)
	})
}

func (s stray) judge(ctx context.Context, env *kind.Env) kind.Item {
	// It is held in any case, so the repositories in it add nothing.
	j := judge{env: env, scratch: agents.Scratch{Owner: agents.ByNobody, Spent: true, Fetched: true}}
	it := kind.Item{Target: s.path}
	j.tree(ctx, &it)
	it.Rule, it.Due = s.rule, 0 // Waiting will not make it dead.
	if it.Verdict != report.Dead {
		return it
	}
	switch linked, err := fsx.Names(s.path + "/.git/worktrees"); {
	case err != nil:
		it.Judged(report.Unknown, err.Error())
	case len(linked) > 0:
		it.Judged(report.Held, "it has a linked worktree, which needs it")
		it.Fix = kind.Advice("remove those first", "git", "-C", s.path, "worktree", "list")
	default:
		j.hold(&it, "nothing says who made it; "+it.Reason)
	}
	return it
}
