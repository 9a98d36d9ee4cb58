package scope_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestInstallKeepsTheEarlierHook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.Git("config", "core.hooksPath", "my hooks")
	// Like husky's, it finds its work by its own name and place.
	hook := w.Script("my hooks/pre-push", `. "$(dirname "$0")/$(basename "$0").sh"`)
	w.Write("my hooks/pre-push.sh", `{ echo "$1"; cat; } >"$HOME/seen"; test ! -e "$HOME/veto"`)
	w.Git("add", "--all")
	w.upstream("README", "with hooks")
	w.Git("merge", "--quiet", "main")
	before := w.Read(hook)
	for range 2 {
		w.In("lib").Janitor("scope", "install").Exits(0).Prints(hook)
	}
	w.strays(nil)

	tip := w.Commit("lib/a", "1")
	veto := w.Write(w.Home+"/veto", "")
	w.push().Exits(1)
	w.Must(os.Remove(veto))
	w.push().Exits(0).Says("warning")
	if seen := w.Read(w.Home + "/seen"); !strings.HasPrefix(seen, "origin\n") || !strings.Contains(seen, tip+" refs/heads/task") {
		t.Errorf("the earlier hook saw %q", seen)
	}
	w.Janitor("scope", "install", "--remove").Exits(0)
	w.Janitor("scope", "install", "--remove").Exits(0).Prints("no scope guard")
	if w.Read(hook) != before || w.Git("status", "--porcelain") != "" {
		t.Errorf("the hook is not as it was: %s", w.Git("status", "--porcelain"))
	}
}

func TestHookFindsJanitorOrFailsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	janitor, err := exec.LookPath("janitor")
	w.Must(err)
	git, err := exec.LookPath("git")
	w.Must(err)
	w.Must(os.Symlink(git, w.Tmp+"/git"))
	w.Must(os.Mkdir(w.Tmp+"/it's here", 0o755))
	link := w.Tmp + "/it's here/janitor"
	w.Must(os.Symlink(janitor, link))
	w.With("PATH="+w.Tmp+":"+w.Tmp+"/it's here").Janitor("scope", "install").Exits(0)

	w.Commit("lib/a", "1")
	w.push("PATH=" + w.Tmp).Exits(0).Says("warning")
	w.Must(os.Remove(link))
	w.Commit("tests/x", "1")
	w.push("PATH=" + w.Tmp).Exits(1).Says("cannot find janitor")
	quiet(t, w.push())
}

func TestInstallRefuses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	w.server.Janitor("scope", "install").Exits(2).Says("--pre-receive")
	w.Janitor("scope", "install", "--phase", "phase-9").Exits(2).Says("phase-1")
	w.Gone(".git/hooks/pre-push")
	w.Write(".git/hooks/pre-push", "one")
	w.Write(".git/hooks/pre-push.before-janitor", "another")
	w.Janitor("scope", "install").Exits(2).Says("earlier hook")
}
