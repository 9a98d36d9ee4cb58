// Package tree asks git what has changed in a repository's commits, index and
// work tree. Paths are bytes, from the top of the repository.
// It also changes the index, and makes commits. It imports only git and helpers.
package tree

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

// Repo is a repository with the variables that its git commands get.
type Repo struct {
	*git.Repo
	Env []string
}

// Quarantined is a repository that also sees the objects of the push that it is receiving.
func Quarantined(repo *git.Repo) Repo {
	r := Repo{Repo: repo}
	for _, name := range []string{"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"} {
		if value := os.Getenv(name); value != "" {
			r.Env = append(r.Env, name+"="+value)
		}
	}
	return r
}

// Run runs git with input and returns all of its output. Paths are never globs.
func (r Repo) Run(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.Command(ctx, append([]string{"--literal-pathspecs"}, args...)...)
	if cmd.Env = append(cmd.Env, r.Env...); input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := git.Run(cmd)
	return string(out), err
}

// Records is Run for output whose records end in NUL.
func (r Repo) Records(ctx context.Context, input string, args ...string) ([]string, error) {
	out, err := r.Run(ctx, input, args...)
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(s string) bool { return s == "" }), err
}

// answer is for a command that exits with 1 when there is no such thing.
func (r Repo) answer(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, "", args...)
	if git.ExitedWith(err, 1) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Resolve returns the object that rev names, or "" if there is none.
func (r Repo) Resolve(ctx context.Context, rev string) (string, error) {
	return r.answer(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev)
}

// CommitOf returns the commit that rev leads to, or "" if there is none.
func (r Repo) CommitOf(ctx context.Context, rev string) (string, error) {
	if rev == "" {
		return "", nil
	}
	return r.Resolve(ctx, rev+"^{commit}")
}

// MergeBase returns the latest commit that rev shares with any of others, or "".
func (r Repo) MergeBase(ctx context.Context, rev string, others ...string) (string, error) {
	if rev == "" || len(others) == 0 || others[0] == "" {
		return "", nil
	}
	return r.answer(ctx, append([]string{"merge-base", rev}, others...)...)
}

// Paths is a set of paths.
type Paths map[string]bool

// Cover reports whether the set has the path, or a directory above it.
func (p Paths) Cover(name string) bool {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if p[name[:end]] {
			return true
		}
	}
	return false
}

func setOf(names []string, err error) (Paths, error) {
	set := make(Paths, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set, err
}

// names makes a diff list both ends of a rename, and submodules whatever .gitmodules says.
func names(command string, args ...string) []string {
	return append([]string{command, "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"}, args...)
}

// List returns the paths that differ between two commits. An empty from has no files.
func (r Repo) List(ctx context.Context, from, to string) ([]string, error) {
	switch from {
	case to:
		return nil, nil
	case "":
		return r.Records(ctx, "", "ls-tree", "-r", "-z", "--name-only", "--full-tree", to)
	}
	return r.Records(ctx, "", names("diff-tree", from, to, "--")...)
}

// Diff is List as a set.
func (r Repo) Diff(ctx context.Context, from, to string) (Paths, error) {
	return setOf(r.List(ctx, from, to))
}

// Staged returns the paths that differ between a commit and the index.
func (r Repo) Staged(ctx context.Context, commit string) (Paths, error) {
	return setOf(r.Records(ctx, "", names("diff-index", "--cached", commit, "--")...))
}

// Commits lists the commits of tip that none of known has, by rev-list with these arguments.
func (r Repo) Commits(ctx context.Context, tip string, known []string, args ...string) ([]string, error) {
	input := []string{tip}
	for _, oid := range known {
		if oid != "" {
			input = append(input, "^"+oid)
		}
	}
	out, err := r.Run(ctx, strings.Join(input, "\n")+"\n", append([]string{"rev-list", "--stdin"}, args...)...)
	return strings.Fields(out), err
}

// Touched returns the paths that the commits of tip change, leaving out the
// commits of known. A merge changes what differs from all of its parents.
func (r Repo) Touched(ctx context.Context, tip string, known ...string) (Paths, error) {
	commits, err := r.Commits(ctx, tip, known)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	return setOf(r.Records(ctx, strings.Join(commits, "\n")+"\n", names("diff-tree", "--stdin", "-c", "--root", "--no-commit-id")...))
}

// Ref is a ref that is not symbolic.
type Ref struct {
	Name, OID string
	// Upstream is the ref that a branch tracks, if any.
	Upstream string
	// Default says that HEAD, or a remote's HEAD, points to it.
	Default bool
}

// Branches lists refs, the latest first, by for-each-ref with these arguments.
func (r Repo) Branches(ctx context.Context, args ...string) ([]Ref, error) {
	out, err := r.Run(ctx, "", append([]string{"for-each-ref", "--sort=-committerdate",
		"--format=%(refname)%00%(objectname)%00%(upstream)%00%(HEAD)%00%(symref)"}, args...)...)
	var refs []Ref
	pointedTo := map[string]bool{}
	for line := range strings.Lines(out) {
		if f := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(f) == 5 && f[4] == "" {
			refs = append(refs, Ref{f[0], f[1], f[2], f[3] == "*"})
		} else {
			pointedTo[f[len(f)-1]] = true
		}
	}
	for i := range refs {
		refs[i].Default = refs[i].Default || pointedTo[refs[i].Name]
	}
	return refs, err
}
