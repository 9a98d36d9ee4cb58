package debris_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

const mib = 1 << 20

// blob stores that many bytes, which do not compress.
func blob(r *testenv.Repo, size int, seed byte) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return strings.TrimSpace(r.Feed(string(data), "git", "-c", "core.compression=0", "hash-object", "-w", "--stdin").Exits(0).Stdout)
}

func treeOf(r *testenv.Repo, blobs ...string) string {
	var entries strings.Builder
	for _, oid := range blobs {
		entries.WriteString("100644 blob " + oid + "\t" + oid + "\n")
	}
	return strings.TrimSpace(r.Feed(entries.String(), "git", "mktree").Exits(0).Stdout)
}

const checkpoints = "[[shapes]]\nname = \"checkpoint\"\nref = \"refs/checkpoints/{epoch_s}\"\nttl = \"1d\"\n"

func checkpoint(r *testenv.Repo, age time.Duration, oid string) string {
	ref := fmt.Sprint("refs/checkpoints/", time.Now().Add(-age).Unix())
	r.Git("update-ref", ref, oid)
	return ref
}

func weighs(t *testing.T, f report.Finding, mebibytes int64) {
	t.Helper()
	if off := f.Size - mebibytes*mib; off < -mib/4 || off > mib/4 {
		t.Errorf("%s weighs %d, want about %d MiB", f.Target, f.Size, mebibytes)
	}
}

func hasRule(r testenv.Report, rule string) bool {
	return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Rule == rule })
}

func TestWeightUntilGC(t *testing.T) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) {
		r.Config(checkpoints)
		r.Git("config", "core.compression", "0")
		ref, objects := checkpoint(r, old, r.Git("commit-tree", "-m", "big", treeOf(r, blob(r, 101*mib, 1)))), r.CommonDir+"/objects"
		before := r.Report(0, "audit")
		if weighs(t, before.Of(ref), 101); len(before.Findings) != 1 {
			t.Errorf("got %+v", before.Findings)
		}
		if size := r.Report(0, "reap").Did(report.Reaped, ref).Of(ref).Size; size != 0 {
			t.Errorf("the sweep has weighed %d bytes", size)
		}
		if f := r.Report(0, "audit").Of(objects); f.Rule != "kept-for-undo" || f.Size != 0 {
			t.Errorf("with the ref in the trash, got %+v", f)
		}
		r.Janitor("trash", "empty").Exits(0)
		r.Janitor("reap", "git").Exits(0)
		f := r.Report(0, "audit").Of(objects)
		weighs(t, f, 101)
		_, command, _ := strings.Cut(f.Fix, ": ")
		r.Run("sh", "-c", command).Exits(0)
		r.Janitor("audit").Exits(0).Prints("Nothing to do")
	})
}

func TestGarbageInPacks(t *testing.T) {
	r := newRepo(t)
	r.Git("config", "core.compression", "0")
	for i, size := range []int{60 * mib, 45 * mib} {
		r.Git("tag", fmt.Sprint("t", i), blob(r, size, byte(i)))
	}
	r.Git("repack", "-adq", "--window=0")
	r.Git("tag", "-d", "t0")
	r.Janitor("audit").Exits(0).Prints("Nothing to do")
	r.Git("tag", "-d", "t1")
	weighs(t, r.Report(0, "audit").Of(r.CommonDir+"/objects"), 105)
}

func TestNoByteIsWeighedTwice(t *testing.T) {
	r := newRepo(t)
	r.Config(checkpoints)
	var blobs []string
	for i := range 6 {
		blobs = append(blobs, blob(r, mib, byte(i)))
	}
	inTrunk, ofDead, withLive, ofOne, ofTree, ofRun := blobs[0], blobs[1], blobs[2], blobs[3], blobs[4], blobs[5]
	commit := func(blobs ...string) string {
		return r.Git("commit-tree", "-p", "HEAD", "-m", "c", treeOf(r, blobs...))
	}
	first := checkpoint(r, 2*old, commit(inTrunk, ofDead, withLive))
	second := checkpoint(r, old, commit(ofDead, ofOne))
	tree := checkpoint(r, 3*old, treeOf(r, ofTree))
	live := checkpoint(r, time.Hour, commit(withLive))
	run := r.ShellRun("1-Dead00", old)
	r.Git("update-ref", run.HeadRef, commit(ofRun))
	r.Git("reset", "--quiet", "--soft", commit(inTrunk))
	r.Git("commit", "--quiet", "-m", "The trunk has it only in its past")

	found := r.Report(0, "audit", "--all")
	weighs(t, report.Finding{Target: "both dead commits", Size: found.Of(first).Size + found.Of(second).Size}, 2)
	for ref, mebibytes := range map[string]int64{tree: 1, live: 1, run.HeadRef: 1, run.BaseRef: 0} {
		weighs(t, found.Of(ref), mebibytes)
	}
}

func TestPileOfLooseRefs(t *testing.T) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) {
		head, pile := r.Git("rev-parse", "HEAD"), r.CommonDir+"/refs"
		if r.Exists(r.CommonDir + "/reftable") {
			var script strings.Builder
			for i := range 10_000 {
				fmt.Fprintf(&script, "create refs/tool/%d %s\n", i, head)
			}
			r.Feed(script.String(), "git", "update-ref", "--stdin").Exits(0)
			r.Janitor("audit").Exits(0).Prints("Nothing to do") // A reftable has no loose refs.
			return
		}
		first := r.Write(pile+"/bisect/never-packed", head+"\n")
		r.Must(os.Mkdir(pile+"/tool", 0o755))
		for i := range 9_998 {
			r.Must(os.Link(first, fmt.Sprint(pile, "/tool/", i)))
		}
		r.Janitor("audit", "git").Exits(0).Prints("Nothing to do")
		r.Git("tag", "one-more")
		before := r.Refs("refs")
		r.Report(0, "audit").Judges(report.Dead, pile)
		r.Janitor("reap").Exits(0)
		r.Stays(pile + "/tool/1")

		lock := plant(r, time.Minute, "packed-refs.lock")
		r.Report(0, "reap", "git").Judges(report.Held, pile)
		r.Age(old, lock...)
		r.Report(0, "reap", "git").Did(report.Reaped, pile, lock[0])
		if r.Gone(pile + "/tool/1"); !maps.Equal(before, r.Refs("refs")) || hasRule(r.Report(0, "audit"), "loose-refs") {
			t.Error("packing has changed a ref, or left the pile")
		}
		r.Janitor("undo").Exits(0)
	})
}

func TestStrandedLockIsReportedAtOnce(t *testing.T) {
	testenv.EachFormat(t, func(t *testing.T, r *testenv.Repo) {
		lock := plant(r, time.Minute, "index.lock")[0]
		r.Janitor("audit").Exits(0).Prints("Nothing to do")
		r.Age(6*time.Hour, lock)
		open, err := os.Open(lock)
		r.Must(err)
		holder := r.Command("sleep", "600")
		holder.Stdin = open
		p := r.Start(holder)
		r.Must(open.Close())
		r.Janitor("audit").Exits(0).Prints("Nothing to do")
		p.KillGroup()

		r.Eventually("the lock is reported", func() bool { return hasRule(r.Report(0, "audit"), "stranded-lock") })
		r.Report(0, "reap", "git").Judges(report.Live, lock).Did(report.Kept, lock)
		r.Stays(lock)
		r.Report(0, "reap", "--force", lock).Did(report.Reaped, lock)
	})
}
