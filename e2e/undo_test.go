package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

var storedTime = regexp.MustCompile(`"(time|until)":"([^"]+)"`)

// backdate makes the journals and holds of some stores that much older.
func backdate(s *testenv.Sandbox, by time.Duration, stores ...string) {
	s.T.Helper()
	for _, dir := range stores {
		files, err := filepath.Glob(dir + "/journal/*.jsonl")
		s.Must(err)
		if s.Exists(dir + "/holds.json") {
			files = append(files, dir+"/holds.json")
		}
		for _, file := range files {
			s.Write(file, storedTime.ReplaceAllStringFunc(s.Read(file), func(field string) string {
				parts := storedTime.FindStringSubmatch(field)
				then, err := time.Parse(time.RFC3339Nano, parts[2])
				s.Must(err)
				return `"` + parts[1] + `":"` + then.Add(-by).Format(time.RFC3339Nano) + `"`
			}))
		}
	}
}

func TestUndoOutlastsGC(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Git("update-ref", "refs/cr/pr2-Tree00", r.Dangling("a tree")+"^{tree}")
	r.Git("update-ref", "refs/cr/pr3-Blob00", r.Dangling("a blob")+":file")
	r.Git("tag", "-m", "a tag", "v1", r.Dangling("a tag"))
	r.Git("update-ref", "refs/cr/pr4-Tag000", "refs/tags/v1")
	r.Git("tag", "--delete", "v1")
	before, newest := r.Refs("refs"), r.Git("rev-parse", "HEAD")

	r.Janitor("reap").Exits(0).Prints("janitor undo 1")
	noRuns(r)
	if log := r.Git("log", "--all", "--format=%H %s"); strings.Index(log, "janitor") < strings.Index(log, newest) {
		t.Errorf("the keep-alive commit comes before the user's:\n%s", log)
	}
	gc(r)
	fsck(r)
	r.Janitor("undo").Exits(0).Prints("Restored 7 items")
	if after := r.Refs("refs"); !maps.Equal(before, after) {
		t.Errorf("refs were %v, and are %v", before, after)
	}
	if got := r.Read(run.Diff); got != "diff of 1-Dead00\n" {
		t.Errorf("the diff is %q", got)
	}
	fsck(r)
	r.Janitor("reap").Exits(0).Prints("Nothing to do")
	r.Janitor("undo").Exits(1).Says("nothing to undo")
	r.Janitor("undo", "1").Exits(1).Says("has been undone")
	r.Janitor("log").Exits(0).Prints("undone", "refs: 5")
}

func TestUndoNeverOverwrites(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Janitor("reap").Exits(0)
	r.Write(run.Diff, "new work")
	r.Git("update-ref", run.HeadRef, "HEAD")
	r.Janitor("undo").Exits(3).Says("could not restore 2 items").Prints("another file is there", run.HeadSHA)
	if refs := r.Refs("refs/cr"); r.Read(run.Diff) != "new work" || refs[run.HeadRef] != run.BaseSHA || refs[run.BaseRef] == "" {
		t.Fatalf("diff %q, refs %v", r.Read(run.Diff), refs)
	}
	r.Must(os.Remove(run.Diff))
	r.Git("update-ref", "-d", run.HeadRef)
	gc(r)
	r.Janitor("undo").Exits(0).Prints("Restored 2 items")
	r.Whole(run)
}

func TestUndoWalksBackAndSkipsEmptySweeps(t *testing.T) {
	r := newRepo(t)
	other := r.Repo("../other")
	first := r.ShellRun("1-First0", old)
	r.Janitor("reap").Exits(0)
	second, orphan := r.ShellRun("2-Second", old), r.Write(r.Tmp+"/cross-review-pr9.Orphan", "x")
	r.Age(old, orphan)
	r.Janitor("reap").Exits(0)
	theirs := other.ShellRun("3-Theirs", old)
	other.Janitor("reap").Exits(0).Prints("undo 3")
	r.Janitor("reap").Exits(0)

	r.Must(os.RemoveAll(r.Tmp))
	r.Janitor("undo").Exits(0).Prints("5 items of sweep 2")
	r.Whole(second)
	r.Stays(orphan)
	r.Reaped(first)
	r.Janitor("undo").Exits(0)
	r.Whole(first)
	other.Reaped(theirs)
	r.In(r.Root).Janitor("--all-repos", "undo", "3").Exits(0)
	other.Whole(theirs)
}

func TestUndoOfOneKindRenewsTheRun(t *testing.T) {
	for _, kind := range []string{"refs", "diffs", "markers"} {
		t.Run(kind, func(t *testing.T) {
			p := newProject(t)
			owner := p.Sleeper()
			run := begin(p.Sandbox, "--owner-pid", owner.PID())
			owner.KillGroup()
			p.Janitor("reap", kind).Exits(0).Prints("reaped")
			p.Janitor("undo").Exits(0)
			p.Janitor("reap").Exits(0)
			p.Whole(run)
		})
	}
}

func TestRestoredDiffOfAnotherRepositoryIsLeftAlone(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Janitor("audit").Exits(0)
	outside := r.In(r.Root)
	outside.Report(0, "reap").Did(report.Reaped, run.Diff)
	outside.Janitor("undo").Exits(0)
	outside.Report(0, "reap").Judges(report.Held, run.Diff)
	r.Whole(run)
}

func TestTrashExpires(t *testing.T) {
	r := newRepo(t)
	store := r.CommonDir + "/janitor"
	first := r.ShellRun("1-First0", old)
	r.Janitor("reap").Exits(0)
	backdate(r.Sandbox, 2*time.Hour, store)
	second := r.ShellRun("2-Second", old)
	r.Janitor("reap").Exits(0)
	backdate(r.Sandbox, week-time.Hour, store)

	r.Janitor("reap").Exits(0)
	gc(r)
	r.Gone(store+"/trash/1", store+"/journal/1.jsonl")
	r.Run("git", "cat-file", "-e", first.HeadSHA).Exits(1)
	r.Janitor("undo", "1").Exits(1).Says("expired")
	r.Janitor("undo", "2").Exits(0)
	r.Whole(second)
}

func TestTrashListAndEmpty(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Janitor("reap").Exits(0)
	var trash struct {
		Sweeps []struct {
			Items []struct{ Target, Path string }
		}
	}
	r.Must(json.Unmarshal([]byte(r.Janitor("trash", "list", "--format", "json").Exits(0).Stdout), &trash))
	paths := map[string]string{}
	for _, it := range trash.Sweeps[0].Items {
		paths[it.Target] = it.Path
	}
	if len(paths) != 4 || r.Read(paths[run.Diff]) != "diff of 1-Dead00\n" {
		t.Errorf("the trash lists %v", paths)
	}
	r.Janitor("trash", "empty", "5").Exits(1)
	r.Janitor("trash", "empty").Exits(0).Prints("Emptied 1 sweep")
	r.Gone(paths[run.Diff], r.CommonDir+"/refs/janitor-trash-1-ref")
	r.Janitor("undo", "1").Exits(1).Says("emptied")
}

func TestNoTrashKeepsNothing(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	if got := r.Report(0, "reap", "--no-trash").Did(report.Reaped, run.Targets()...); got.Sweep != 0 || len(r.Refs("refs/janitor-*")) > 0 {
		t.Errorf("sweep %d, refs %v", got.Sweep, r.Refs("refs/janitor-*"))
	}
	r.Reaped(run)
	r.Janitor("undo", "1").Exits(1).Says("--no-trash")
}

func TestUndoAfterARepositoryIsRenamed(t *testing.T) {
	for _, from := range []string{"inside", "outside"} {
		t.Run(from, func(t *testing.T) {
			s := newShop(t)
			w, scratch, run := s.worktree("w"), s.scratch(1), s.ShellRun("1-Dead00", old)
			s.idle(w, scratch, s.Write(s.CommonDir+"/objects/pack/tmp_pack_Ab12Cd", "half"))
			s.Report(0, "reap", "worktrees", "state", "git", "markers", "refs", "diffs").Did(report.Reaped, w, scratch, run.Marker)
			s.Must(os.Rename(s.Dir, s.Dir+"-new"))
			renamed := s.In(s.Home).OpenRepo(s.Dir + "-new")
			if from == "outside" {
				s.In(s.Home).Janitor("undo").Exits(3).Says(s.Dir, "janitor undo 1")
			}
			renamed.Janitor("undo").Exits(0)
			renamed.Stays(scratch, run.Diff, ".git/cr-runs/"+run.Key, ".git/objects/pack/tmp_pack_Ab12Cd")
			renamed.In(".claude/worktrees/w").Git("status")
			s.Gone(s.Dir)
		})
	}
}

func TestWhatComesBackHasItsWholeIdleLimit(t *testing.T) {
	s := newShop(t)
	scratch, branch, shaped := s.scratch(1), "refs/heads/claude/done", "refs/tool/1600000000000"
	s.Git("branch", "claude/done")
	s.Git("update-ref", shaped, "HEAD")
	s.idle(scratch)
	s.Config("[[shapes]]\nref = 'refs/tool/{epoch_ms}'\nttl = '3d'")
	s.clean(0).Did(report.Reaped, scratch, branch, shaped)
	s.Janitor("undo").Exits(0)
	later := func(days time.Duration) testenv.Report {
		backdate(s.Sandbox, days*24*time.Hour+time.Hour, s.CommonDir+"/janitor", s.Home+"/.local/state/janitor")
		return s.clean(0)
	}
	later(2).Did(report.Kept, scratch, branch, shaped)
	later(4).Did(report.Kept, scratch, branch).Did(report.Reaped, shaped)
	later(1).Did(report.Reaped, scratch, branch)
}
