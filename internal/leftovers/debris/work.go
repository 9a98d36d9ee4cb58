package debris

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// work is what processes are doing in one repository.
type work struct {
	// git names a git process that is working there.
	git string
	// inUse notes all the users of a file: editors have gits of their own built in.
	inUse func(*kind.Item)
	err   error
}

// spare changes the verdict of a dead item that a process may still own.
func (w work) spare(it *kind.Item) {
	w.inUse(it)
	switch {
	case it.Verdict != report.Dead:
	case w.git != "":
		it.Judged(report.Live, w.git+" is working in the repository")
	case w.err != nil:
		it.Judged(report.Unknown, w.err.Error())
	}
}

func findWork(ctx context.Context, env *kind.Env, repo *git.Repo, linked []git.Linked) work {
	uses, err := env.Uses(ctx)
	w := work{inUse: func(it *kind.Item) { inuse.Note(ctx, env, it) }, err: err}
	for _, u := range uses {
		if u.Name != "git" && !strings.HasPrefix(u.Name, "git-") {
			continue
		}
		if working, err := worksIn(u, repo, linked); working {
			w.git = u.String()
		} else if err != nil {
			w.err = err
		}
	}
	return w
}

// worksIn reports whether a git process is working in the repository.
func worksIn(u proc.Use, repo *git.Repo, linked []git.Linked) (bool, error) {
	if u.Hidden && u.Mine {
		return false, fmt.Errorf("cannot tell where %s is working", u)
	} else if u.Hidden {
		return false, nil // What another user's git writes is theirs, and so foreign.
	}
	words, err := u.Words()
	// The other kinds run git during this very scan. No words mean that it has ended.
	if git.StartedByJanitor(words) || len(words) == 0 && err == nil {
		return false, nil
	}
	// The file system monitor runs for good, with its socket in the git dir, and takes no lock.
	if args := u.Args(); len(args) > 1 && args[1] == "fsmonitor--daemon" {
		return false, nil
	}
	if found, err := git.Locate(u.Dir); u.Within(repo.CommonDir) || u.Dir != "" && err == nil && fsx.Same(found.CommonDir, repo.CommonDir) {
		return true, nil
	}
	for _, path := range namedPaths(words) {
		if !filepath.IsAbs(path) {
			path = u.Dir + "/" + path
		}
		if found, err := git.Locate(path); err == nil && fsx.Same(found.CommonDir, repo.CommonDir) {
			return true, nil
		}
	}
	if u.DirInode == (fsx.Info{}) {
		return false, err
	}
	// In a container the repository has another path. Git works from the top of a worktree.
	tops := []string{repo.CommonDir, git.MainDir(repo.CommonDir), repo.Dir()}
	for _, l := range linked {
		tops = append(tops, l.Path)
	}
	return slices.ContainsFunc(tops, func(top string) bool {
		info, err := fsx.Stat(top)
		return err == nil && info.SameFile(u.DirInode)
	}), err
}

// namedPaths returns the paths by which arguments and variables turn git to a repository.
func namedPaths(words []string) (paths []string) {
	for i, word := range words {
		switch name, value, joined := strings.Cut(word, "="); {
		case word == "--git-dir" && i+1 < len(words):
			paths = append(paths, words[i+1])
		case !joined:
		case name == "--git-dir" || name == "GIT_DIR" || name == "GIT_COMMON_DIR" || name == "GIT_OBJECT_DIRECTORY":
			paths = append(paths, value)
		case name == "GIT_INDEX_FILE":
			paths = append(paths, filepath.Dir(value))
		}
	}
	return paths
}
