package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestManyRepositoriesAreSweptOnceEach(t *testing.T) {
	a := newRepo(t)
	b := a.Repo("../b", "--bare")
	a.Git("worktree", "add", "--quiet", "--detach", "../linked")
	inA, inB, orphan := a.ShellRun("1-InA000", old), b.ShellRun("2-InB000", old), a.Write(a.Tmp+"/cross-review-pr3.Orphan", "x")
	a.Age(old, orphan)
	got := a.In(a.Root).Report(3, "-C", a.Dir, "-C", "linked", "-C", "home", "-C", b.Dir, "reap")
	if len(got.Findings) != 9 || len(got.Errors) != 1 || !strings.Contains(got.Errors[0].Message, "home: not in a git repository") {
		t.Errorf("got %+v", got.Report)
	}
	if repo := got.Of(inB.HeadRef).Repo; repo != b.CommonDir {
		t.Errorf("the ref is said to be in %s", repo)
	}
	a.Reaped(inA)
	b.Reaped(inB)
	a.In(a.Root).Janitor("undo").Exits(0).Prints("Restored 9 items")
	a.Whole(inA)
	b.Whole(inB)
}

func TestAllReposFindsSeenAndRootedOnes(t *testing.T) {
	t.Parallel()
	s := testenv.New(t)
	seen, rooted, unseen, deleted := s.Repo("seen"), s.Repo("home/src/owner/rooted"), s.Repo("unseen"), s.Repo("deleted")
	misconfigured := s.Repo("home/src/misconfigured")
	seen.Janitor("audit").Exits(0)
	deleted.Janitor("audit").Exits(0)
	s.Must(os.RemoveAll(deleted.Dir))
	s.Must(os.Symlink(unseen.Dir, s.Home+"/src/link"))
	s.Config(`roots = ["~/src"]`)
	misconfigured.Write(".janitor.toml", "runs.ttl = 'soon'")
	first, second := seen.ShellRun("1-Seen00", old), rooted.ShellRun("2-Rooted", old)
	third, fourth := unseen.ShellRun("3-Unseen", old), misconfigured.ShellRun("4-Config", old)
	s.Age(0, third.Diff)

	got := s.Report(3, "--all-repos", "reap").Judges(report.Unknown, fourth.Diff)
	if !strings.Contains(got.Errors[0].Message, ".janitor.toml:1") {
		t.Errorf("errors are %v", got.Errors)
	}
	seen.Reaped(first)
	rooted.Reaped(second)
	unseen.Whole(third)
	misconfigured.Whole(fourth)
}

func TestRepositoryThatGitRefusesStopsNoOther(t *testing.T) {
	needRoot(t)
	mine := newRepo(t)
	theirs := mine.Repo("../theirs")
	dead, refused := mine.ShellRun("1-Dead00", old), theirs.ShellRun("2-Live00", 0)
	mine.Age(old, refused.Diff)
	mine.Must(os.Chown(theirs.Dir, 60001, 60001))
	mine.Janitor("-C", theirs.Dir, "-C", ".", "reap").Exits(3).Says("safe.directory")
	mine.Reaped(dead)
	mine.Stays(refused.Marker, refused.Diff)
}
