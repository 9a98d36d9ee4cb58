package state

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// madeScratch is a directory that a session's own command made in a temp dir.
var madeScratch = agents.Scratch{Rule: "made-by-session", Form: agents.Tree, Owner: agents.ByClaim}

// scanMade leaves out what has a shape that is known already.
func scanMade(ctx context.Context, env *kind.Env, temps []string, known []kind.Item) (items []kind.Item) {
	owners, err := env.Owners()
	if err != nil {
		return nil // What is not proved to be a session's is not ours to report.
	}
	dirs := owners.MadeDirs()
	for i := 0; i < len(known) && len(dirs) > 0; i++ {
		if at, found := slices.BinarySearch(dirs, known[i].Path); found {
			dirs = slices.Delete(dirs, at, at+1)
		}
	}
	var judges []judge
	for _, dir := range dirs {
		if !env.Wants(dir) || !inTemp(dir, temps) || judgedElsewhere(filepath.Base(dir)) || holdsOwnPlace(env, dir) {
			continue
		}
		if maker := owners.Of(owner.Made{Path: dir}); maker.Made {
			items = env.AppendFiles(items, filepath.Dir(dir), []string{filepath.Base(dir)})
			judges = append(judges, judge{env: env, agent: maker.Agent, scratch: madeScratch})[:len(items)]
		}
	}
	parallel.Each(len(items), func(i int) { judges[i].item(ctx, &items[i]) })
	return items
}

// inTemp reports whether dir lies in a temp dir, and not in a home that lies there too.
func inTemp(dir string, temps []string) bool {
	home, _ := fsx.Home() // Without one, there is no store of markers.
	home = fsx.Resolve(home)
	return slices.ContainsFunc(temps, func(temp string) bool {
		temp = fsx.Resolve(temp)
		return fsx.Within(dir, temp) && (!fsx.Within(dir, home) || fsx.Within(temp, home))
	})
}

// workInClone says what would be lost with a directory that is itself a checkout, or is empty.
func workInClone(ctx context.Context, dir string) (string, error) {
	for _, name := range []string{".hg", ".jj", ".svn"} {
		if fsx.Exists(dir + "/" + name) {
			return "it is a checkout", nil
		}
	}
	switch info, err := fsx.Lstat(dir + "/.git"); {
	case fsx.Missing(err):
		return "", nil
	case err != nil:
		return "", err
	case !info.IsDir():
		return "it is a checkout of another repository", nil
	}
	clone := git.Linked{GitDir: dir + "/.git"}
	for _, test := range []struct {
		work string
		args []string
	}{
		{"files that git does not have", []string{"status", "--porcelain", "--untracked-files=normal", "--ignored", "--ignore-submodules=none"}},
		{"commits that no remote has", []string{"rev-list", "-n1", "--all", "--reflog", "--not", "--remotes"}},
	} {
		if out, err := git.Run(clone.Command(ctx, dir, test.args...)); err != nil || len(out) > 0 {
			return "it is a checkout with " + test.work, err
		}
	}
	// git status passes over what is marked as unchanged.
	tracked, err := git.Run(clone.Command(ctx, dir, "ls-files", "-v"))
	for line := range strings.Lines(string(tracked)) {
		if line[0] != 'H' {
			return "it is a checkout with files that git does not watch", err
		}
	}
	if linked, _ := fsx.Names(dir + "/.git/worktrees"); len(linked) > 0 {
		return "it is a checkout with worktrees of its own", err
	}
	return "", err
}

func (j judge) holdClone(ctx context.Context, it *kind.Item) {
	switch work, err := workInClone(ctx, it.Target); {
	case err != nil:
		j.hold(it, "git cannot say what it holds: "+err.Error())
	case work != "":
		j.hold(it, work)
	}
}
