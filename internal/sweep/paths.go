package sweep

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
)

// homesOf returns a directory of the repository of each target that is a path and has one.
func homesOf(env *kind.Env, typed []string) (dirs []string) {
	for _, text := range typed {
		t, err := parseTarget(text)
		if err != nil || env.Kinds.Named(text) != nil || !t.isPath() {
			continue
		}
		path := t.forms[len(t.forms)-1]
		if t.file == nil {
			dirs = append(dirs, listersOf(env, path)...)
		}
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
				continue
			}
			// The main worktree is opened, or janitor itself would be using a linked one.
			if repo, err := git.Locate(dir); err == nil {
				dirs = append(dirs, git.MainDir(repo.CommonDir))
			}
			break
		}
	}
	return dirs
}

// isPath tells a path, which may be gone, from a ref's name, a session's and an ID.
func (t target) isPath() bool {
	first, _, nested := strings.Cut(t.typed, "/")
	if t.file != nil || !nested || first == "refs" {
		return t.file != nil
	}
	_, err := os.Lstat(first + "/")
	return err == nil
}

// listersOf returns the known repositories that list a worktree at path.
func listersOf(env *kind.Env, path string) (dirs []string) {
	seen, _ := env.User.Seen().List() // One that is missed can be named with -C.
	for _, commonDir := range seen {
		linked, _ := (&git.Repo{CommonDir: commonDir}).Linked()
		if slices.ContainsFunc(linked, func(l git.Linked) bool { return l.Path == path }) {
			dirs = append(dirs, git.MainDir(commonDir))
		}
	}
	return dirs
}
