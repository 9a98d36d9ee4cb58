package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestTheMainJob(t *testing.T) {
	p := newProject(t)
	owner := p.Sleeper()
	out := p.Run("sh", "-ec", `eval "$(janitor run begin --pr 7 --owner-pid "$0")"
		printf '%s\n' "$RUN" "$RUNMARK" "$PRREF" "$BASEREF" "$DIFFPATH" "$HEAD_SHA" "$BASE_SHA" "$SID"`, owner.PID()).Exits(0).Stdout
	v := strings.Fields(out)
	run := testenv.Run{Key: v[0], Marker: v[1], HeadRef: v[2], BaseRef: v[3], Diff: v[4], HeadSHA: v[5], BaseSHA: v[6]}
	want := testenv.Run{
		Key: "7-" + v[7], Marker: p.CommonDir + "/cr-runs/7-" + v[7], HeadRef: "refs/cr/pr7-" + v[7], BaseRef: "refs/cr/base7-" + v[7],
		Diff: p.Tmp + "/cross-review-pr7." + v[7], HeadSHA: p.head, BaseSHA: p.upstream.Git("rev-parse", "trunk"),
	}
	if run != want || parseRun(p.Sandbox, p.Janitor("run", "show", run.Key, "--format", "json")) != want {
		t.Fatalf("got %+v, want %+v", run, want)
	}
	diff := p.Read(run.Diff)
	if info, _ := os.Stat(run.Diff); info.Mode().Perm() != 0o600 || diff != p.Git("diff", run.BaseRef+"..."+run.HeadRef)+"\n" {
		t.Errorf("the diff has mode %v and reads:\n%s", info.Mode(), diff)
	}
	p.Gone(p.CommonDir + "/FETCH_HEAD")
	p.Janitor("audit", "--fail-on", "low").Exits(0)

	owner.KillGroup()
	p.Report(1, "audit", "--fail-on", "medium").Judges(report.Dead, run.Targets()...)
	p.Janitor("reap").Exits(0)
	p.Reaped(run)
	p.Janitor("run", "touch", run.Key).Exits(1).Says("is gone", "janitor undo 1")
	p.Gone(run.Marker)
	gc(p.Repo)
	p.Janitor("undo").Exits(0)
	p.Janitor("reap").Exits(0)
	p.Whole(run)
	if p.Read(run.Diff) != diff {
		t.Error("the diff came back changed")
	}
	fsck(p.Repo)

	p.Janitor("run", "list").Exits(0).Prints(run.Key, "live")
	p.Janitor("run", "end", run.Key).Exits(0)
	p.Janitor("run", "end", run.Key).Exits(0)
	noRuns(p.Repo)
	p.Janitor("run", "show", run.Key).Exits(1)
}

func TestBeginSweepsAndSurvivesAFailedSweep(t *testing.T) {
	p := newProject(t)
	dead, garbled := p.ShellRun("1-Dead00", old), p.ShellRun("2-Garble", old)
	p.Write(garbled.Marker, "???")
	result := p.Janitor("run", "begin", "--pr", "7", "--format", "json").Says("could not finish", "janitor undo 1")
	p.Whole(parseRun(p.Sandbox, result), garbled)
	p.Reaped(dead)
}

func TestFailedBeginLeavesNothing(t *testing.T) {
	p := newProject(t)
	p.upstream.Git("update-ref", "refs/pull/8/head", p.upstream.Dangling("unrelated"))
	p.upstream.Git("update-ref", "refs/pull/9/head", "trunk~1")
	for _, c := range []struct {
		args   string
		status int
		says   []string
	}{
		{"--pr 404", 3, []string{"pull request 404 is not on hub"}},
		{"--pr 7 --head 0123456789", 1, []string{p.head, "0123456789"}},
		{"--pr 8", 3, []string{"no merge base"}},
		{"--pr 9", 3, []string{"is empty"}},
		{"--pr 7 --base nope", 2, []string{"refs/heads/nope", "--base"}},
		{"--pr 7 --remote /nowhere", 3, []string{"cannot reach /nowhere"}},
		{"--pr 7 --remote=--upload-pack=false", 3, []string{"cannot reach"}},
		{"--pr 7 --owner-pid 1073741823", 2, []string{"no such process"}},
		{"--pr 7 --head=", 2, []string{"--head is empty"}},
		{"--pr 7 --head main", 2, []string{"not a commit's SHA"}},
		{"--pr 0", 2, []string{"1 or more"}},
	} {
		if out := p.Janitor(append([]string{"run", "begin"}, strings.Fields(c.args)...)...).Exits(c.status).Says(c.says...).Stdout; out != "" {
			t.Errorf("%s printed %q", c.args, out)
		}
		noRuns(p.Repo)
	}
	p.With("TMPDIR="+p.Root+"/missing").Janitor("run", "begin", "--pr", "7").Exits(3).Says("TMPDIR")
	noRuns(p.Repo)

	reader, writer, err := os.Pipe()
	p.Must(err)
	defer writer.Close()
	p.Must(reader.Close())
	cmd := p.Command("janitor", "run", "begin", "--pr", "7")
	cmd.Stdout = writer
	p.Start(cmd).Wait().Exits(3).Says("cannot print")
	noRuns(p.Repo)

	p.Whole(begin(p.Sandbox, "--head", strings.ToUpper(p.head[:8])))
}

func TestInterruptedBeginRollsBack(t *testing.T) {
	p := newProject(t)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		reached := p.Path("../reached" + sig.String())
		slow := wrapGit(p.Sandbox, fmt.Sprintf(`case "$*" in *diff-tree*) : >'%s'; exec sleep 3600;; esac`, reached))
		running := slow.Start(slow.Command("janitor", "run", "begin", "--pr", "7"))
		p.Eventually("the diff is being written", func() bool { return p.Exists(reached) })
		p.Janitor("reap").Exits(0).Prints("4 live")
		running.Signal(sig)
		running.Wait().Exits(3).Says("was not begun")
		noRuns(p.Repo)
	}
}

func TestDiffIgnoresTheUsersSettings(t *testing.T) {
	p := newProject(t)
	p.upstream.Git("checkout", "--quiet", "--detach", p.head)
	p.upstream.Git("update-ref", "refs/pull/7/head", p.upstream.Commit("sub/blob.bin", "\x00\x01\x02"))
	p.upstream.Git("checkout", "--quiet", "trunk")
	for _, setting := range []string{
		"color.ui=always", "color.diff=always", "diff.noprefix=true", "diff.external=false", "diff.mnemonicPrefix=true",
		"diff.context=0", "diff.relative=true", "fetch.prune=true", "fetch.pruneTags=true",
	} {
		key, value, _ := strings.Cut(setting, "=")
		p.Git("config", "--global", key, value)
	}
	p.Write("deep/.keep", "")
	p.Git("tag", "mine")
	run := begin(p.In("deep").With("GIT_EXTERNAL_DIFF=false"))
	p.Git("apply", run.Diff)
	if p.Read("sub/blob.bin") != "\x00\x01\x02" || !p.Exists("feature.txt") || p.Exists("later.txt") || len(p.Refs("refs/tags")) != 1 {
		t.Errorf("the diff was:\n%s", p.Read(run.Diff))
	}
}

func TestRemoteAndBaseAreDetected(t *testing.T) {
	p := newProject(t)
	fork := p.Sandbox.Repo("../fork")
	p.Git("remote", "add", "origin", fork.Dir)
	if run := begin(p.Sandbox); run.HeadSHA != p.head {
		t.Errorf("the head is %s", run.HeadSHA)
	}
	fork.Git("update-ref", "refs/pull/7/head", "HEAD")
	p.Janitor("run", "begin", "--pr", "7").Exits(2).Says("hub and origin", "--remote")
	p.Whole(begin(p.Sandbox, "--remote", "file://"+p.upstream.Dir))
	p.Git("config", "remote.hub.gh-resolved", "base")
	p.Whole(begin(p.Sandbox))

	gitlab := p.open("refs/merge-requests/12/head", "trunk", "mr.txt")
	if run := begin(p.Sandbox, "--pr", "12"); run.HeadSHA != gitlab {
		t.Errorf("the head is %s", run.HeadSHA)
	}

	release := p.open("refs/heads/release", "trunk~1", "release.txt")
	fix := p.open("refs/pull/13/head", "release", "fix.txt")
	p.upstream.Git("update-ref", "refs/pull/13/merge", p.upstream.Git("commit-tree", "-m", "trial", "-p", release, "-p", fix, fix+"^{tree}"))
	if run := begin(p.Sandbox, "--pr", "13"); run.BaseSHA != release || strings.Contains(p.Read(run.Diff), "release.txt") {
		t.Errorf("the base is %s, want %s", run.BaseSHA, release)
	}
	p.upstream.Git("branch", "release-twin", release)
	p.Janitor("run", "begin", "--pr", "13").Exits(2).Says("--base")

	p.upstream.Git("symbolic-ref", "HEAD", "refs/heads/unborn")
	p.Janitor("run", "begin", "--pr", "7").Exits(2).Says("--base")
	p.Whole(begin(p.Sandbox, "--base", "trunk"))

	fork.Janitor("run", "begin", "--pr", "7").Exits(2).Says("no remote", "--remote")
	run := begin(fork.Sandbox, "--no-fetch")
	fork.Stays(run.Marker)
	fork.Gone(run.Diff, fork.CommonDir+"/refs/cr")
}

func TestTwelveBeginsBesideReapAndPackRefs(t *testing.T) {
	p := newProject(t)
	var branches strings.Builder
	head := p.Git("rev-parse", "HEAD")
	for i := range 200 {
		fmt.Fprintf(&branches, "create refs/heads/b%d %s\ncreate refs/cr/pr%[1]d-Dead00 %[2]s\n", i, head)
	}
	p.Feed(branches.String(), "git", "update-ref", "--stdin").Exits(0)

	stop := p.Path("../stop")
	loop := func(command string) *testenv.Process {
		return p.Start(p.Command("sh", "-c", `until [ -e "$0" ]; do `+command+`; done`, stop))
	}
	reaps, packs := loop("janitor reap >/dev/null || exit"), loop("git pack-refs --all || :")
	begins := make([]testenv.Result, 12)
	var wg sync.WaitGroup
	for i := range begins {
		running := p.Start(p.Command("janitor", "run", "begin", "--pr", "7", "--format", "json"))
		wg.Go(func() { begins[i] = running.Wait() })
	}
	wg.Wait()
	p.Write(stop, "")
	reaps.Wait().Exits(0)
	packs.Wait()

	p.Janitor("reap").Exits(0)
	for _, result := range begins {
		p.Whole(parseRun(p.Sandbox, result))
	}
	if runs, heads := len(p.Refs("refs/cr")), len(p.Refs("refs/heads")); runs != 24 || heads != 201 {
		t.Errorf("%d refs of runs and %d branches are left", runs, heads)
	}
	fsck(p.Repo)
}

func TestWithNoTrialMergeTheBaseIsRightOrAskedFor(t *testing.T) {
	p := newProject(t)
	p.open("refs/heads/unrelated", "trunk", "unrelated.txt")
	p.open("refs/heads/built-on-it", p.head, "more.txt")
	p.upstream.Git("branch", "its-own", p.head)
	p.Janitor("run", "end", begin(p.Sandbox).Key).Exits(0)

	fork := p.open("refs/heads/release", "trunk", "release.txt")
	p.open("refs/heads/release", fork, "later-in-release.txt")
	p.open("refs/pull/7/head", fork, "fix.txt")
	p.Janitor("run", "begin", "--pr", "7").Exits(2).Says("refs/heads/release", "--base")
	noRuns(p.Repo)
	if diff := p.Read(begin(p.Sandbox, "--base", "release").Diff); !strings.Contains(diff, "fix.txt") || strings.Contains(diff, "release.txt") {
		t.Errorf("the diff is %s", diff)
	}
}
