package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

// fill leaves no free block on the file system of dir.
func fill(s *testenv.Sandbox, dir string) string {
	s.T.Helper()
	filler := filepath.Join(dir, "filler")
	if s.Run("dd", "if=/dev/zero", "of="+filler, "bs=4k", "count=100000").Status == 0 {
		s.T.Fatal("the disk did not fill up")
	}
	return filler
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	disk := s.Mount("disk", "2m")
	s.Write(disk+"/tmp/.keep", "")
	s.Write(disk+"/state/.keep", "")
	r := s.With("TMPDIR="+disk+"/tmp", "JANITOR_TEMP_DIRS="+disk+"/tmp", "XDG_STATE_HOME="+disk+"/state").Repo("disk/repo")
	dead, live := r.ShellRun("1-Dead00", old), r.ShellRun("2-Live00", 0)
	r.Age(old, r.Write(dead.Diff, strings.Repeat("x", 100<<10)))
	r.Git("pack-refs", "--all")
	fill(r.Sandbox, disk)

	r.Janitor("reap").Exits(3).Says("no space left", "janitor clean --yes --free", "--no-trash")
	r.Whole(dead, live)
	r.Janitor("run", "touch", live.Key).Exits(0)
	r.Janitor("run", "begin", "--pr", "7", "--no-fetch").Exits(3).Says("no space left")
	r.Janitor("reap", "--no-trash").Exits(0)
	r.Reaped(dead)
	r.Whole(live)
	r.Janitor("run", "end", live.Key).Exits(0)
	noRuns(r)
}

func TestTrashOnAnotherFileSystem(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	tmp, disk := s.Mount("other-tmp", "4m"), s.Mount("disk", "1m")
	r := s.With("TMPDIR="+tmp, "JANITOR_TEMP_DIRS="+tmp).Repo("disk/repo")
	fits, huge := r.ShellRun("1-Fits00", old), r.ShellRun("2-Huge00", old)
	r.Must(os.Chmod(fits.Diff, 0o600))
	r.Age(old, r.Write(huge.Diff, strings.Repeat("x", 2<<20)))

	got := r.Report(3, "reap").Did(report.Reaped, fits.Targets()...).Did(report.Failed, huge.Diff).Did(report.Kept, huge.Marker)
	if reason := got.Of(huge.Diff).Reason; !strings.Contains(reason, "--no-trash") {
		t.Errorf("no way out in %q", reason)
	}
	r.Janitor("undo").Exits(0)
	r.Whole(fits, huge)
	if info, _ := os.Stat(fits.Diff); info.Mode().Perm() != 0o600 || r.Read(fits.Diff) != "diff of 1-Fits00\n" || len(r.Read(huge.Diff)) != 2<<20 {
		t.Errorf("a diff came back changed: %v", info.Mode())
	}
	r.Janitor("reap").Exits(0).Prints("Nothing to do")
	if strings.Contains(tree(r.Sandbox, disk, tmp), ".tmp") {
		t.Errorf("half a copy is left:\n%s", tree(r.Sandbox, disk, tmp))
	}
}

func TestTrashThatCannotBeWrittenReapsNothing(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Write(r.CommonDir+"/janitor/journal", "in the way")
	r.Janitor("reap").Exits(3).Says("cannot write the trash", "--no-trash")
	r.Whole(run)
	r.Janitor("reap", "--no-trash").Exits(0)
	r.Reaped(run)
}

func TestReadOnlyGitDir(t *testing.T) {
	r := newRepo(t)
	run, orphan := r.ShellRun("1-Dead00", old), r.Write(r.Tmp+"/cross-review-pr2.Orphan", "x")
	r.Age(old, orphan)
	u := newUser(r.Sandbox, 60001)
	u.own(r.Dir, run.Diff, orphan)
	r.Run("chmod", "-R", "a-w", r.CommonDir).Exits(0)
	u.run("audit").Exits(0).Prints("5 dead")
	u.run("reap").Exits(3).Says("permission denied")
	u.run("run", "begin", "--pr", "7", "--no-fetch").Exits(3).Says("permission denied")
	r.Gone(orphan)
	r.Stays(run.Marker, run.Diff, filepath.Join(r.CommonDir, run.HeadRef))
}

func TestUsersOfAStickyTempDirReapOnlyTheirOwn(t *testing.T) {
	needRoot(t)
	t.Parallel()
	s := testenv.New(t)
	users := []user{newUser(s, 60001), newUser(s, 60002)}
	var diffs []string
	for i, u := range users {
		diffs = append(diffs, s.Write(fmt.Sprintf("%s/cross-review-pr%d.Orphan", s.Tmp, i), "x"))
		u.own(diffs[i])
	}
	s.Age(old, diffs...)
	s.Report(0, "audit", "--all").Judges(report.Foreign, diffs...)
	s.Janitor("reap").Exits(0)
	s.Stays(diffs...)
	users[0].run("reap").Exits(0)
	s.Gone(diffs[0])
	s.Stays(diffs[1])
	users[1].run("undo").Exits(1)

	// Another user takes the name while the diff is in the trash.
	s.Must(os.Symlink(diffs[1], diffs[0]))
	users[1].own(diffs[0])
	users[0].run("undo").Exits(3).Prints("another file is there")
	s.Must(os.Remove(diffs[0]))
	users[0].run("undo").Exits(0)
	s.Stays(diffs...)
}

func TestAnotherUsersRunIsForeign(t *testing.T) {
	needRoot(t)
	r := newRepo(t)
	theirs, mine := r.ShellRun("1-Theirs", old), r.ShellRun("2-Mine00", old)
	r.Must(os.Chown(theirs.Marker, 60001, 60001))
	r.Janitor("reap").Exits(0)
	r.Janitor("run", "end", theirs.Key).Exits(3).Says("another user's")
	r.Whole(theirs)
	r.Reaped(mine)
}

func TestTornJournal(t *testing.T) {
	tears := map[string]struct {
		tear func(journal string) string
		// says is the error of undo; with none, undo restores everything.
		says string
	}{
		"a torn settlement": {func(j string) string { return j + "\n" + `{"spared":[1,` }, ""},
		"zeros at the end":  {func(j string) string { return j + strings.Repeat("\x00", 100) }, ""},
		"a torn entry":      {func(j string) string { return j[:strings.LastIndex(j, `"target"`)] }, "1 of its entries are lost"},
		"a torn header":     {func(j string) string { return j[:20] }, "cannot read sweep 1"},
		"a newer format":    {func(j string) string { return strings.Replace(j, `"version":1`, `"version":2`, 1) }, "newer janitor"},
	}
	for name, c := range tears {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			store := r.CommonDir + "/janitor"
			first := r.ShellRun("1-First0", old)
			r.Janitor("reap").Exits(0)
			r.Write(store+"/journal/1.jsonl", c.tear(r.Read(store+"/journal/1.jsonl")))
			unfinished := r.Write(store+"/journal/.janitor-1.tmp", `{"vers`)

			second := r.ShellRun("2-Second", old)
			r.Janitor("reap").Exits(0).Prints("undo 2")
			r.Gone(unfinished)
			r.Janitor("log").Exits(0)
			r.Janitor("undo").Exits(0)
			r.Whole(second)
			gc(r)
			if c.says == "" {
				r.Janitor("undo").Exits(0)
				r.Whole(first)
				return
			}
			r.Janitor("undo").Exits(3).Says(c.says)
			r.Git("cat-file", "-e", first.HeadSHA)
			r.Stays(store + "/trash/1/4-1-First0")
			r.Janitor("trash", "empty", "1").Exits(0)
			r.Gone(store + "/trash/1")
		})
	}
}
