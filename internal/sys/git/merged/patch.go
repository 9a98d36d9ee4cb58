package merged

import (
	"context"
	"fmt"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

// version is a file at one time. The zero value is a file that is not there.
type version struct{ mode, oid string }

func versionOf(mode, oid string) version {
	if mode == "000000" {
		return version{}
	}
	return version{mode, oid}
}

func (v version) regular() bool { return strings.HasPrefix(v.mode, "100") }

type change struct {
	path     string
	from, to version
}

// patch is the difference between two trees, in git's order of paths.
type patch struct {
	// request is the line that asks git diff-tree for it.
	request string
	changes []change
	// paths is equal for patches to the same files.
	paths string
}

// readPatches fills in the patches, with one git process.
func readPatches(ctx context.Context, repo *git.Repo, patches []*patch) error {
	requests := make([]string, len(patches))
	for i, p := range patches {
		requests[i] = p.request
	}
	out, err := repo.Ask(ctx, requests, "diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	return parsePatches(out, patches)
}

// parsePatches reads, for each patch, a commit's id and then pairs of ":MODE MODE ID ID STATUS" and a path.
func parsePatches(out string, patches []*patch) error {
	next := func() (field string) {
		field, out, _ = strings.Cut(out, "\x00")
		return field
	}
	for _, p := range patches {
		if want, _, _ := strings.Cut(p.request, " "); next() != want {
			return fmt.Errorf("git diff-tree did not answer for %s", want)
		}
		var paths strings.Builder
		for strings.HasPrefix(out, ":") {
			f, path := strings.Fields(next()[1:]), next()
			if len(f) != 5 {
				return fmt.Errorf("git diff-tree gave %q for %s", f, path)
			}
			p.changes = append(p.changes, change{path, versionOf(f[0], f[2]), versionOf(f[1], f[3])})
			paths.WriteString(path + "\x00")
		}
		p.paths = paths.String()
	}
	return nil
}

// readFiles lists the files of a commit.
func readFiles(ctx context.Context, repo *git.Repo, commit string) (map[string]version, error) {
	out, err := repo.Ask(ctx, nil, "ls-tree", "-r", "-z", "--full-tree", commit)
	files := map[string]version{}
	for record := range strings.SplitSeq(out, "\x00") {
		about, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 3 {
			files[path] = version{f[0], f[2]}
		}
	}
	return files, err
}
