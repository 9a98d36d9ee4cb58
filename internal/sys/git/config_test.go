package git

import (
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/testenv"
)

func TestAConfigThatMovesPartsIsLeftToGit(t *testing.T) {
	r := testenv.New(t).Repo("repo")
	repo, err := Locate(r.Dir)
	r.Must(err)
	usual := r.Read(".git/config")
	for more, want := range map[string]bool{
		"": true, "[alias]\nworktree = x\nbare = y\n": true, "[core]\r\n\tbare = \"false\" ; no\r\n": true,
		"[remote \"a.b\"]\n\tfetch = +refs/heads/*:refs/remotes/a.b/*\n": true,
		"[CORE]\nBare\n": false, "[core] bare = true\n": false, "[core] worktree = /x\n": false, "[Extensions]\nrefStorage = reftable\n": false,
		"[core]\nrepositoryFormatVersion = 1\n": false, "[core\n": false, strings.Repeat("#\n", maxConfig): false,
	} {
		if r.Write(".git/config", usual+more); repo.ordinary() != want {
			t.Errorf("with %.60q, ordinary is %v", more, !want)
		}
	}
}
