package scope_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// trashed is the file in the trash that has this name.
func (w *world) trashed(name string) string {
	w.T.Helper()
	found, _ := filepath.Glob(w.CommonDir + "/janitor/trash/1/*-" + name)
	if len(found) != 1 {
		w.T.Fatalf("the trash has %q", found)
	}
	return found[0]
}

func TestUndoOfDamagedTrashDropsNothing(t *testing.T) {
	t.Parallel()
	const journal = ".git/janitor/journal/1.jsonl"
	for says, damage := range map[string]func(*world){
		"the trash has lost it": func(w *world) { w.Must(os.Remove(w.trashed("a"))) },
		"is not the file":       func(w *world) { w.Write(w.trashed("a"), "wOrk") },
		"journal of sweep 1":    func(w *world) { w.Write(journal, strings.Replace(w.Read(journal), `"lib/a"`, `"lib/A"`, 1)) },
		"git has lost": func(w *world) {
			w.sh("git update-ref -d refs/janitor-trash-1-work; git gc -q --prune=now")
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, true)
			w.sh("echo staged >lib/a; git add lib/a; printf work | tee lib/a lib/b")
			w.save().Exits(0)
			damage(w)
			for range 2 {
				if r := w.Janitor("undo").Exits(3); !strings.Contains(r.Stdout+r.Stderr, says) {
					t.Errorf("want %q in %s", says, r)
				}
			}
			if got := w.Read("lib/a") + w.Read("lib/b"); got != "lib/a\nwork" {
				t.Errorf("the files have %q", got)
			}
			if w.Stays(journal); says != "the trash has lost it" {
				w.Stays(w.trashed("a"))
			}
		})
	}
}

func TestUndoOfTheFirstReleaseMissesALostFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Write(".git/janitor/journal/1.jsonl", strings.ReplaceAll(sample(t, "journal.jsonl"), "/project", w.Dir))
	w.Janitor("undo").Exits(3).Prints("the trash has lost it")
}

func TestUndoGivesBackExactly(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"an edit outside a sparse checkout":  "git sparse-checkout set src .egg-state; mkdir lib; echo work >lib/a",
		"staged outside a sparse checkout":   "echo work | tee lib/a lib/new; git rm -q lib/b; git add lib; git commit -qm x; git sparse-checkout set src .egg-state; git reset -q --soft HEAD^",
		"staged outside a sparse index":      "echo work | tee lib/a lib/new; git add lib; git commit -qm x; git sparse-checkout set --sparse-index src .egg-state; git reset -q --soft HEAD^",
		"marks":                              "echo work | tee lib/a lib/b; git add lib; git update-index --skip-worktree lib/a; git update-index --assume-unchanged lib/b; echo hidden | tee lib/a lib/b",
		"intents to add":                     "echo work | tee lib/x lib/gone lib/tool; chmod +x lib/tool; ln -s a lib/link; git rm -q --cached lib/a; git add -N lib; rm lib/gone",
		"modes and empty directories":        "mkdir -p new/deep new/empty; echo work | tee new/deep/x lib/a; chmod 2770 new/deep; chmod 600 lib/a; rm lib/b; mkdir -m 700 lib/b",
		"the last file of a directory":       "rm lib/*; chmod 700 lib",
		"a split index":                      "git update-index --split-index; echo work >lib/a; git add lib; echo more >lib/a",
		"a bare repository beside some work": "git init -q --bare lib/x.git; git push -q lib/x.git main; git init -q --bare tests/y.git; echo work >lib/a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, true)
			w.sh(script + "; echo work >src/auth/login.py")
			before := w.state()
			w.save().Exits(0).Prints("Set aside")
			w.committed("src/auth/login.py")
			if left := w.Git("status", "--porcelain", "--", ":!lib/x.git", ":!tests/y.git"); left != "" {
				t.Errorf("left in the work tree:\n%s", left)
			}
			if w.Exists("lib/x.git") {
				w.In("lib/x.git").Git("cat-file", "-e", "main:lib/a")
			}
			w.Janitor("undo").Exits(0)
			w.isBack(before, "src")
		})
	}
}

func TestUndoKeepsAnEditThatAFilterHides(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Git("config", "filter.notes.clean", "sed /note/d")
	w.Commit(".gitattributes", "lib/* filter=notes\n")
	w.sh("echo work >lib/a; rm lib/b")
	before := w.state()
	w.save().Exits(0)
	w.sh("echo a later note | tee -a lib/a lib/b; git diff --exit-code")
	w.Janitor("undo").Exits(3).Says("2 items")
	if got := w.Read("lib/a") + w.Read("lib/b"); got != "lib/a\na later note\nlib/b\na later note\n" {
		t.Errorf("the files have %q", got)
	}
	w.sh("rm lib/a lib/b")
	w.Janitor("undo").Exits(0)
	w.isBack(before)
}

func TestUndoOfOnePathAtATime(t *testing.T) {
	t.Parallel()
	w := messy(t)
	before := w.state()
	w.save().Exits(0)
	w.Janitor("undo", "old/both").Exits(0).Prints("Restored 1 item")
	if got := w.Git("status", "--porcelain"); got != "MM old/both" {
		t.Errorf("the status is %q", got)
	}
	// HEAD's file is where this one needs a directory.
	w.Janitor("undo", "old/to-dir/inner").Exits(3).Prints("old/to-dir is in the way")
	w.Janitor("undo", "old/dir").Exits(3)
	w.Janitor("undo").Exits(0)
	w.isBack(before, "src", "tests")
}

func TestUndoAfterTheRepositoryHasMoved(t *testing.T) {
	t.Parallel()
	w := messy(t)
	before := w.state()
	w.save().Exits(0)
	w.Must(os.Rename(w.Dir, w.Root+"/moved"))
	w.Repo = w.In(w.Root).OpenRepo("moved")
	w.Janitor("undo").Exits(0)
	w.isBack(before, "src", "tests")
}

func TestCommitOnANearlyFullDisk(t *testing.T) {
	t.Parallel()
	w := onDisks(t, false)
	w.Commit("out/big", strings.Repeat("b", 1<<20))
	w.writeAll("out/big", "in/a")
	before := w.state()
	w.fill(w.Root+"/disk", 100)
	w.save("--allow", "in").Exits(3).Says("Nothing was committed")
	w.isBack(before)
}
