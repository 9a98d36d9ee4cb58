package scope_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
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

// state is the mode and content of all in the work tree, and under "index PATH" each entry with its marks.
type state map[string]string

func (w *world) state() state {
	w.T.Helper()
	s := state{}
	if outside := w.Home + "/outside/to-link"; w.Exists(outside) {
		s["outside"] = w.Read(outside)
	}
	w.Must(filepath.WalkDir(w.Dir, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(w.Dir, path)
		if err == nil && name == ".git" && d.IsDir() {
			return fs.SkipDir
		} else if err != nil || name == ".git" {
			return err
		}
		info, err := d.Info()
		w.Must(err)
		content, _ := os.Readlink(path)
		if d.Type().IsRegular() {
			content = w.Read(path)
		}
		s[name] = info.Mode().String() + " " + content
		return nil
	}))
	for record := range strings.SplitSeq(w.Git("ls-files", "-z", "--stage", "-v"), "\x00") {
		if entry, name, found := strings.Cut(record, "\t"); found {
			s["index "+name] = entry
		}
	}
	added := strings.Split(w.Git("diff-index", "-z", "--cached", "--ita-invisible-in-index", "--name-only", w.Git("hash-object", "-t", "tree", os.DevNull)), "\x00")
	for key := range s {
		if name, isEntry := strings.CutPrefix(key, "index "); isEntry && !slices.Contains(added, name) {
			s[key] += " intended"
		}
	}
	return s
}

// isBack fails the test unless all is as before, but for the index entries below the committed directories.
func (w *world) isBack(before state, committed ...string) {
	w.T.Helper()
	after := w.state()
	either := maps.Clone(before)
	maps.Copy(either, after)
	for key := range either {
		if before[key] != after[key] && !slices.ContainsFunc(committed, func(dir string) bool { return strings.HasPrefix(key, "index "+dir+"/") }) {
			w.T.Errorf("%q is %.80q, and was %.80q", key, after[key], before[key])
		}
	}
	w.Janitor("audit", "scope").Exits(0).Prints("Nothing to do")
}

func (w *world) sh(script string) {
	w.T.Helper()
	w.Run("sh", "-ec", script).Exits(0)
}

func (w *world) save(flags ...string) testenv.Result {
	w.T.Helper()
	return w.Janitor(append([]string{"scope", "commit", "-m", "save"}, flags...)...)
}

// committed fails the test unless the last commit changes just these paths.
func (w *world) committed(paths ...string) {
	w.T.Helper()
	if got := w.Git("show", "--name-only", "--no-renames", "--format="); got != strings.Join(paths, "\n") {
		w.T.Errorf("the commit has %q, want %q", got, paths)
	}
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
	w.Git("diff-files", "--exit-code") // The index's cache is fresh.
	w.Janitor("scope", "commit", "-m", "again").Exits(0).Prints("Nothing in scope")

	w.Config(`trash.ttl = "1ns"`)
	w.Janitor("reap").Exits(0)
	w.Git("gc", "--quiet", "--prune=now")
	w.Report(0, "audit", "scope").Judges(report.Held, "lib/a", "old/gone", "old/staged", contractFile)
	w.Janitor("undo").Exits(0)
	w.isBack(before, "src", "tests")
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

func TestCommitOfADirectoryThatBecomesASymlink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.sh("rm -r lib; ln -s src lib")
	w.save("--allow", "lib").Exits(0)
	w.committed("lib", "lib/a", "lib/b", "lib/c")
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
