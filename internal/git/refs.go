package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/fsx"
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
// them; a name that ends in "/" stands only for what lies under it.
func (r *Repo) Refs(ctx context.Context, names ...string) ([]Ref, error) {
	if !slices.ContainsFunc(names, r.mayHave) {
		return nil, nil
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

// mayHave is false only if the files rule out any ref that starts with name.
// It saves a process in the common case, and a mistake can only keep more.
// Loose refs are read first, because pack-refs moves them the other way.
func (r *Repo) mayHave(name string) bool {
	if r.usesReftable() {
		return true
	}
	found := errors.New("found")
	err := filepath.WalkDir(filepath.Join(r.CommonDir, name), func(_ string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			return found
		}
		return err
	})
	if err != nil && (!fsx.Missing(err) || exists(r.CommonDir, name)) {
		return true
	}
	packed, _, err := fsx.OpenRegular(filepath.Join(r.CommonDir, "packed-refs"), os.O_RDONLY)
	if err != nil {
		return !fsx.Missing(err)
	}
	defer packed.Close()
	return mayContain(packed, []byte(" "+name))
}

func (r *Repo) usesReftable() bool { return exists(r.CommonDir, "reftable") }

func mayContain(src io.Reader, needle []byte) bool {
	buf, kept := make([]byte, 32<<10+len(needle)), 0
	for {
		n, err := src.Read(buf[kept:])
		window := buf[:kept+n]
		if bytes.Contains(window, needle) {
			return true
		}
		if err != nil {
			return !errors.Is(err, io.EOF)
		}
		kept = copy(buf, window[max(len(window)-len(needle), 0):])
	}
}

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
