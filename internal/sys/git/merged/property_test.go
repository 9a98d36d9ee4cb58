package merged

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

// A model file is slots of text between fixed lines. Those are all different in
// the first file, all alike in the second, and binary in the third.
const files, slots = 3, 12

type tree struct {
	text       [files][slots]string
	executable [files]bool
}

// set is an edit of the model. With no slot it flips the file's mode.
type set struct {
	file, slot int
	text       string
}

func (t tree) with(edits ...set) tree {
	for _, e := range edits {
		if e.slot < 0 {
			t.executable[e.file] = !t.executable[e.file]
		} else {
			t.text[e.file][e.slot] = e.text
		}
	}
	return t
}

// history writes a stream for git fast-import.
type history struct {
	*rand.Rand
	stream strings.Builder
	trees  []tree
	trunk  int
	serial int
}

func (h *history) commit(ref string, t tree, parents ...int) int {
	h.trees = append(h.trees, t)
	// Clocks are skewed, so that nothing can lean on dates.
	fmt.Fprintf(&h.stream, "commit refs/heads/%s\nmark :%d\ncommitter T <t@example.com> %d +0000\ndata 6\n%06[2]d\n", ref, len(h.trees), 1e9+len(h.trees)*10+h.IntN(40))
	for i, parent := range parents {
		fmt.Fprintf(&h.stream, "%s :%d\n", []string{"from", "merge"}[i], parent)
	}
	for f := range files {
		var content strings.Builder
		for slot, text := range t.text[f] {
			content.WriteString(text + []string{fmt.Sprintln("line", slot), "}\n}\n}\n}\n", fmt.Sprintln("\x00", slot)}[f])
		}
		fmt.Fprintf(&h.stream, "M %s inline f%d\ndata %d\n%s\n", map[bool]string{true: "755", false: "644"}[t.executable[f]], f, content.Len(), &content)
	}
	return len(h.trees)
}

// apply commits each edit, or with squash all as one, and returns the last commit.
func (h *history) apply(ref string, on int, squash bool, edits ...set) int {
	if squash {
		return h.commit(ref, h.trees[on-1].with(edits...), on)
	}
	for _, e := range edits {
		on = h.commit(ref, h.trees[on-1].with(e), on)
	}
	return on
}

// edits returns edits that no commit has made yet, each in a slot of its own.
func (h *history) edits(n int) (all []set) {
	for _, at := range h.Perm(files * slots)[:n] {
		h.serial++
		all = append(all, set{at / slots, at % slots, fmt.Sprintf("text %06d\n", h.serial)})
	}
	return all
}

// nearly returns the edits with one byte of one changed, added or dropped.
func (h *history) nearly(edits []set) []set {
	edits = slices.Clone(edits)
	e := &edits[h.IntN(len(edits))]
	e.text = []string{
		strings.Replace(e.text, " ", "\t", 1), " " + e.text, strings.Replace(e.text, "\n", "\r\n", 1),
		strings.Replace(e.text, " ", "", 1), strings.Replace(e.text, "x", "X", 1), e.text + "\n",
	}[h.IntN(6)]
	return edits
}

// fates are what may become of a branch. Only those that start with "merged" leave all of it in the trunk.
var fates = []string{
	"merged by a merge", "merged by a rebase", "merged by a squash", "merged by a squash after an update",
	"left alone", "squashed but for a byte", "rebased but for a byte", "squashed in another place", "squashed but for the mode",
	"rebased in part", "squashed, then continued", "squashed, then taken back in part", "made again after a revert", "rebased, with a change in a merge",
}

// branch adds a branch with this fate, while the trunk changes the same files before and after.
func (h *history) branch(name, fate string) {
	all := h.edits(9)
	own, drift, spare := all[:2+h.IntN(2)], all[3:3+h.IntN(4)], all[7]
	if fate == "made again after a revert" {
		before := h.trees[h.trunk-1]
		h.trunk = h.commit("main", before, h.apply("main", h.trunk, true, own...))
	}
	fork := h.trees[h.trunk-1]
	tip := h.apply(name, h.trunk, false, own...)
	h.trunk = h.apply("main", h.trunk, false, drift...)
	land := func(squash bool, edits ...set) { h.trunk = h.apply("main", h.trunk, squash, edits...) }
	switch fate {
	case "merged by a merge":
		h.trunk = h.commit("main", h.trees[h.trunk-1].with(own...), h.trunk, tip)
	case "merged by a rebase":
		land(false, own...)
	case "merged by a squash":
		land(true, own...)
	case "merged by a squash after an update":
		h.commit(name, h.trees[h.trunk-1].with(own...), tip, h.trunk)
		land(false, spare)
		land(true, own...)
	case "squashed but for a byte":
		land(true, h.nearly(own)...)
	case "rebased but for a byte":
		land(false, h.nearly(own)...)
	case "squashed in another place":
		moved := set{own[0].file, (own[0].slot + 1 + h.IntN(slots-1)) % slots, own[0].text}
		land(true, append(slices.Clone(own[1:]), moved)...)
	case "squashed but for the mode":
		h.apply(name, tip, true, set{file: own[0].file, slot: -1})
		land(true, own...)
	case "rebased in part":
		land(false, own[1:]...)
	case "squashed, then continued":
		land(true, own...)
		h.apply(name, tip, true, spare)
	case "squashed, then taken back in part":
		land(true, own...)
		h.apply(name, tip, true, set{own[0].file, own[0].slot, fork.text[own[0].file][own[0].slot]})
		h.trunk = h.apply("main", h.trunk, true, set{own[1].file, own[1].slot, all[8].text})
	case "rebased, with a change in a merge":
		land(false, all[8])
		h.commit(name, h.trees[h.trunk-1].with(own...).with(spare), tip, h.trunk)
		land(false, own...)
	}
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := &history{Rand: rand.New(rand.NewPCG(seed, 0))}
			h.trunk = h.commit("main", tree{})
			fateOf := map[string]string{}
			for i, pick := range h.Perm(4 * len(fates)) {
				name := fmt.Sprint("b", i)
				fateOf[git.Heads+name] = fates[pick%len(fates)]
				h.branch(name, fateOf[git.Heads+name])
			}
			r := testenv.New(t).Repo("app", "--bare")
			r.Feed(h.stream.String(), "git", "fast-import", "--quiet", "--force").Exits(0)
			tips := r.Refs(git.Heads)
			proofs := proveAll(r, tips)
			for name, fate := range fateOf {
				p := proofs[tips[name]]
				if p.Err != nil || (p.How != "") != strings.HasPrefix(fate, "merged") {
					t.Errorf("%s was %s, and got: %v, %v", name, fate, p, p.Err)
				}
			}
		})
	}
}

func proveAll(r *testenv.Repo, tips map[string]string) map[string]Proof {
	repo, err := git.Locate(r.Dir)
	r.Must(err)
	trunks, err := FindTrunks(r.T.Context(), repo)
	r.Must(err)
	var oids []string
	for _, oid := range tips {
		oids = append(oids, oid)
	}
	return Prove(r.T.Context(), repo, trunks.Tips, oids)
}

// FuzzMerge checks that edits lose no byte: merged with no other change, they give the changed text.
func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "c\nb\nx\na")
	f.Add(strings.Repeat("a\nb\nb\n", 200), strings.Repeat("b\na\n", 90))
	f.Add("", "a\n")
	f.Fuzz(func(t *testing.T, base, changed string) {
		for _, sides := range [][2]string{{changed, base}, {base, changed}} {
			if got, clean := merge(base, sides[0], sides[1]); !clean || got != changed {
				t.Errorf("got %q, %v", got, clean)
			}
		}
	})
}

func TestMergeRefusesConflicts(t *testing.T) {
	for _, c := range [][3]string{{"a\nb\n", "a\n", "a\nB\n"}, {"a\n", "a\nx\n", "a\ny\n"}} {
		if got, clean := merge(c[0], c[1], c[2]); clean {
			t.Errorf("%q merged to %q", c, got)
		}
	}
}
