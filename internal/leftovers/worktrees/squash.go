package worktrees

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

// maxCandidates bounds the commits of a trunk that are compared. A squash
// merge comes soon after the fork, so they are the oldest.
const maxCandidates = 200

// squashed reports whether trunk has all that commit changed since they forked.
func (h *history) squashed(ctx context.Context, commit, trunk string) (bool, error) {
	fork, err := h.ask(ctx, nil, "merge-base", commit, trunk)
	if git.ExitedWith(err, 1) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	fork = strings.TrimSpace(fork)
	differing := func(from string) ([]string, error) {
		out, err := h.ask(ctx, nil, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, commit, "--")
		return slices.Sorted(slices.Values(splitNUL(out))), err
	}
	changed, err := differing(fork)
	if err != nil || len(changed) == 0 {
		return false, err // Commits that cancel out are in no merge.
	}
	unlike, err := differing(trunk)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(changed, func(name string) bool {
		_, found := slices.BinarySearch(unlike, name)
		return found
	}) {
		return true, nil
	}

	// The trunk has moved on in those files: look for one commit with the very same patch.
	out, err := h.ask(ctx, nil, "--literal-pathspecs", "rev-list", "--reverse", "--no-merges", fork+".."+trunk, "--", changed[0])
	candidates := strings.Fields(out)
	if err != nil || len(candidates) == 0 {
		return false, err
	}
	candidates = candidates[:min(len(candidates), maxCandidates)]
	sums, err := h.patchSums(ctx, append(candidates, commit+" "+fork))
	own, known := sums[commit]
	return err == nil && known && slices.ContainsFunc(candidates, func(c string) bool { return sums[c] == own }), err
}

// patchSums hashes the patch of each commit, which a line may follow with the
// parent to compare it with. Unlike git patch-id, it minds white space.
func (h *history) patchSums(ctx context.Context, lines []string) (map[string][sha256.Size]byte, error) {
	cmd := h.repo.Command(ctx, "diff-tree", "--stdin", "-r", "--binary", "--unified=3", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
	patches, sink := io.Pipe()
	cmd.Env, cmd.Stdin, cmd.Stdout = append(cmd.Env, "GIT_NO_LAZY_FETCH=1"), strings.NewReader(strings.Join(lines, "\n")+"\n"), sink
	go func() {
		_, err := git.Run(cmd)
		sink.CloseWithError(err)
	}()
	return sumPatches(patches)
}

// sumPatches leaves out what differs when one change is made at two points of
// history: the ids of blobs, and the numbers of lines.
func sumPatches(patches io.Reader) (map[string][sha256.Size]byte, error) {
	sums, hash, commit := map[string][sha256.Size]byte{}, sha256.New(), ""
	for src := bufio.NewReader(patches); ; {
		line, err := src.ReadBytes('\n')
		id := bytes.TrimSuffix(line, []byte("\n"))
		starts := (len(id) == 40 || len(id) == 64) && len(bytes.Trim(id, "0123456789abcdef")) == 0
		if commit != "" && (starts || err != nil) {
			sums[commit] = [sha256.Size]byte(hash.Sum(nil))
		}
		switch {
		case errors.Is(err, io.EOF):
			return sums, nil
		case err != nil:
			return nil, err
		case starts:
			commit = string(id)
			hash.Reset()
		case bytes.HasPrefix(line, []byte("@@ ")):
			hash.Write([]byte("@@\n"))
		case !bytes.HasPrefix(line, []byte("index ")):
			hash.Write(line)
		}
	}
}
