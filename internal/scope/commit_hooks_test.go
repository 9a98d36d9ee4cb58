package scope_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// hiding has an edit of .gitignore, out of scope, that alone hides secrets in scope and out of it.
func hiding(t *testing.T) *world {
	w := newWorld(t, true)
	w.Commit(".gitignore", "*.log\n")
	w.Write(".gitignore", "*.log\n.env\nkeys/\n")
	w.writeAll("src/auth/.env", "src/auth/keys/a", "lib/.env", "src/auth/login.py")
	return w
}

// withGit is the world with a git that first runs a piece of shell.
func (w *world) withGit(script string) *world {
	w.T.Helper()
	git, err := exec.LookPath("git")
	w.Must(err)
	w.Script(w.Tmp+"/bin/git", "git='"+git+"'\n"+script+"\nexec \"$git\" \"$@\"")
	return w.with("PATH=" + w.Tmp + "/bin:" + w.Getenv("PATH"))
}

func TestWhatWasIgnoredIsNeverCommitted(t *testing.T) {
	t.Parallel()
	for name, hook := range map[string]string{"no hook": "", "a hook that adds all": "git add -A", "a hook that forces": "git add -Af"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hiding(t)
			w.Script(".git/hooks/pre-commit", hook)
			before := w.state()
			w.save().Exits(0).Prints("Committed 1 file ", "Set aside 1 file ").Says("3 files that git ignored")
			w.committed("src/auth/login.py")
			w.save().Exits(0).Prints("Nothing in scope")

			w.Write("src/auth/login.py", "more")
			w.Git("add", "--all")
			w.save().Exits(0).Prints("Committed 1 file ")
			w.committed("src/auth/login.py")

			w.Git("reset", "--quiet")
			w.Write("src/auth/login.py", "work on src/auth/login.py")
			w.Janitor("undo").Exits(0)
			w.isBack(before, "src")
		})
	}
}

func TestIgnoredFileIsRecordedBeforeItShows(t *testing.T) {
	t.Parallel()
	w := hiding(t)
	w.withGit(`case "$*" in *--ignored=no*) kill -9 $PPID; exit 1;; esac`).save().Exits(-1)
	w.save().Exits(0)
	w.committed("src/auth/login.py")

	w.Write(".git/janitor/scope/ignored.json", `{"version": 1, "paths": [`)
	w.save().Exits(3).Says("ignored.json")
	w.Write(".git/janitor/scope/ignored.json", sample(t, "ignored.json"))
	w.save().Exits(0).Prints("Nothing in scope")

	// Whoever commits it with git means it.
	w.commitAll()
	w.Write("src/auth/.env", "changed")
	w.save().Exits(0)
	w.committed("src/auth/.env")
}

func TestWhatHeadIgnoresIsNotCommitted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Commit(".gitignore", ".env\n")
	w.Write(".gitignore", "")
	w.writeAll("src/auth/.env", "src/auth/login.py")
	w.save().Exits(0)
	w.committed("src/auth/login.py")
}

func TestUntrackingAnIgnoredFileIsCommitted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Script(".git/hooks/pre-commit", "git add -A")
	w.sh("git rm -q --cached src/auth/login.py; echo login.py >.gitignore; echo secret >src/auth/login.py")
	w.save().Exits(0)
	if got := w.Git("show", "--name-status", "--format="); got != "D\tsrc/auth/login.py" {
		t.Errorf("the commit has %q", got)
	}
}

func TestHooksRunAndStageNothingOutOfScope(t *testing.T) {
	t.Parallel()
	for name, git := range map[string]string{
		"git hook run": "",
		"an older git": `case "$*" in *--list-cmds*) echo add; exit;; *" hook run "*) exit 1;; esac`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, false).withGit(git)
			w.Write(contractFile, sample(t, "contract.json"))
			w.Git("add", contractFile)
			w.Sandbox.Repo("src/auth/nested")
			w.Git("config", "core.hooksPath", ".git/my hooks")
			w.Script(".git/my hooks/pre-commit", "echo tidy | tee src/auth/login.py src/auth/made lib/a made; git rm -q lib/b; git add -A")
			w.Script(".git/my hooks/prepare-commit-msg", `printf '\n\n%s\n' "$2" >>"$1"; git add -A`)
			w.Script(".git/my hooks/commit-msg", `grep message "$1" && echo checked >>"$1"; git add -A`)
			w.Script(".git/my hooks/post-commit", "git rev-parse HEAD >.git/seen")
			w.Write("src/auth/login.py", "untidy")
			w.In("src").Janitor("scope", "commit", "-m", "save").Exits(0).Prints("Committed 2 files").Says("5 files that the pre-commit hook staged")
			w.committed("src/auth/login.py", "src/auth/made")
			got := w.Git("show", "--no-patch", "--format=%H%n%B") + w.Git("show", "HEAD:src/auth/login.py") + " " + w.Git("diff", "--cached", "--name-only")
			if want := w.Read(".git/seen") + "save\n\nmessage\nchecked\ntidy " + contractFile; got != want {
				t.Errorf("got %q, want %q", got, want)
			}

			w.Script(".git/my hooks/commit-msg", "echo no ticket; exit 1")
			w.Write("tests/x", "1")
			w.save().Exits(3).Says("commit-msg", "no ticket", "Nothing was committed")
		})
	}
}

func TestCommitThatAHookMakesIsNotPassedOver(t *testing.T) {
	t.Parallel()
	w := hiding(t)
	w.Script(".git/hooks/post-commit", `rm "$0"; git add -A; git commit -q --amend --no-edit`)
	w.save().Exits(1).Prints("Committed 1 file").Says("post-commit", "lib/.env", "git reset")
}

func TestCommitIsSignedAsConfigured(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Git("config", "commit.gpgSign", "yes")
	w.Git("config", "commit.cleanup", "strip")
	w.Git("config", "gpg.program", w.Script(w.Tmp+"/gpg", `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signature`))
	w.Write("tests/x", "1")
	w.save("-m", "# a comment").Exits(0)
	if got := w.Git("cat-file", "commit", "HEAD"); !strings.HasSuffix(got, "gpgsig signature\n\nsave") {
		t.Errorf("the commit is %q", got)
	}
}

func TestAnotherGitAtWork(t *testing.T) {
	t.Parallel()
	// This runs once the new index is prepared.
	const meanwhile = `case "$*" in *update-ref*--stdin*) "$git" -C "$CLONE" add $STAGED;; esac`
	w := newWorld(t, true)
	w.sh("echo one >lib/a; git add lib/a; echo two >lib/a; echo new >src/auth/new; echo c >>lib/c; git add lib/c")
	w.with("CLONE="+w.Dir, "STAGED=lib/a").withGit(meanwhile).save().Exits(3).Says("lib/a has just been staged")
	if got := w.Git("show", ":lib/a"); got != "two" {
		t.Errorf("staged: %q", got)
	}
	w.Write("lib/c", "again")
	w.with("CLONE="+w.Dir, "STAGED=src/auth/new").withGit(meanwhile).save().Exits(0)
	w.committed("src/auth/new")
}

func TestIndexCatchesUpAfterAKill(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.writeAll("tests/x", "src/auth/login.py")
	w.withGit(`case "$*" in *"update-ref -m"*) "$git" "$@"; kill -9 $PPID; exit;; esac`).save().Exits(-1)
	w.committed("src/auth/login.py", "tests/x")
	w.save().Exits(0).Prints("Nothing in scope")
	if left := w.Git("status", "--porcelain"); left != "" {
		t.Errorf("left in the index:\n%s", left)
	}
}

func TestCherryPickInAReftable(t *testing.T) {
	t.Parallel()
	git := os.Getenv("REFTABLE_GIT")
	if git == "" {
		t.Skip("this test needs a git with reftable: name one in REFTABLE_GIT")
	}
	w := newWorld(t, true).withGit("git='" + git + "'")
	w.Git("refs", "migrate", "--ref-format=reftable")
	w.writeAll("tests/x", "lib/a")
	w.save().Exits(0).Prints("Committed 1 file", "Set aside 1 file")
	w.Git("update-ref", "CHERRY_PICK_HEAD", "main")
	w.save().Exits(3).Says("unfinished")
}
