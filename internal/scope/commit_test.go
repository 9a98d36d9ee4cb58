package scope_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/report"
)

// messy is a world with every sort of change out of scope, and two in it.
func messy(t *testing.T) *world {
	w := newWorld(t, true)
	for _, name := range []string{"gone", "staged", "both", "moved", "mode", "unindexed", "to-link", "to-dir", "dir/to-file", "dir2/to-link"} {
		w.Write("old/"+name, name)
	}
	w.commitAll()
	w.Write("src/auth/login.py", "in scope")
	w.Write("tests/new", "in scope")
	w.Write(contractFile, wide)
	for _, name := range append(oddNames, "lib/a", "new/deep/file", "intended") {
		w.Write(name, "work on "+name)
	}
	w.Run("sh", "-ec", `git add -N intended; cd old
		rm gone
		echo only staged >staged; git add staged; printf staged >staged
		echo one >both; git add both; echo two >both
		echo added >added; git add added; rm added
		git mv moved renamed
		chmod +x mode
		git rm -q --cached unindexed
		rm to-link; ln -s nowhere to-link; ln -s ../lib link
		rm to-dir; mkdir to-dir; echo inner >to-dir/inner
		rm -r dir; echo file >dir
		rm -r dir2; mkdir "$HOME/outside"; echo outside >"$HOME/outside/to-link"; ln -s "$HOME/outside" dir2`).Exits(0)
	return w
}

// state is every file and index entry, but for those in scope.
func (w *world) state() map[string]string {
	state := map[string]string{"outside": w.Read(w.Home + "/outside/to-link")}
	w.Must(filepath.WalkDir(w.Dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() == ".git" {
			return fs.SkipDir
		}
		if info, _ := d.Info(); d.Type().IsRegular() {
			state[path] = fmt.Sprint(info.Mode()&0o100, w.Read(path))
		} else if !d.IsDir() {
			state[path], err = os.Readlink(path)
		}
		return err
	}))
	state["index"] = w.Git("ls-files", "--stage", "--", "old", "lib", ".egg-state")
	return state
}

func (w *world) isBack(before map[string]string) {
	w.T.Helper()
	if after := w.state(); !maps.Equal(before, after) {
		w.T.Errorf("the work is not as it was:\n%q\nwant\n%q", after, before)
	}
	w.Janitor("audit", "scope").Exits(0).Prints("All clean")
}

func TestCommitSetsAsideAndUndoRestores(t *testing.T) {
	t.Parallel()
	w := messy(t)
	before := w.state()
	w.In("src").Janitor("scope", "commit", "-m", "save").Exits(0).Prints("Committed 2 files", "janitor undo 1")
	if got := w.Git("show", "--name-only", "--format=%s"); got != "save\n\nsrc/auth/login.py\ntests/new" {
		t.Errorf("the commit is %q", got)
	}
	if left := w.Git("status", "--porcelain"); left != "" {
		t.Errorf("left in the work tree:\n%s", left)
	}
	w.Gone("new")
	w.Janitor("scope", "commit", "-m", "again").Exits(0).Prints("Nothing in scope")

	w.Config(`trash.ttl = "1ns"`)
	w.Janitor("reap").Exits(0)
	w.Git("gc", "--quiet", "--prune=now")
	w.Report(0, "audit", "scope").Judges(report.Held, "lib/a", "old/gone", "old/staged", contractFile)
	w.Janitor("undo").Exits(0)
	w.isBack(before)
	if got := w.Git("show", ":old/staged"); got != "only staged" {
		t.Errorf("staged: %q", got)
	}
}

func TestUndoOverwritesNothingNewer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Run("sh", "-ec", "echo work | tee lib/a lib/b lib/new README; rm lib/c").Exits(0)
	w.Janitor("scope", "commit", "-m", "save").Exits(0)
	w.Commit("lib/b", "newer")
	w.Git("update-index", "--assume-unchanged", "lib/a")
	for _, name := range []string{"lib/a", "lib/c", "lib/new"} {
		w.Write(name, "newer")
	}
	w.Janitor("undo").Exits(3).Says("4 items")
	if got := w.Run("cat", "lib/a", "lib/b", "lib/c", "lib/new", "README").Stdout; got != strings.Repeat("newer", 4)+"work\n" {
		t.Errorf("the files have %q", got)
	}
	w.Report(0, "audit", "scope").Judges(report.Held, "lib/a", "lib/b", "lib/c", "lib/new")
	w.Must(os.RemoveAll(w.Path("lib")))
	w.Janitor("undo").Exits(0)
	if got := w.Run("cat", "lib/a", "lib/b", "lib/new").Stdout; got != strings.Repeat("work\n", 3) {
		t.Errorf("the files have %q", got)
	}
}

func TestFailingCommitHookLosesNothing(t *testing.T) {
	t.Parallel()
	w := messy(t)
	w.Git("add", "src")
	w.Write("src/auth/login.py", "newer than what is staged")
	before, head, staged := w.state(), w.Git("rev-parse", "HEAD"), w.Git("write-tree")
	w.Script(".git/hooks/pre-commit", "echo lint failed; exit 1")
	w.Janitor("scope", "commit", "-m", "save").Exits(3).Says("lint failed", "Nothing was committed")
	if w.isBack(before); w.Git("rev-parse", "HEAD") != head || w.Git("write-tree") != staged {
		t.Error("HEAD or the index has changed")
	}
}

// A git that kills its caller stops a commit, and then an undo, around each step that writes.
func TestKillLosesNothing(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []string{"update-ref", "--force-remove", "--index-info", "checkout-index", "--replace", "--file=-"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			w := messy(t)
			before := w.state()
			w.Script(w.Tmp+"/bin/git", `case " $* " in *" $STEP "*) [ -n "$GIT_INDEX_FILE" ] || { kill -9 $PPID; exit 1; };; esac; exec '`+git+`' "$@"`)
			killing := w.With("PATH=" + w.Tmp + "/bin:" + w.Getenv("PATH"))
			killing.With("STEP="+step).Janitor("scope", "commit", "-m", "save").Exits(-1)
			killing.With("STEP=--index-info").Janitor("undo").Exits(-1)
			w.Janitor("undo").Exits(0)
			w.isBack(before)
		})
	}
}

func TestCommitLeavesAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Git("worktree", "add", "--quiet", "../linked")
	w.Repo = w.OpenRepo("../linked")
	w.Write(contractFile, sample(t, "contract.json"))
	w.Write(w.CommonDir+"/info/exclude", ".env")
	w.Write(".env", "secret")
	w.Sandbox.Repo("vendor/nested")
	w.Write("stray", "1")
	w.Janitor("scope", "commit", "-m", "save").Exits(0).Says("vendor/nested")
	w.Stays(contractFile, ".env", "vendor/nested/README")
	w.Gone("stray")
	w.In("../clone").Janitor("undo").Exits(0)
	w.Stays("stray")

	w.Commit("tests/x", "1")
	w.OpenRepo("../clone").Commit("theirs", "1")
	w.Git("merge", "--quiet", "--no-commit", "task")
	w.Janitor("scope", "commit", "-m", "save").Exits(3).Says("unfinished")
	w.Stays("stray", "theirs")
}

func TestFirstCommit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Git("checkout", "--quiet", "--orphan", "fresh")
	w.strays([]string{"README", "lib/a", "lib/b", "lib/c"}, "--allow", "src/")
	w.Janitor("scope", "commit", "--allow", "src/", "-m", "first").Exits(0).Prints("Committed 1 file", "Set aside 4 files")
}

func TestCommitOfFilesThatBecomeDirectories(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Run("sh", "-ec", "rm -r lib README; echo file >lib; mkdir README; echo inner >README/x").Exits(0)
	// README/x is in scope, but would take the deletion of README with it.
	w.Janitor("scope", "commit", "--allow", "lib", "--allow", "README/", "-m", "save").Exits(3).Says("Nothing was committed")
	w.Stays("README/x")
	w.Janitor("scope", "commit", "--allow", "*", "-m", "save").Exits(0)
	if got := w.Git("ls-tree", "-r", "--name-only", "HEAD"); got != "README/x\nlib\nsrc/auth/login.py" {
		t.Errorf("the commit has %q", got)
	}
}
