package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// Ref is a ref and its value.
type Ref struct {
	Name string
	// OID is empty if the ref is broken.
	OID string
	// Symbolic is the ref that this one points to, if it is symbolic.
	Symbolic string
}

// Refs lists the refs that have one of the given names, or lie under one of
// them; a name that ends in "/" stands only for what lies under it. git itself is asked about one with a "*".
func (r *Repo) Refs(ctx context.Context, names ...string) ([]Ref, error) {
	if r.plain {
		if refs, ok := r.readRefs(names); ok {
			return refs, nil
		}
	}
	args := append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)", "--"}, names...)
	out, warnings, err := runBoth(r.Command(ctx, args...))
	if err != nil {
		return nil, err
	}
	refs := make([]Ref, 0, bytes.Count(out, []byte("\n")))
	for line := range strings.Lines(string(out)) {
		oid, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		name, target, _ := strings.Cut(rest, " ")
		refs = append(refs, Ref{name, oid, target})
	}
	for line := range strings.Lines(warnings) {
		name, broken := strings.CutPrefix(strings.TrimSpace(line), "warning: ignoring broken ref ")
		if broken && slices.ContainsFunc(names, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			refs = append(refs, Ref{Name: name})
		}
	}
	return refs, nil
}

func (r *Repo) usesReftable() bool { return exists(r.CommonDir, "reftable") }

// CheckedOut returns the refs that the HEAD of some worktree points to. Git
// would let such a ref be deleted, and leave that worktree on nothing.
func (r *Repo) CheckedOut(ctx context.Context) (map[string]bool, error) {
	linked, err := fsx.Names(filepath.Join(r.CommonDir, "worktrees"))
	if err != nil {
		return nil, err
	}
	dirs := []string{r.CommonDir}
	for _, name := range linked {
		dirs = append(dirs, filepath.Join(r.CommonDir, "worktrees", name))
	}
	heads := map[string]bool{}
	for _, dir := range dirs {
		if !exists(dir, "HEAD") {
			continue
		}
		head, err := r.headOf(ctx, dir)
		if err != nil && !fsx.Missing(err) {
			return nil, err
		}
		heads[head] = true
	}
	return heads, nil
}

// headOf is the ref that a git dir's HEAD points to, or "" if it is detached.
func (r *Repo) headOf(ctx context.Context, gitDir string) (string, error) {
	if r.usesReftable() {
		name, err := r.Output(ctx, "--git-dir", gitDir, "symbolic-ref", "--quiet", "HEAD")
		if ExitedWith(err, 1) {
			return "", nil
		}
		return name, err
	}
	if name, err := os.Readlink(filepath.Join(gitDir, "HEAD")); err == nil {
		return name, nil
	}
	data, err := fsx.ReadFile(filepath.Join(gitDir, "HEAD"), 16<<10)
	if name, symbolic := strings.CutPrefix(string(data), "ref:"); symbolic {
		return strings.TrimSpace(name), nil
	}
	return "", err
}
