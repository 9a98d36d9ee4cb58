package git

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Library(m) }

func TestOpenAgreesWithGit(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	r := s.Repo("plain")
	s.Repo("bare", "--bare").Git("worktree", "add", "--quiet", "--detach", "../of-bare")
	s.Repo("separate", "--separate-git-dir=separate.git")
	r.Git("worktree", "add", "--quiet", "--detach", "../linked")
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", s.Path("separate"), "module")
	r.Write("a/b/empty/.git/.keep", "")
	s.Must(os.Symlink(r.Path("a/b"), s.Path("link")))
	for _, dir := range []string{
		"plain", "plain/a/b", "plain/a/b/empty", "plain/module", "link", "link/..", "linked", "bare", "bare/refs", "of-bare", "separate",
	} {
		got, err := Open(t.Context(), dir)
		s.Must(err)
		if want, err := ask(t.Context(), dir, false); err != nil || *got != *want {
			t.Errorf("%s: got %+v, and git says %+v, %v", dir, got, want, err)
		}
	}
	if _, err := Open(t.Context(), "home"); !errors.Is(err, ErrNoRepo) {
		t.Errorf("home: %v", err)
	}
}

func TestCommitNeverDeletesUnconditionally(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	r := s.Repo("repo")
	repo, err := Open(t.Context(), r.Dir)
	s.Must(err)
	head := r.Git("rev-parse", "HEAD")
	r.Git("symbolic-ref", "refs/x/symbolic", "refs/heads/main")
	for _, u := range []Update{
		{Name: "refs/heads/main"},
		{Name: "refs/heads/main", Old: strings.Repeat("0", 40)},
		{Name: "refs/heads/main", Old: r.Dangling("other")},
		{Name: "refs/x/y " + head + "\ndelete refs/heads/main", Old: head},
	} {
		if failed := repo.Commit(t.Context(), Transaction{Updates: []Update{u}}); failed[u.Name] == nil {
			t.Errorf("%+v succeeded", u)
		}
	}
	if failed := repo.Commit(t.Context(), Transaction{Updates: []Update{{Name: "refs/x/symbolic", Old: head}}}); len(failed) > 0 {
		t.Error(failed)
	}
	if refs := r.Refs("refs"); len(refs) != 1 || refs["refs/heads/main"] != head {
		t.Errorf("refs are %v", refs)
	}
}

func TestMayContainFindsANeedleAcrossReads(t *testing.T) {
	for text, want := range map[string]bool{"aaaa refs/cr/x": true, "aaaa refs/c r/x": false} {
		if got := mayContain(iotest.OneByteReader(strings.NewReader(text)), []byte(" refs/cr/")); got != want {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
