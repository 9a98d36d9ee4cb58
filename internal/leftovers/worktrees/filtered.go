package worktrees

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove/thin"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// maxSmudged bounds a file that is compared with what its filter gives back. A larger one counts as work.
const maxSmudged = 64 << 20

// hiddenByFilters returns the files that git calls unchanged, and of which a checkout would not give all back.
func (s *scanner) hiddenByFilters(ctx context.Context, w *worktree, tracked []indexEntry) (hidden []string, _ error) {
	if !s.mayFilter(ctx, w, tracked) {
		return nil, nil
	}
	inLFS, others, err := w.filtered(ctx, tracked)
	if err != nil {
		return nil, err
	}
	stored, err := s.lfsSizes(ctx, inLFS)
	if err != nil {
		return nil, err
	}
	for _, e := range inLFS { // Its smudge filter is never run, for that may download.
		file := filepath.Join(w.dir(), e.path)
		info, err := fsx.Lstat(file)
		if size, atHand := stored[e.blob]; err == nil && (!atHand || size != info.Size) && !thin.IsBlob(file, e.blob) {
			hidden = append(hidden, e.path)
		}
	}
	for _, e := range others {
		if !thin.IsBlob(filepath.Join(w.dir(), e.path), e.blob) && !w.smudgesBack(ctx, e) {
			hidden = append(hidden, e.path)
		}
	}
	return hidden, nil
}

// mayFilter saves a git for each worktree where there are neither attributes nor a filter.
func (s *scanner) mayFilter(ctx context.Context, w *worktree, tracked []indexEntry) bool {
	if fsx.Exists(s.repo.Git.CommonDir+"/info/attributes") || fsx.Exists(w.GitDir+"/config.worktree") ||
		slices.ContainsFunc(tracked, func(e indexEntry) bool { return strings.HasSuffix(e.path, ".gitattributes") }) {
		return true
	}
	type key struct{ repo string }
	settings, err := kind.Once(s.env, key{s.repo.Git.CommonDir}, func() (string, error) { return s.repo.Git.Ask(ctx, nil, "config", "--list", "--name-only") })
	return err != nil || strings.Contains(settings, "filter.")
}

// filtered returns the checked-out files that have a filter.
func (w *worktree) filtered(ctx context.Context, tracked []indexEntry) (inLFS, others []indexEntry, _ error) {
	var paths bytes.Buffer
	for _, e := range tracked {
		paths.WriteString(e.path + "\x00")
	}
	cmd := w.Command(ctx, w.dir(), "check-attr", "--stdin", "-z", "filter")
	cmd.Stdin, cmd.Env = &paths, append(cmd.Env, "GIT_FLUSH=0")
	out, err := git.Run(cmd)
	if err != nil {
		return nil, nil, err
	}
	const perPath = 3 // The path, the attribute and its value.
	fields := strings.Split(string(out), "\x00")
	if len(fields) != perPath*len(tracked)+1 {
		return nil, nil, fmt.Errorf("git check-attr gave %d fields for %d files", len(fields)-1, len(tracked))
	}
	for i, e := range tracked {
		switch filter := fields[perPath*i+2]; {
		case filter == "unspecified" || filter == "unset" || !isFile(filepath.Join(w.dir(), e.path)):
		case filter == "lfs":
			inLFS = append(inLFS, e)
		default:
			others = append(others, e)
		}
	}
	return inLFS, others, nil
}

// lfsSizes returns, for each blob that points to an object which the repository has, that object's size.
func (s *scanner) lfsSizes(ctx context.Context, files []indexEntry) (map[string]int64, error) {
	if len(files) == 0 {
		return nil, nil
	}
	blobs := make([]string, len(files))
	for i, e := range files {
		blobs[i] = e.blob
	}
	rest, err := git.Run(s.repo.Git.Offline(ctx, blobs, "cat-file", "--batch=%(objectsize)", "--buffer"))
	sizes := map[string]int64{}
	for _, blob := range blobs {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte("\n"))
		length, sizeErr := strconv.Atoi(string(header))
		if sizeErr != nil || length >= len(rest) {
			continue // Git does not have it.
		}
		_, oid, _ := bytes.Cut(rest[:length], []byte("\noid sha256:"))
		rest = rest[length+1:]
		const digits = 64
		if len(oid) < digits {
			continue
		}
		if info, err := fsx.Lstat(fmt.Sprintf("%s/lfs/objects/%s/%s/%s", s.repo.Git.CommonDir, oid[:2], oid[2:4], oid[:digits])); err == nil {
			sizes[blob] = info.Size
		}
	}
	return sizes, err
}

// smudgesBack reports whether a checkout gives the file as it is, but for its line ends.
func (w *worktree) smudgesBack(ctx context.Context, e indexEntry) bool {
	have, err := fsx.ReadNoFollow(filepath.Join(w.dir(), e.path), maxSmudged)
	if err != nil {
		return false
	}
	back, err := git.Run(w.Command(ctx, w.dir(), "cat-file", "--filters", "--path="+e.path, e.blob))
	plain := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return err == nil && bytes.Equal(plain(have), plain(back))
}
