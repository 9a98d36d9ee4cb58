package worktrees_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/leftovers/worktrees"
	"github.com/janitor/janitor/internal/sweep"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/testenv"
	"github.com/janitor/janitor/report"
)

func TestUnsavedWorkHolds(t *testing.T) {
	p := newProject(t)
	p.Commit("src/target/main.py", "pass\n")
	library := p.Sandbox.Repo(p.Root + "/library")
	gitlink := func(w *testenv.Repo) {
		w.Git("update-index", "--add", "--cacheinfo", "160000,"+library.Git("rev-parse", "HEAD")+",lib")
		w.Git("commit", "-qm", "lib")
	}
	unwatched := func(flags ...string) func(*testenv.Repo) {
		return func(w *testenv.Repo) {
			w.Git(slices.Concat([]string{"update-index"}, flags, []string{"README"})...)
			w.Write("README", "mine\n")
		}
	}
	cases := []struct {
		reason string
		make   func(w *testenv.Repo)
	}{
		{"1 changed file (README)", func(w *testenv.Repo) { w.Write("README", "other\n") }},
		{"1 changed file (README)", func(w *testenv.Repo) { w.Must(os.Remove(w.Path("README"))) }},
		{"1 changed file (new)", func(w *testenv.Repo) { w.Git("add", w.Write("new", "x")) }},
		{"1 untracked file (a\nb)", func(w *testenv.Repo) { w.Write("a\nb", "x") }},
		{"1 ignored file (.env)", func(w *testenv.Repo) { w.Write(".env", "KEY=1") }},
		{"1 ignored file (logs/)", func(w *testenv.Repo) { w.Write("logs/run", "x") }},
		{"1 ignored file (src/target/.env)", func(w *testenv.Repo) { w.Write("src/target/.env", "x") }},
		{"1 ignored file (deploy/target/.env)", func(w *testenv.Repo) { w.Write("deploy/target/.env", "x") }},
		{"1 ignored file (node_modules/)", func(w *testenv.Repo) { w.Repo("node_modules/mirror.git", "--bare") }},
		{"1 ignored file (node_modules)", func(w *testenv.Repo) { w.Write("node_modules", "a file") }},
		{"not merged, pushed or on a branch", func(w *testenv.Repo) { w.Git("checkout", "-q", "--detach"); w.Commit("a", "a") }},
		{"not merged, pushed or on a branch", func(w *testenv.Repo) {
			w.Git("checkout", "-q", "--detach")
			w.Git("update-ref", "refs/cr/pr1-ABC123", w.Commit("b", "b"))
		}},
		{"assume-unchanged", unwatched("--assume-unchanged")},
		{"assume-unchanged", unwatched("--skip-worktree")},
		{"assume-unchanged", unwatched("--index-version=4", "--assume-unchanged")},
		{"assume-unchanged", func(w *testenv.Repo) { unwatched("--assume-unchanged")(w); w.Git("update-index", "--split-index") }},
		{"it is locked: on a stick", func(w *testenv.Repo) { w.Git("worktree", "lock", "--reason", "on a stick", w.Dir) }},
		{"a rebase is in progress", func(w *testenv.Repo) { w.Run("git", "rebase", "--exec", "false", "HEAD^").Exits(1) }},
		{"a merge is in progress", func(w *testenv.Repo) {
			w.Git("merge", "--no-commit", "-s", "ours", "--allow-unrelated-histories", w.Dangling("other"))
		}},
		{"a bisect is in progress", func(w *testenv.Repo) { w.Git("bisect", "start") }},
		{"refs/worktree/saved", func(w *testenv.Repo) { w.Git("update-ref", "refs/worktree/saved", w.Dangling("saved")) }},
		{"another repository", func(w *testenv.Repo) { w.Repo("node_modules/patched") }},
		{"another repository", func(w *testenv.Repo) { w.Git("worktree", "add", "-q", "--detach", "node_modules/inner") }},
		{"it has submodules", func(w *testenv.Repo) {
			w.Git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.Dir, "lib")
			w.Git("commit", "-qm", "lib")
			w.Git("submodule", "-q", "deinit", "lib")
		}},
		{"non-empty submodule (lib)", func(w *testenv.Repo) { gitlink(w); w.Write("lib/notes", "x") }},
		{"its branch does not exist", func(w *testenv.Repo) { w.Git("checkout", "-q", "--orphan", "fresh") }},
		{"read-only", func(w *testenv.Repo) { w.Must(os.Chmod(w.Dir, 0o555)) }},
		{"no .git file", func(w *testenv.Repo) { w.Must(os.Remove(w.Path(".git"))) }},

		{"", func(w *testenv.Repo) { w.Commit("unpushed", "but on a branch") }},
		{"", func(w *testenv.Repo) {
			w.Write("web/node_modules/a/index.js", "x")
			w.Write("src/__pycache__/a.pyc", "x")
		}},
		{"", func(w *testenv.Repo) { w.Must(os.Mkdir(w.Path("logs"), 0o755)) }},
		{"", func(w *testenv.Repo) { gitlink(w); w.Must(os.Mkdir(w.Path("lib"), 0o755)) }},
		{"", func(w *testenv.Repo) { w.Must(os.Chmod(filepath.Dir(w.Write("node_modules/ro/a", "x")), 0o555)) }},
	}
	made := make([]*testenv.Repo, len(cases))
	for i, c := range cases {
		made[i] = p.add(fmt.Sprint("w", i))
		c.make(made[i])
	}
	p.Git("config", "status.showUntrackedFiles", "no")
	p.Git("config", "diff.ignoreSubmodules", "all")
	p.idle(month, made...)
	r := p.reap(0)
	for i, c := range cases {
		if dir := made[i].Dir; c.reason == "" {
			r.Did(report.Reaped, dir)
			p.Gone(dir)
		} else {
			p.says(r, dir, report.Held, c.reason)
			p.Stays(dir + "/.gitignore")
		}
	}
}

func TestPlacesAndLimits(t *testing.T) {
	p := newProject(t)
	p.Config(fmt.Sprintf("[worktrees]\ndirs = [%q]\n", p.Root+"/mine"))
	tools := map[string]string{
		".claude/worktrees/a": "claude", ".gemini/worktrees/b": "gemini", p.Root + "/app__worktrees/c": "workmux",
		p.Home + "/.codex/worktrees/0a1f/app": "codex", p.Home + "/.cline/worktrees/1/app": "cline",
		p.Home + "/.claude-squad/worktrees/d": "claude-squad", p.Home + "/conductor/workspaces/app/e": "conductor",
		p.Tmp + "/cr-rabbit.Ab12Cd": "cr-rabbit", p.Root + "/mine/f": "configured",

		p.Root + "/feature": "", p.Root + "/cr-rabbit.Ab12Cd": "", p.Tmp + "/cr-rabbits": "", p.Tmp + "/cr-rabbit.x/below": "",
		p.Root + "/.claude/worktrees/g": "", ".claude/worktrees/h/deeper": "", p.Home + "/.codex/worktrees/mine/app": "", p.Root + "/other__worktrees/i": "",
	}
	var all []*testenv.Repo
	for path := range tools {
		all = append(all, p.addAt(path, "--detach"))
	}
	for _, age := range []time.Duration{time.Hour, 3 * time.Hour, 8 * 24 * time.Hour} {
		p.idle(age, all...)
		r := p.audit(0).Judges(report.Foreign, p.Dir)
		for path, tool := range tools {
			want := report.Live
			if tool == "" {
				want = report.Foreign
			} else if age > 7*24*time.Hour || tool == "cr-rabbit" && age > 2*time.Hour {
				want = report.Dead
			}
			if f := r.Judges(want, p.Path(path)).Of(p.Path(path)); f.Owner != tool || f.Size == 0 || f.Age < int64(age.Seconds()) || f.Details["branch_state"] != "merged" {
				t.Errorf("got %+v, want tool %q with its size, age and state", f, tool)
			}
		}
	}
	if f := p.audit(0).Of(p.CommonDir + "/worktrees"); !strings.Contains(f.Reason, "17 linked worktrees") || !strings.Contains(f.Reason, "E2BIG") {
		t.Errorf("got %+v", f)
	}

	p.Janitor("reap").Exits(0)
	p.Stays(".claude/worktrees/a")
	p.With("JANITOR_WORKTREES_REAP=true").Janitor("reap").Exits(0)
	for path, tool := range tools {
		if p.Exists(path) != (tool == "") {
			t.Errorf("%s of tool %q: exists is %v", path, tool, p.Exists(path))
		}
	}
	if slices.ContainsFunc(p.audit(0).Findings, func(f report.Finding) bool { return f.Rule == "too-many" }) {
		t.Error("8 worktrees are reported as too many")
	}
}

func TestSignsOfLife(t *testing.T) {
	p := newProject(t)
	deep, future, inside, reader, self, named, dead := p.add("deep"), p.add("future"), p.add("inside"), p.add("reader"), p.add("self"), p.add("named"), p.add("dead")
	file := deep.Write("node_modules/a/b", "x")
	inside.Write("node_modules/a/b", "x")
	p.idle(month, deep, future, inside, reader, self, named, dead)
	p.Age(time.Hour, file)
	p.Age(-time.Hour, future.Path("README"))
	sleeper := inside.In("node_modules/a").Sleeper()
	cmd := p.Command("sleep", "3600")
	open, err := os.Open(reader.Path("README"))
	p.Must(err)
	defer open.Close()
	cmd.Stdin = open
	p.Start(cmd)

	r := self.Report(0, "-C", named.Dir, "audit", "worktrees", "--all").Judges(report.Live, deep.Dir, future.Dir, reader.Dir, self.Dir, named.Dir)
	p.says(r, inside.Dir, report.Live, "process "+sleeper.PID())
	self.Report(0, "-C", named.Dir, "reap", "worktrees").Did(report.Reaped, dead.Dir)
	p.Stays(deep.Dir, future.Dir, inside.Dir, reader.Dir, self.Dir, named.Dir)
	sleeper.KillGroup()
	p.audit(0).Judges(report.Dead, inside.Dir, self.Dir)
}

func TestProcessInAContainerKeepsIt(t *testing.T) {
	p := newProject(t)
	w, dead := p.old("shared"), p.old("dead")
	if err := p.Command("unshare", "--mount", "true").Run(); err != nil {
		t.Skipf("this test needs the right to make a mount namespace: %v", err)
	}
	there := filepath.Dir(p.Write(p.Root+"/there/x", ""))
	inside := p.Start(p.Command("unshare", "--mount", "sh", "-c", `mount --bind "$1" "$2" && cd "$2" && echo in && exec sleep 3600`, "sh", w.Dir, there))
	p.Eventually("the process is inside", func() bool { return inside.Stdout.String() != "" })
	p.audit(0).Judges(report.Live, w.Dir).Judges(report.Dead, dead.Dir)
}

func TestUnreadableIsUnknown(t *testing.T) {
	p := newProject(t)
	index, head, link, dead := p.add("index"), p.add("head"), p.add("link"), p.add("dead")
	p.Write(".git/worktrees/index/index", "damaged")
	p.Write(".git/worktrees/head/HEAD", "damaged")
	link.Write(".git", "damaged")
	p.idle(month, index, head, link, dead)
	r := p.reap(3).Judges(report.Unknown, head.Dir, link.Dir).Did(report.Reaped, dead.Dir)
	p.says(r, index.Dir, report.Unknown, "git status")
	p.Stays(index.Path("README"), head.Path("README"), link.Path("README"))
}

func TestUnreadableProcessesAreUnknown(t *testing.T) {
	p := newProject(t)
	w := p.old("a")
	blind := []string{"--mount", "sh", "-c", `mount -t tmpfs none /proc && exec "$@"`, "sh"}
	if err := p.Command("unshare", append(blind, "git", "version")...).Run(); err != nil {
		t.Skipf("this test needs the right to make a mount namespace, and a git that runs without /proc: %v", err)
	}
	p.Run("unshare", append(blind, "janitor", "reap", "worktrees", "--format", "json")...).Exits(3).Prints("unknown", "running processes")
	p.Stays(w.Dir)
	p.reap(0).Did(report.Reaped, w.Dir)
}

func TestBranchStates(t *testing.T) {
	p := newProject(t)
	const text = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	p.Commit("long", text)
	work := func(name string, flags ...string) *testenv.Repo {
		w := p.add(name, flags...)
		w.Commit(name, "one\n")
		w.Commit(name, "one\ntwo\n")
		return w
	}
	onBranch, squashed, movedOn, beyond, spaces := work("branch"), work("squashed", "--detach"), work("moved", "--detach"), work("beyond", "--detach"), work("spaces", "--detach")
	pushed, tagged, reverted := work("pushed", "--detach"), work("tagged", "--detach"), work("reverted", "--detach")
	movedOn.Commit("long", text+"10\n")
	p.Commit("long", "0\n"+text)
	for _, w := range []*testenv.Repo{onBranch, squashed, movedOn, beyond, spaces} {
		p.Git("merge", "--quiet", "--squash", w.Git("rev-parse", "HEAD"))
		p.Git("commit", "-qm", "squash")
	}
	p.Commit("moved", "rewritten\n")
	beyond.Commit("more", "after the merge\n")
	spaces.Commit("spaces", "one\n  two\n")
	pushed.Git("update-ref", "refs/remotes/origin/topic", "HEAD")
	tagged.Git("tag", "v1")
	reverted.Git("rm", "-q", "reverted")
	reverted.Git("commit", "-qm", "revert")
	states := map[*testenv.Repo]string{
		onBranch: "squash-merged", squashed: "squash-merged", movedOn: "squash-merged", pushed: "pushed", tagged: "not pushed",
		beyond: "on no branch", spaces: "on no branch", reverted: "on no branch",
	}
	p.idle(month, slices.Collect(maps.Keys(states))...)
	branches := p.Refs("refs/heads")

	r := p.reap(0)
	for w, state := range states {
		if f := r.Of(w.Dir); f.Details["branch_state"] != state || p.Exists(w.Dir) != (state == "on no branch") {
			t.Errorf("%s was %s (%s), want the state %q", w.Dir, f.Action, f.Reason, state)
		}
	}
	if now := p.Refs("refs/heads"); !maps.Equal(now, branches) {
		t.Errorf("the branches were %v and are %v", branches, now)
	}
}

func TestAuditChangesNothing(t *testing.T) {
	p := newProject(t)
	w, split := p.add("a"), p.add("split")
	split.Git("update-index", "--split-index")
	p.idle(month, w, split)
	snapshot := func() map[string]fsx.Info {
		infos := map[string]fsx.Info{}
		for _, path := range slices.Concat(p.under(w.Dir), p.under(p.CommonDir+"/worktrees/a")) {
			info, err := fsx.Lstat(path)
			p.Must(err)
			infos[path] = info
		}
		return infos
	}
	before := snapshot()
	p.audit(0).Judges(report.Dead, w.Dir, split.Dir)
	p.Janitor("explain", w.Dir).Exits(0).Prints("dead", "claude", "worktree-a", "merged")
	p.Report(0, "reap", "worktrees", "--dry-run").Did(report.WouldReap, w.Dir, split.Dir)
	if !maps.Equal(before, snapshot()) {
		t.Error("looking changed the worktree or its entry")
	}
	p.Git("gc", "--quiet")
	p.audit(0).Judges(report.Dead, w.Dir, split.Dir)
}

func TestNothingOutsideIsTouched(t *testing.T) {
	p := newProject(t)
	outside := filepath.Dir(p.Write(p.Root+"/outside/precious", "x"))
	links, swapped := p.add("links"), p.add("swapped")
	p.Must(os.Symlink(outside, links.Path("tracked")))
	p.Must(os.Symlink(outside, links.Path("node_modules")))
	links.Git("add", "tracked")
	links.Git("commit", "-qm", "link")
	p.idle(month, links, swapped)
	p.Must(os.Rename(swapped.Dir, p.Root+"/moved"))
	p.Must(os.Symlink(p.Root+"/moved", swapped.Dir))
	p.reap(0).Did(report.Reaped, links.Dir)
	p.Stays(outside+"/precious", swapped.Path("README"))

	dir, file, top, dead := p.add("dir"), p.add("file"), p.add("top"), p.add("dead")
	p.bind(outside, filepath.Dir(dir.Write("node_modules/cache/x", "")))
	p.bind(outside+"/precious", file.Write("node_modules/x", ""))
	p.bind(top.Dir, top.Dir)
	p.idle(month, dir, file, top, dead)
	r := p.reap(0).Did(report.Reaped, dead.Dir)
	for _, w := range []*testenv.Repo{dir, file, top} {
		p.says(r, w.Dir, report.Held, "something is mounted at "+w.Dir)
	}
	p.Stays(outside + "/precious")
}

func TestStaleEntries(t *testing.T) {
	p := newProject(t)
	gone, locked, staged, commits, own := p.add("gone"), p.add("locked"), p.add("staged"), p.add("commits", "--detach"), p.addAt(p.Root+"/own", "--detach")
	unplugged := p.addAt(p.Home+"/.codex/worktrees/abcd/app", "--detach")
	recreated := p.addAt(p.Tmp+"/cr-rabbit.host", "--detach")
	p.Git("worktree", "lock", locked.Dir)
	staged.Git("add", staged.Write("new", "x"))
	commits.Commit("a", "a")
	p.Write(".git/worktrees/broken/HEAD", "")
	for _, dir := range []string{gone.Dir, locked.Dir, staged.Dir, commits.Dir, own.Dir, p.Home + "/.codex"} {
		p.Must(os.RemoveAll(dir))
	}
	p.Must(os.Rename(p.Tmp, filepath.Dir(p.Write(p.Root+"/out/of/sight/x", ""))+"/tmp"))
	p.Must(os.Mkdir(p.Tmp, 0o755))
	p.audit(0).Judges(report.Live, gone.Dir)

	p.idle(month)
	r := p.reap(0).Did(report.Reaped, gone.Dir).Judges(report.Foreign, own.Dir, p.CommonDir+"/worktrees/broken")
	p.says(r, locked.Dir, report.Held, "locked")
	p.says(r, staged.Dir, report.Held, "1 staged file (new)")
	p.says(r, commits.Dir, report.Held, "not merged")
	p.says(r, unplugged.Dir, report.Held, "not mounted")
	p.says(r, recreated.Dir, report.Held, "container")
	p.Gone(".git/worktrees/gone")
	p.Stays(".git/worktrees/locked", ".git/worktrees/own", ".git/worktrees/app", ".git/worktrees/cr-rabbit.host")

	p.Janitor("undo").Exits(0)
	p.Stays(".git/worktrees/gone/HEAD")
	p.audit(0).Judges(report.Live, gone.Dir)
}

func TestEntryOfHiddenDirectoryStays(t *testing.T) {
	p := newProject(t)
	disk := p.Mount(".gemini/worktrees", "4m")
	unmounted, covered, gone := p.addAt(disk+"/a", "--detach"), p.addAt(p.Tmp+"/cr-rabbit.b", "--detach"), p.add("gone")
	p.Run("umount", "-l", disk).Exits(0)
	p.Mount(p.Tmp, "1m") // As a container has a temp dir of its own.
	p.Must(os.RemoveAll(gone.Dir))
	p.idle(month)
	p.reap(0).Judges(report.Held, unmounted.Dir, covered.Dir).Did(report.Reaped, gone.Dir)
	p.Stays(".git/worktrees/a", ".git/worktrees/cr-rabbit.b")
}

func TestAdoption(t *testing.T) {
	p := newProject(t)
	run := p.ShellRun("7-Ab12Cd", time.Hour)
	w, reused, known := p.addAt(p.Root+"/review", "--detach"), p.addAt(p.Root+"/reused", "--detach"), p.add("known")
	for _, target := range []string{"../review", reused.Dir, known.Dir} {
		p.Janitor("run", "adopt", run.Key, "worktrees", target).Exits(0)
	}
	p.Janitor("run", "adopt", run.Key, "worktrees", ".").Exits(2).Says("main worktree")
	p.Janitor("run", "adopt", run.Key, "worktrees", ".claude").Exits(2).Says("not the top")
	p.Janitor("run", "adopt", run.Key, "worktrees", "nowhere").Exits(2).Says("not the top")
	p.Git("worktree", "remove", reused.Dir)
	p.addAt(reused.Dir, "--detach")
	p.idle(month, w, reused, known)
	p.audit(0).Judges(report.Live, w.Dir, known.Dir).Judges(report.Foreign, reused.Dir)

	p.Age(month, run.Marker)
	p.Janitor("reap").Exits(0)
	p.Reaped(run)
	p.Age(time.Hour, known.Path("README"))
	p.audit(0).Judges(report.Live, known.Dir)
	p.says(p.reap(0).Did(report.Reaped, w.Dir), w.Dir, report.Dead, run.Key)
	p.Stays(reused.Dir, known.Dir)
}

func TestSettings(t *testing.T) {
	p := newProject(t)
	logs, modules := p.add("logs"), p.add("modules")
	logs.Write("logs/a", "x")
	modules.Write("node_modules/a", "x")
	p.idle(month, logs, modules)
	p.Write(".janitor.toml", "[worktrees]\nrebuildable = [\"logs\"]\n")
	p.audit(0).Judges(report.Held, logs.Dir).Judges(report.Dead, modules.Dir)
	p.Config("[worktrees]\nrebuildable = [\"logs\"]\n")
	p.audit(0).Judges(report.Dead, logs.Dir).Judges(report.Held, modules.Dir)
	p.Write(".janitor.toml", "[worktrees]\nidle = \"60d\"\n")
	p.audit(0).Judges(report.Live, logs.Dir)
	p.Config("[worktrees]\nrebuildable = [\"logs/*\"]\n")
	p.Janitor("audit").Exits(2).Says("config.toml:2", "no slash")
}

func TestProgress(t *testing.T) {
	s := testenv.New(t)
	p := project{s.Repo("app")}
	w := p.add("big")
	for i := range 5000 {
		w.Write(fmt.Sprint("node_modules/", i), "")
	}
	p.Enter()
	var shown []string
	env, err := sweep.Open(t.Context(), sweep.Options{Progress: func(message string) { shown = append(shown, message) }})
	p.Must(err)
	sweep.Scan(t.Context(), env, []*kind.Kind{worktrees.Kind})
	if len(shown) != 3 || !strings.HasPrefix(shown[0], "Sizing big: ") || shown[1] != "Sizing worktrees: 1 of 1" || shown[2] != "" {
		t.Errorf("got %q", shown)
	}
}
