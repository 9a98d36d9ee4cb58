package git

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Survey is the deadline of a walk through all objects, which only describes and so may be given up.
const Survey = 10 * time.Second

// exactFrom is the weight from which it pays to walk the whole history. Short of that walk, an
// object counts also if the other refs have it only in commits that are neither tips nor forks.
const exactFrom = 1 << 20

// diskBlock is the least that a disk gives back. Refs that together keep less weigh nothing.
const diskBlock = 4 << 10

// object is one that some refs may be alone in keeping.
type object struct {
	// owner is the index of the ref that it counts for.
	owner int
	size  int64
}

// Weigh returns the bytes on disk that each of refs keeps, and that no object
// of others, no HEAD and no index does. What several of refs keep counts for one.
func (r *Repo) Weigh(ctx context.Context, refs, others []string) ([]int64, error) {
	ctx = Within(ctx, Survey)
	objects, err := r.objectsBeyond(ctx, refs, others)
	if err != nil {
		return nil, err
	}
	var total int64
	for _, o := range objects {
		total += o.size
	}
	if total < diskBlock {
		return make([]int64, len(refs)), nil
	} else if total >= exactFrom {
		if err := r.eachKept(ctx, others, func(oid string) { delete(objects, oid) }); err != nil {
			return nil, err
		}
	}
	weights := make([]int64, len(refs))
	for _, o := range objects {
		weights[o.owner] += o.size
	}
	return weights, nil
}

// walkArgs begins a walk of the objects that the repository has.
func (r *Repo) walkArgs(args ...string) []string {
	if r.Partial() {
		args = slices.Insert(args, 0, "--missing=allow-any")
	}
	return append([]string{"rev-list", "--objects", "--ignore-missing"}, args...)
}

// inWorktrees names what keeps objects besides refs: each worktree's HEAD and index.
var inWorktrees = []string{"--exclude=refs/*", "--all", "--indexed-objects"}

func (r *Repo) objectsBeyond(ctx context.Context, refs, others []string) (map[string]object, error) {
	starts := slices.Clone(refs)
	for _, oid := range others {
		starts = append(starts, "^"+oid)
	}
	listed, err := r.Ask(ctx, starts, append(r.walkArgs("--in-commit-order", "--date-order", "--parents", "--stdin", "--not"), inWorktrees...)...)
	if err != nil || listed == "" {
		return nil, err
	}
	sized, err := r.Ask(ctx, []string{strings.TrimSuffix(listed, "\n")}, "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype) %(objectsize:disk) %(rest)")
	return shareOut(sized, refs), err
}

// shareOut reads lines of "ID TYPE SIZE", with a commit's parents or another
// object's path. Commits come children first, each followed by the objects that are new with it.
// A commit counts for the first of the refs that reach it.
func shareOut(lines string, refs []string) map[string]object {
	owners, objects := make(map[string]int, len(refs)), map[string]object{}
	for i, oid := range slices.Backward(refs) {
		owners[oid] = i
	}
	owner, ofCommit := 0, 0
	for line := range strings.Lines(lines) {
		f := strings.Fields(line)
		if len(f) < 3 {
			continue
		}
		if known, ok := owners[f[0]]; ok {
			owner = known
		} else if f[1] == "tree" && len(f) == 3 {
			owner = ofCommit // Git lists the refs that name no commit before the first commit's tree.
		}
		if f[1] == "commit" {
			ofCommit = owner
			for _, parent := range f[3:] {
				if known, ok := owners[parent]; !ok || owner < known {
					owners[parent] = owner
				}
			}
		}
		size, _ := strconv.ParseInt(f[2], 10, 64)
		objects[f[0]] = object{owner, size}
	}
	return objects
}

// eachKept calls found for each object that starts, a HEAD or an index keeps.
func (r *Repo) eachKept(ctx context.Context, starts []string, found func(oid string)) error {
	cmd := r.Offline(ctx, starts, append(r.walkArgs("--use-bitmap-index", "--no-object-names", "--stdin"), inWorktrees...)...)
	from, to := io.Pipe()
	defer from.Close()
	cmd.Stdout = to
	go func() {
		_, err := Run(cmd)
		to.CloseWithError(err)
	}()
	lines := bufio.NewScanner(from)
	for lines.Scan() {
		found(lines.Text())
	}
	return lines.Err()
}

// KeptBytes is the bytes on disk of the objects that git gc would keep, were it not for the refs under the given namespaces.
func (r *Repo) KeptBytes(ctx context.Context, without ...string) (int64, error) {
	args := r.walkArgs("--disk-usage", "--use-bitmap-index")
	for _, namespace := range without {
		args = append(args, "--exclude="+namespace+"*")
	}
	out, err := r.Ask(Within(ctx, Survey), nil, append(args, "--all", "--reflog", "--indexed-objects")...)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(out), 10, 64)
}
