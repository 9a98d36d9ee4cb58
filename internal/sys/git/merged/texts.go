package merged

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/sys/git"
)

// The bounds on what is read to compare changes to a file that the trunk had changed too.
const (
	maxText  = 4 << 20
	maxTexts = 128 << 20
)

// text is a blob.
type text struct {
	// size is negative if the repository lacks it.
	size int
	// needed says that its size did not settle the matter, and read that content is set.
	needed, read bool
	content      string
	// sum adds up a hash of each line, so a change moves it alike wherever it is made.
	sum uint64
}

// texts is by object id.
type texts map[string]*text

// mayBeAlike reports whether two changes that end in different files could still be the same edit.
func mayBeAlike(ours, theirs change) bool {
	if ours.to == theirs.to || !ours.from.regular() || !ours.to.regular() || !theirs.from.regular() || !theirs.to.regular() {
		return false
	}
	if ours.from.mode == ours.to.mode {
		return theirs.from.mode == theirs.to.mode
	}
	return ours.to.mode == theirs.to.mode
}

func blobsOf(ours, theirs change) [4]string {
	return [...]string{ours.from.oid, ours.to.oid, theirs.from.oid, theirs.to.oid}
}

// of returns the blobs of two changes, if those make a file grow alike.
func (t texts) of(ours, theirs change) (four [4]*text, alike bool) {
	if !mayBeAlike(ours, theirs) {
		return four, false
	}
	for i, oid := range blobsOf(ours, theirs) {
		if four[i] = t[oid]; four[i].size < 0 {
			return four, false
		}
	}
	return four, four[1].size-four[0].size == four[3].size-four[2].size
}

// sameChange reports whether theirs is ours, made to a file that may have changed elsewhere.
func (t texts) sameChange(ours, theirs change) bool {
	if ours.to == theirs.to {
		return true
	}
	b, alike := t.of(ours, theirs)
	if !alike || !b[0].read || !b[1].read || !b[2].read || !b[3].read || b[1].sum-b[0].sum != b[3].sum-b[2].sum {
		return false
	}
	result, clean := merge(b[0].content, b[1].content, b[2].content)
	return clean && result == b[3].content
}

// explain notes what may have hidden a match for the patch.
func (t texts) explain(p *patch, proof *Proof) {
	for _, ch := range p.changes {
		for _, b := range [...]*text{t[ch.from.oid], t[ch.to.oid]} {
			if b != nil && b.size < 0 {
				proof.Doubt = doubtPartial
			} else if b != nil && b.needed && !b.read {
				proof.Doubt = doubtLarge
			}
		}
	}
}

// readTexts reads what [texts.sameChange] needs for the pairs.
func readTexts(ctx context.Context, repo *git.Repo, pairs iter.Seq2[change, change]) (texts, error) {
	t := texts{}
	for ours, theirs := range pairs {
		if !mayBeAlike(ours, theirs) {
			continue
		}
		for _, oid := range blobsOf(ours, theirs) {
			if t[oid] == nil {
				t[oid] = &text{size: -1}
			}
		}
	}
	if err := t.readSizes(ctx, repo); err != nil {
		return nil, err
	}
	for ours, theirs := range pairs {
		if four, alike := t.of(ours, theirs); alike {
			for _, b := range four {
				b.needed = true
			}
		}
	}
	return t, t.readContents(ctx, repo)
}

func (t texts) readSizes(ctx context.Context, repo *git.Repo) error {
	oids := slices.Collect(maps.Keys(t))
	if len(oids) > 0 && repo.Partial() { // There, some versions of cat-file die of a blob that they may not fetch.
		out, err := repo.Ask(ctx, oids, "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
		if oids = strings.Fields(out); err != nil {
			return err
		}
	}
	if len(oids) == 0 {
		return nil
	}
	out, err := repo.Ask(ctx, oids, "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return err
	}
	for answer := range strings.Lines(out) {
		oid, size, _ := strings.Cut(strings.TrimSpace(answer), " ")
		n, err := strconv.Atoi(size)
		if err != nil || t[oid] == nil {
			return fmt.Errorf("the blob %s is %s: run git fsck", oid, size)
		}
		t[oid].size = n
	}
	return nil
}

// readContents takes the smallest first, as far as the bounds allow.
func (t texts) readContents(ctx context.Context, repo *git.Repo) error {
	var oids []string
	total := 0
	for _, oid := range slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[a].size-t[b].size, strings.Compare(a, b)) }) {
		if b := t[oid]; b.needed && b.size <= maxText && total+b.size <= maxTexts {
			oids, total = append(oids, oid), total+b.size
		}
	}
	if len(oids) == 0 {
		return nil
	}
	var all strings.Builder
	all.Grow(total + len(oids)*(len(oids[0])+2))
	cmd := repo.Offline(ctx, oids, "cat-file", "--buffer", "--batch=%(objectname)")
	cmd.Stdout = &all
	if _, err := git.Run(cmd); err != nil {
		return err
	}
	out, seed := all.String(), maphash.MakeSeed()
	for _, oid := range oids {
		b := t[oid]
		rest, ok := strings.CutPrefix(out, oid+"\n")
		if !ok || len(rest) <= b.size {
			return fmt.Errorf("git cat-file did not give the blob %s", oid)
		}
		b.content, b.read, out = rest[:b.size], true, rest[b.size+1:]
		for one := range strings.Lines(b.content) {
			b.sum += maphash.String(seed, one)
		}
	}
	return nil
}
