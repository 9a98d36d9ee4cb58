package git

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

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
		got.plain = false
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

func TestRefsFromFilesAgreeWithGit(t *testing.T) {
	s := testenv.New(t)
	s.Enter()
	r := s.Repo("repo")
	repo, err := Open(t.Context(), r.Dir)
	s.Must(err)
	throughGit := *repo
	throughGit.plain = false
	r.Git("tag", "-m", "peeled", "v1")
	oids := []string{r.Dangling("a"), r.Dangling("b"), r.Git("rev-parse", "v1")}
	names := []string{"refs/c/a", "refs/cr-x/a", "refs/cr/a", "refs/cr/a-b", "refs/cr/ab", "refs/cr/d/e/f", "refs/cr/z", "refs/cs/a", "refs/zz/z"}
	compare := func(fromFiles bool) {
		t.Helper()
		for _, query := range [][]string{{"refs/cr/"}, {"refs/cr"}, {"refs/cr/a", "refs/cr/d"}, {"refs/cr/a/"}, {"refs/cr/d/", "refs/cr/", "refs/zz/"}, {"refs/a/"}} {
			want, err := throughGit.Refs(t.Context(), query...)
			s.Must(err)
			if got, err := repo.Refs(t.Context(), query...); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%v gave %v, %v; git gives %v", query, got, err, want)
			}
		}
		if _, ok := repo.readRefs([]string{"refs/cr/"}); ok != fromFiles {
			t.Fatalf("read from files: %v", ok)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 40 {
		switch name := names[random.IntN(len(names))]; random.IntN(6) {
		case 0:
			r.Git("pack-refs", "--all")
		case 1:
			r.Git("update-ref", "-d", name)
		default:
			r.Git("update-ref", name, oids[random.IntN(len(oids))])
		}
		compare(true)
	}
	r.Write(".git/refs/cr/locked.lock", oids[0]+"\n")
	compare(true)
	for name, content := range map[string]string{"symbolic": "ref: refs/heads/main\n", "broken": "", "with space": oids[0] + "\n", "bare": oids[0]} {
		file := r.Write(".git/refs/cr/"+name, content)
		compare(false)
		s.Must(os.Remove(file))
	}
}

func FuzzSearchPacked(f *testing.F) {
	oid := strings.Repeat("a", oidLength)
	f.Add([]byte(oid+" refs/a\n^"+oid+"\n"+oid+" refs/cr/x\n"), "refs/cr/")
	f.Add([]byte("^\n\n"+oid+"\n"), "")
	f.Fuzz(func(t *testing.T, body []byte, prefix string) {
		refs, _ := searchPacked(nil, append([]byte("# pack-refs with: peeled sorted \n"), body...), prefix)
		for _, ref := range refs {
			if !strings.HasPrefix(ref.Name, prefix) || !strings.Contains(string(body), ref.OID+" "+ref.Name+"\n") {
				t.Errorf("%+v is not in the file", ref)
			}
		}
	})
}
