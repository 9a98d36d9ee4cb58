package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestOldRunIsReapedAndItsSIDTwinStays(t *testing.T) {
	r := newRepo(t)
	dead, live := r.ShellRun("2183-ABC123", old), r.ShellRun("2195-ABC123", young)
	r.Report(0, "audit", "--all").Judges(report.Dead, dead.Targets()...).Judges(report.Live, live.Targets()...)
	if got := r.Report(0, "reap").Did(report.Reaped, dead.Targets()...); len(got.Findings) != 4 || got.Sweep != 1 {
		t.Errorf("want four findings of sweep 1, got %+v", got.Report)
	}
	r.Reaped(dead)
	r.Whole(live)
}

func TestYoungRunStaysWhereverTheSweepRuns(t *testing.T) {
	r := newRepo(t)
	live := r.ShellRun("1-Young1", young)
	r.Git("worktree", "add", "--quiet", "--detach", "../linked")
	r.Write("../other-tmp/.keep", "")
	r.Write("sub/dir/.keep", "")
	views := []*testenv.Sandbox{
		r.In("../linked"), r.In("sub/dir"), r.In(".git/refs"), r.With("TMPDIR=" + r.Path("../other-tmp")),
	}
	for i, view := range views {
		dead := r.ShellRun(fmt.Sprint(i, "-Dead00"), old)
		gc(r)
		view.Janitor("reap").Exits(0)
		r.Reaped(dead)
		r.Whole(live)
	}
	fsck(r)
}

func TestOldDiffOfAFreshMarkerStays(t *testing.T) {
	r := newRepo(t)
	live := r.ShellRun("1-Fresh1", 0)
	other := r.Repo("../other")
	for _, view := range []*testenv.Sandbox{r.Sandbox, other.Sandbox, r.In(r.Root)} {
		orphan := r.Write(r.Tmp+"/cross-review-pr2.Orphan", "x")
		recent := r.Write(r.Tmp+"/cross-review-pr3.Orphan", "x")
		r.Age(old, live.Diff, orphan)
		r.Age(young, recent)
		view.Janitor("reap").Exits(0)
		r.Gone(orphan)
		r.Stays(recent)
		r.Whole(live)
	}
}

func TestDiffIsDeadOnlyIfEveryRepositoryAgrees(t *testing.T) {
	r := newRepo(t)
	other := r.Repo("../other")
	live := other.ShellRun("1-Shared", 0)
	other.Janitor("audit").Exits(0)
	dead := r.ShellRun("1-Shared", old)
	r.Report(0, "reap").Did(report.Reaped, dead.Marker, dead.HeadRef)
	r.Stays(live.Diff)
}

func TestOrphanDiffIsUnknownWhileAKnownRepositoryCannotBeRead(t *testing.T) {
	r := newRepo(t)
	other := r.Repo("../other")
	other.Janitor("audit").Exits(0)
	other.Write(".git/cr-runs", "not a directory")
	dead, orphan := r.ShellRun("1-Dead00", old), r.Write(r.Tmp+"/cross-review-pr2.Orphan", "x")
	r.Age(old, orphan)
	r.Report(3, "reap").Judges(report.Unknown, orphan)
	r.Stays(orphan)
	r.Reaped(dead)
}

func TestNearMissesStay(t *testing.T) {
	r := newRepo(t)
	dead := r.ShellRun("9-Dead00", old)
	var refs, files []string
	for _, name := range []string{
		"private-ABC123", "base-line-DEPLOY", "prod-v1beta", "pr123456", "2183-r5", "2187-test", "pr1-ABC123/x", "pr1-AB_123",
		"pr-ABC123", "pr1-ABC1234", "pr1-ABC12", "xpr1-ABC123", "pr1-ABC12é", "x/pr1-ABC123",
	} {
		r.Git("update-ref", "refs/cr/"+name, "HEAD")
		refs = append(refs, "refs/cr/"+name)
	}
	for _, name := range []string{
		"cross-review-private.ABC123", "cross-review-pr123.foo.ABC123", "cross-review-pr7-state.json", "cross-review-pr7.ABC123\n",
	} {
		files = append(files, r.Write(filepath.Join(r.Tmp, name), "x"))
	}
	precious := r.Write("../precious", "x")
	dir, link, fifo := r.Tmp+"/cross-review-pr1.DirDir", r.Tmp+"/cross-review-pr1.LnkLnk", r.Tmp+"/cross-review-pr1.Fifo00"
	nested := r.Write(dir+"/cross-review-pr1.Nested", "x")
	markerLink := r.CommonDir + "/cr-runs/5-LnkLnk"
	r.Must(os.Symlink(precious, link))
	r.Must(os.Symlink(precious, markerLink))
	r.Must(unix.Mkfifo(fifo, 0o600))
	r.Git("update-ref", "refs/cr/pr5-LnkLnk", "HEAD")
	refs = append(refs, "refs/cr/pr5-LnkLnk")
	files = append(files, dir, link, fifo, markerLink, r.Write(r.CommonDir+"/cr-runs/notes.txt", "x"))
	r.Age(old, append(files, precious, nested)...)

	r.Report(0, "audit", "--all").Judges(report.Foreign, slices.Concat(refs, files)...)
	r.Janitor("reap").Exits(0)
	r.Reaped(dead)
	r.Stays(append(files, precious, nested)...)
	if left := r.Refs("refs/cr"); len(left) != len(refs) {
		t.Errorf("left %v, want %v", left, refs)
	}
}

func TestHandMadeRefIsReapedRestoredAndKept(t *testing.T) {
	r := newRepo(t)
	const ref = "refs/cr/pr2183-review"
	oid := r.Dangling("by hand")
	r.Git("update-ref", ref, oid)
	r.Report(0, "reap").Did(report.Reaped, ref)
	r.Janitor("undo").Exits(0)
	r.Report(0, "audit", "--all").Judges(report.Live, ref)

	r.Janitor("keep", ref).Exits(0)
	r.Age(old, r.CommonDir+"/cr-runs/2183-review")
	r.Report(0, "reap").Judges(report.Held, ref).Did(report.Kept, ref)
	r.Report(0, "reap").Did(report.Kept, ref)
	if got := r.Refs("refs/cr")[ref]; got != oid {
		t.Fatalf("the ref is %q, want %s", got, oid)
	}
	r.Janitor("keep", ref, "--release").Exits(0).Prints("Released")
	r.Report(0, "reap").Did(report.Reaped, ref)
}

func TestSymbolicAndCheckedOutRefsStay(t *testing.T) {
	r := newRepo(t)
	dead := r.ShellRun("9-Dead00", old)
	r.Git("symbolic-ref", "refs/cr/pr1-Symbol", "refs/heads/main")
	r.Git("update-ref", "refs/cr/pr2-InHead", "HEAD")
	r.Git("worktree", "add", "--quiet", "--detach", "../linked")
	r.In("../linked").Git("symbolic-ref", "HEAD", "refs/cr/pr2-InHead")
	r.Report(0, "reap").Judges(report.Held, "refs/cr/pr2-InHead")
	r.Janitor("run", "end", "1-Symbol").Exits(0)
	r.Janitor("run", "end", "2-InHead").Exits(0).Says("HEAD points to it")
	r.Reaped(dead)
	if len(r.Refs("refs/cr")) != 2 || len(r.Refs("refs/heads/main")) != 1 {
		t.Errorf("refs are now %v", r.Refs("refs"))
	}
}

func TestUnlistableMarkersMakeRefsUnknown(t *testing.T) {
	breakages := map[string]func(r *testenv.Repo, dir string){
		"a file":             func(r *testenv.Repo, dir string) { r.Write(dir, "x") },
		"a dangling symlink": func(r *testenv.Repo, dir string) { r.Must(os.Symlink("nowhere", dir)) },
		"a symlink":          func(r *testenv.Repo, dir string) { r.Must(os.Symlink(r.Home, dir)) },
	}
	for name, damage := range breakages {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			run := r.ShellRun("1-Live00", 0)
			r.Must(os.RemoveAll(filepath.Dir(run.Marker)))
			damage(r, filepath.Dir(run.Marker))
			got := r.Report(3, "reap").Judges(report.Unknown, run.HeadRef, run.BaseRef)
			if len(got.Errors) == 0 || len(r.Refs("refs/cr")) != 2 {
				t.Errorf("errors %v, refs %v", got.Errors, r.Refs("refs/cr"))
			}
		})
	}
	t.Run("no permission", func(t *testing.T) {
		r := newRepo(t)
		run := r.ShellRun("1-Live00", 0)
		u := newUser(r.Sandbox, 60001)
		u.own(r.Dir)
		r.Must(os.Chmod(filepath.Dir(run.Marker), 0o300))
		u.run("reap").Exits(3).Says("cannot list the markers", "permission denied")
		r.Stays(filepath.Join(r.CommonDir, run.HeadRef), filepath.Join(r.CommonDir, run.BaseRef))
	})
}

func TestFailingGitStopsOnlyWhatNeedsIt(t *testing.T) {
	for _, fails := range []string{"*", "*for-each-ref*"} {
		t.Run(fails, func(t *testing.T) {
			r := newRepo(t)
			r.Git("config", "extensions.worktreeConfig", "true") // With any extension, only git lists refs.
			live, orphan := r.ShellRun("1-Live00", 0), r.Write(r.Tmp+"/cross-review-pr2.Orphan", "x")
			r.Git("update-ref", "refs/cr/pr3-Dead00", "HEAD")
			r.Age(old, live.Diff, orphan)
			wrapGit(r.Sandbox, `case "$*" in `+fails+`) echo "fatal: out of order" >&2; exit 128;; esac`).Janitor("reap").Exits(3).Says("out of order")
			r.Gone(orphan)
			r.Whole(live)
			r.Stays(r.CommonDir + "/refs/cr/pr3-Dead00")
		})
	}
}

func TestLockedRefsFailAlone(t *testing.T) {
	r := newRepo(t)
	free := r.ShellRun("1-Free00", old)
	var stuck []testenv.Run
	for i := range 8 {
		stuck = append(stuck, r.ShellRun(fmt.Sprint(i, "-Stuck0"), old))
		r.Write(filepath.Join(r.CommonDir, stuck[i].HeadRef+".lock"), strings.Repeat(free.BaseSHA+"\n", i%2))
	}
	got := r.Report(3, "reap").Did(report.Reaped, free.Targets()...)
	for _, run := range stuck {
		got.Did(report.Failed, run.HeadRef).Did(report.Reaped, run.BaseRef, run.Diff).Did(report.Kept, run.Marker)
		if reason := got.Of(run.HeadRef).Reason; !strings.Contains(reason, run.HeadRef+".lock") {
			t.Errorf("the reason does not name the lock: %s", reason)
		}
		r.Stays(run.Marker)
		r.Must(os.Remove(filepath.Join(r.CommonDir, run.HeadRef+".lock")))
	}
	r.Janitor("reap").Exits(0)
	noRuns(r)
	gc(r)
	r.Janitor("undo").Exits(0)
	r.Janitor("undo").Exits(0)
	r.Whole(append(stuck, free)...)
}

func TestStrandedPackedRefsLockLosesNothing(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	lock := r.Write(r.CommonDir+"/packed-refs.lock", "")
	r.Age(old, lock)
	r.Janitor("reap").Exits(3).Says("packed-refs.lock")
	r.Must(os.Remove(lock))
	r.Janitor("undo").Exits(0)
	r.Whole(run)
}

func TestBrokenRefIsUnknown(t *testing.T) {
	r := newRepo(t)
	dead := r.ShellRun("1-Dead00", old)
	file := r.Write(r.CommonDir+"/refs/cr/pr2-Broken", "garbage\n")
	r.Report(3, "reap").Judges(report.Unknown, "refs/cr/pr2-Broken").Did(report.Reaped, dead.Targets()...)
	r.Stays(file)
}

func TestDashCBeatsGitDir(t *testing.T) {
	r := newRepo(t)
	other := r.Repo("../other")
	mine, theirs := r.ShellRun("1-Mine00", old), other.ShellRun("2-Theirs", old)
	r.Age(0, theirs.Diff)
	hooked := r.In(r.Root).With("GIT_DIR="+other.CommonDir, "GIT_INDEX_FILE="+other.CommonDir+"/index", "GIT_WORK_TREE="+other.Dir)
	hooked.Janitor("-C", r.Dir, "reap").Exits(0)
	r.Reaped(mine)
	other.Whole(theirs)
	hooked.Janitor("reap").Exits(0)
	other.Reaped(theirs)
}

func TestRepositoryFormats(t *testing.T) {
	for _, flag := range []string{"--bare", "--object-format=sha256", "--ref-format=reftable", "--separate-git-dir=elsewhere.git"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := testenv.New(t)
			if strings.Contains(flag, "reftable") {
				s = s.WithReftable()
			}
			r := s.Repo("repo", flag)
			dead, live := r.ShellRun("1-Dead00", old), r.ShellRun("2-Live00", young)
			r.Git("update-ref", "refs/cr/pr3-InHead", "HEAD")
			r.Git("worktree", "add", "--quiet", "--detach", "../linked")
			r.In("../linked").Git("symbolic-ref", "HEAD", "refs/cr/pr3-InHead")
			r.Report(0, "reap").Did(report.Reaped, dead.Targets()...).Judges(report.Held, "refs/cr/pr3-InHead")
			r.Reaped(dead)
			r.Whole(live)
			gc(r)
			r.In("../linked").Janitor("undo").Exits(0)
			r.Whole(dead, live)
			r.In("../linked").Git("checkout", "--quiet", "--detach")
			fsck(r)
		})
	}
}

func TestManyLooseRefsTakeNoMoreProcesses(t *testing.T) {
	t.Parallel()
	processes := func(refs int) int {
		r := testenv.New(t).Repo("repo")
		head := r.Git("rev-parse", "HEAD")
		r.Must(os.Mkdir(r.CommonDir+"/refs/cr", 0o755))
		for i := range refs {
			r.Must(os.WriteFile(fmt.Sprintf("%s/refs/cr/pr%d-ABC123", r.CommonDir, i), []byte(head+"\n"), 0o644))
		}
		calls := r.Path("../calls")
		out := wrapGit(r.Sandbox, "echo >>"+calls).Janitor("reap").Exits(0).Prints(fmt.Sprint(refs, " reaped")).Stdout
		if lines := strings.Count(out, "\n"); lines > 12 {
			t.Errorf("the table has %d lines", lines)
		}
		r.Gone(r.CommonDir + "/refs/cr")
		return strings.Count(r.Read(calls), "\n")
	}
	if few, many := processes(3), processes(36000); few != many {
		t.Errorf("3 refs took %d git processes, and 36,000 took %d", few, many)
	}
}

func TestNothingToReapStartsNoProcess(t *testing.T) {
	r := newRepo(t)
	r.ShellRun("1-Live00", 0)
	counted := wrapGit(r.Sandbox, "echo >>"+r.Path("../calls"))
	counted.Janitor("reap").Exits(0)
	r.Must(os.Remove(r.Path("../calls")))
	if out := counted.Janitor("reap").Exits(0).Stdout; !strings.HasPrefix(out, "Nothing to do: 4 live. Covered: refs, diffs, markers, cursors; ") {
		t.Errorf("got %q", out)
	}
	r.Gone("../calls")
	r.Stays(r.CommonDir + "/janitor/last-sweep")
}

func TestLookingChangesNothing(t *testing.T) {
	p := newProject(t)
	proven := begin(p.With("TMPDIR="+p.Home), "--no-fetch", "--owner-pid", p.Sleeper().PID())
	dead := p.ShellRun("2-Dead00", old)
	p.Age(old, proven.Marker)
	before := tree(p.Sandbox, p.Dir, p.Tmp)
	audit := p.Report(0, "audit").Judges(report.Dead, dead.Targets()...)
	dry := p.Report(0, "reap", "--dry-run").Did(report.WouldReap, dead.Targets()...)
	p.Janitor("explain", dead.Key).Exits(0).Prints(dead.Targets()...).Prints("no heartbeat for 30h")
	p.Janitor("explain", audit.Of(dead.Diff).ID).Exits(0).Prints(dead.Diff)
	if after := tree(p.Sandbox, p.Dir, p.Tmp); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	ids := func(r testenv.Report) (ids []string) {
		for _, f := range r.Findings {
			ids = append(ids, f.ID)
		}
		return ids
	}
	if done := p.Report(0, "reap"); !slices.Equal(ids(audit), ids(dry)) || !slices.Equal(ids(dry), ids(done)) {
		t.Errorf("audit %v, dry run %v, sweep %v", ids(audit), ids(dry), ids(done))
	}
}

func TestKeepCoversARunAndRunsOut(t *testing.T) {
	r := newRepo(t)
	kept, brief, diffOnly := r.ShellRun("1-Kept00", old), r.ShellRun("2-Brief0", old), r.ShellRun("3-Diff00", old)
	r.Janitor("keep", ".git/cr-runs/"+kept.Key).Exits(0).Prints(kept.Key)
	r.Janitor("keep", brief.Key, "--for", "1ms").Exits(0)
	r.Janitor("keep", diffOnly.Diff).Exits(0)
	r.Report(0, "reap").Judges(report.Held, kept.Targets()...).Judges(report.Held, diffOnly.Diff)
	r.Reaped(brief)
	r.In(r.Root).Janitor("reap").Exits(0)
	r.Janitor("run", "end", kept.Key).Exits(0).Says("is kept")
	r.Whole(kept)
	r.Stays(diffOnly.Diff)

	r.Write(r.CommonDir+"/janitor/holds.json", `{"version":1,"holds":{"1-Ke`)
	r.Report(3, "reap").Judges(report.Unknown, kept.Targets()...)
	r.Whole(kept)
}

func TestRepositoryConfigCanOnlyKeepMore(t *testing.T) {
	r := newRepo(t)
	recent, dead, byGlob := r.ShellRun("1-Young0", young), r.ShellRun("2-Dead00", old), r.ShellRun("3-Glob00", old)
	victim := r.Write("../victims/cross-review-pr9.Victim", "x")
	r.Age(old, victim)
	r.Write(".janitor.toml", fmt.Sprintf("temp_dirs = [%q]\nkeep = ['3-*']\nruns.ttl = '1h'\ntmux.reap = true\n"+
		"[[shapes]]\nfile = 'victim-{int}'\nttl = '1s'\n", filepath.Dir(victim)))
	shaped := r.Write(r.Tmp+"/victim-1", "x")
	r.Age(old, shaped)
	r.Janitor("reap").Exits(0).Says(":1: temp_dirs is ignored", ":3: runs.ttl is ignored", "tmux.reap is ignored", "shapes is ignored")
	r.Reaped(dead)
	r.Whole(recent, byGlob)
	r.Stays(victim, shaped)

	patient := r.ShellRun("4-Waits0", old)
	r.Write(".janitor.toml", "runs.ttl = '2d'\n")
	r.Git("worktree", "add", "--quiet", "--detach", "../linked")
	for _, dir := range []string{r.Dir, "../linked", r.Root} {
		r.In(dir).Janitor("reap").Exits(0)
	}
	r.Whole(patient)
}

func TestBadMarkersAreUnknown(t *testing.T) {
	r := newRepo(t)
	precious := r.Write("../precious", "x")
	contents := map[string]string{
		"1-Garble": "\x00\xff{{", "2-Huge00": strings.Repeat(" ", 1<<20), "3-Newer0": `{"version":2}`, "4-Torn00": `{"version":1,"di`,
		"5-Aimed0": fmt.Sprintf(`{"version":1,"diff":%q}`, precious), "6-NoVers": `{}`, "7-Owner0": `{"version":1,"owner":{}}`,
	}
	var bad []testenv.Run
	for _, key := range slices.Sorted(maps.Keys(contents)) {
		run := r.ShellRun(key, old)
		r.Age(old, r.Write(run.Marker, contents[key]))
		bad = append(bad, run)
	}
	blank := r.ShellRun("8-Blank0", old)
	r.Age(old, r.Write(blank.Marker, "\ufeff\r\n\r\n"), precious)
	r.Janitor("reap").Exits(3).Says("damaged", "oversized", "newer janitor").Prints("janitor run end 1-Garble")
	r.Whole(bad...)
	r.Reaped(blank)
	for _, run := range bad {
		r.Janitor("run", "end", run.Key).Exits(0)
	}
	noRuns(r)
	r.Stays(precious)
}

func TestUnusableGitDeletesNothing(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	r.Janitor("audit").Exits(0)
	self, err := exec.LookPath("janitor")
	r.Must(err)
	r.With("PATH="+r.Home).Run(self, "reap").Exits(3).Says("no git on PATH")
	wrapGit(r.Sandbox, `[ "$1" = version ] && { echo "git version 2.30.9"; exit; }`).Janitor("reap").Exits(3).Says("2.31 or later", "2.30")
	r.Whole(run)
}

func TestNamesFromOutsideStayText(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("APFS refuses a name that is not UTF-8")
	}
	r := newRepo(t)
	tmp := r.Root + "/t\x1b[2J\n\xff $(x)'"
	odd := r.With("TMPDIR="+tmp, "JANITOR_TEMP_DIRS="+tmp)
	diff := r.Write(tmp+"/cross-review-pr1.Orphan", "content")
	r.Age(old, diff)
	for _, args := range [][]string{{"audit"}, {"explain", diff}, {"reap"}, {"trash", "list"}, {"undo"}} {
		if out := odd.Janitor(args...).Exits(0).Prints(`t\x1b[2J\n\xff`).Stdout; strings.Contains(out, "\x1b") {
			t.Errorf("%v printed a raw escape", args)
		}
	}
	if got := r.Read(diff); got != "content" {
		t.Errorf("restored %q", got)
	}
	got := odd.Run("sh", "-c", `eval "$(janitor run begin --pr 7 --no-fetch)" && printf %s "$DIFFPATH"`).Exits(0).Stdout
	if filepath.Dir(got) != tmp {
		t.Errorf("DIFFPATH is %q", got)
	}
}

func TestGitThatFailsAfterItsCommitCanStillBeUndone(t *testing.T) {
	r := newRepo(t)
	run := r.ShellRun("1-Dead00", old)
	wrapGit(r.Sandbox, `case "$*" in *update-ref*) "$GIT" "$@"; exit 1;; esac`).Janitor("reap").Exits(0)
	r.Reaped(run)
	gc(r)
	r.Janitor("undo").Exits(0)
	r.Whole(run)
}
