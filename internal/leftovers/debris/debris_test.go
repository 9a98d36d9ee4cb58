package debris_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestMain(m *testing.M) { testenv.Main(m, cli.Main) }

const old = 30 * time.Hour

func newRepo(t *testing.T) *testenv.Repo {
	t.Parallel()
	return testenv.New(t).Repo("app")
}

// plant makes files of that age in the git dir.
func plant(r *testenv.Repo, age time.Duration, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, r.Write(r.CommonDir+"/"+name, name))
	}
	r.Age(age, paths...)
	return paths
}

func TestShapes(t *testing.T) {
	r := newRepo(t)
	r.Git("worktree", "add", "--quiet", r.Root+"/linked")
	dead := plant(r, old, "objects/pack/tmp_pack_Ab12Cd", "objects/pack/tmp_idx_Ab12Cd", "objects/pack/.tmp-12-pack-0a1b.pack",
		"objects/0f/tmp_obj_Ab12Cd", "objects/tmp_obj_Ab12Cd", "objects/maintenance.lock", "objects/info/commit-graphs/commit-graph-chain.lock",
		"index.lock", "HEAD.lock", "config.lock", "packed-refs.lock", "packed-refs.new", "refs/heads/main.lock", "logs/HEAD.lock", "worktrees/linked/index.lock")
	stay := plant(r, old, "objects/pack/pack-0a1b.keep", "objects/pack/tmp_pack_a.bak", "objects/pack/tmp_notes_a", "objects/zz/tmp_obj_Ab12Cd",
		"tool.lock", "lfs/index.lock", "hooks/Cargo.lock", "janitor/sweep.lock", "janitor/refs/a.lock", "shallow.lock/a", "../yarn.lock")
	stay = append(stay, plant(r, 23*time.Hour, "objects/pack/tmp_pack_young1", "ORIG_HEAD.lock")...)
	outside := r.Write(r.Root+"/outside/tmp_obj_Ab12Cd", "")
	links := []string{r.CommonDir + "/objects/pack/tmp_pack_link12", r.CommonDir + "/objects/info/tmp", r.CommonDir + "/refs/shared"}
	r.Must(os.Symlink(outside, links[0]))
	r.Must(os.Symlink(r.Root+"/outside", links[1]))
	r.Must(os.Symlink(r.Root+"/outside", links[2]))
	stay = append(append(stay, links...), outside, r.Write(r.Root+"/outside/a.lock", ""), r.CommonDir+"/shallow.lock")
	r.Age(old, stay[len(stay)-6:]...)

	r.Report(0, "audit", "--all").Judges(report.Dead, dead...).Judges(report.Foreign, r.CommonDir+"/tool.lock", links[0]).Judges(report.Live, r.CommonDir+"/ORIG_HEAD.lock")
	r.Janitor("reap").Exits(0)
	r.Stays(dead...)
	r.Report(0, "reap", "git").Did(report.Reaped, dead...)
	r.Gone(dead...)
	r.Stays(stay...)
	r.Commit("works", "again")

	r.Janitor("undo").Exits(0)
	r.Report(0, "audit", "git", "--all").Judges(report.Live, dead...)
}

func TestAPackWithAnIndexIsHistory(t *testing.T) {
	r := newRepo(t)
	head := r.Commit("work", "the only copy")
	// What a gc leaves that is killed before it renames its pack, and what the next one does.
	stem := r.CommonDir + "/objects/pack/.tmp-4242-pack"
	stem += "-" + strings.TrimSpace(r.Feed("", "git", "pack-objects", "--quiet", "--all", stem).Exits(0).Stdout)
	r.Git("prune-packed")
	r.Gone(r.CommonDir + "/objects/" + head[:2] + "/" + head[2:])
	parts := []string{stem + ".pack", stem + ".idx", r.Write(stem+".promisor", "")}
	r.Age(2*old, parts...)
	unread := plant(r, old, "objects/pack/.tmp-12-pack-0a1b.pack", "objects/pack/.tmp-12-pack-0c1d.idx")

	fix := r.Report(0, "clean", "--yes").Did(report.Reaped, unread...).Judges(report.Held, parts...).Of(parts[0]).Fix
	r.Janitor("reap", "--force", parts[0], parts[1]).Exits(1)
	r.Stays(parts...)
	r.Git("fsck", "--strict")

	r.Must(os.Remove(parts[2]))
	r.Run("bash", "-c", fix).Exits(0)
	r.Gone(parts...)
	r.Git("fsck", "--strict")
}

func TestGracePeriods(t *testing.T) {
	r := newRepo(t)
	files := plant(r, 2*time.Hour, "index.lock", "objects/pack/tmp_pack_Ab12Cd")
	r.Config("[git]\nreap = true\nlock_grace = \"1h\"\n")
	r.Report(0, "reap").Did(report.Reaped, files[0])
	r.Stays(files[1])
}

func TestRunningGitKeepsDebris(t *testing.T) {
	r := newRepo(t)
	r.Git("worktree", "add", "--quiet", r.Root+"/linked")
	nested := r.Repo("nested")
	files := plant(r, old, "objects/pack/tmp_pack_Ab12Cd", "index.lock")
	start := func(s *testenv.Sandbox, args ...string) *testenv.Process {
		cmd := s.Command("git", append(args, "cat-file", "--batch-check")...)
		input, err := cmd.StdinPipe()
		r.Must(err)
		p := s.Start(cmd)
		_, err = input.Write([]byte("HEAD\n"))
		r.Must(err)
		r.Eventually("git is at work", func() bool { return p.Stdout.String() != "" })
		return p
	}
	outside := r.In(r.Root)
	for _, begin := range []func() *testenv.Process{
		func() *testenv.Process { return start(r.Sandbox) },
		func() *testenv.Process { return start(outside, "-C", "linked") },
		func() *testenv.Process { return start(outside, "--git-dir", "app/.git") },
		func() *testenv.Process { return start(outside.With("GIT_DIR=" + r.CommonDir)) },
	} {
		p := begin()
		if f := r.Report(0, "audit", "git", "--all").Judges(report.Live, files...).Of(files[0]); !strings.Contains(f.Reason, p.PID()) {
			t.Errorf("the reason %q does not name process %s", f.Reason, p.PID())
		}
		r.Janitor("reap", "git").Exits(0)
		r.Stays(files...)
		p.KillGroup()
	}

	start(nested.Sandbox)
	start(r.Sandbox, "-C", r.Dir, "--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "color.ui=false") // As another kind starts during the same scan.
	lock, err := os.Open(files[1])
	r.Must(err)
	defer lock.Close()
	r.Report(0, "reap", "git").Did(report.Reaped, files[0])
	r.Stays(files[1])
}

func TestEmptyRefDirs(t *testing.T) {
	r := newRepo(t)
	r.Git("branch", "full/a")
	refs := r.CommonDir + "/refs/"
	for _, dir := range []string{"heads/a/b/c", "heads/a/d", "heads/full/empty", "tool/old", "tool/young", "remotes"} {
		r.Must(os.MkdirAll(refs+dir, 0o755))
	}
	for _, dir := range []string{"heads/a/b/c", "heads/a/b", "heads/a/d", "heads/a", "heads/full/empty", "heads/full", "heads", "tool/old", "tool", "tags", "remotes", ""} {
		r.Age(old, refs+dir)
	}
	r.Report(0, "reap", "git").Did(report.Reaped, refs+"heads/a", refs+"heads/full/empty", refs+"tool/old")
	r.Gone(refs+"heads/a", refs+"heads/full/empty", refs+"tool/old")
	r.Stays(refs+"heads/full/a", refs+"tool/young", refs+"tags", refs+"remotes")

	r.Git("branch", "full/empty")
	r.Janitor("undo").Exits(0)
	r.Stays(refs+"heads/a/b/c", refs+"heads/a/d", refs+"tool/old")
	r.Git("rev-parse", "--verify", "full/empty")
	r.Report(0, "audit", "git", "--all").Judges(report.Live, refs+"heads/a", refs+"tool")
}

func TestUnreadableProcessesAreUnknown(t *testing.T) {
	r := newRepo(t)
	lock := plant(r, old, "index.lock")[0]
	blind := []string{"--mount", "sh", "-c", `mount -t tmpfs none /proc && exec "$@"`, "sh"}
	if err := r.Command("unshare", append(blind, "git", "version")...).Run(); err != nil {
		t.Skipf("this test needs the right to make a mount namespace, and a git that runs without /proc: %v", err)
	}
	r.Run("unshare", append(blind, "janitor", "reap", "git", "--format", "json")...).Exits(3).Prints("unknown", "running processes")
	r.Report(0, "reap", "git").Did(report.Reaped, lock)
}
