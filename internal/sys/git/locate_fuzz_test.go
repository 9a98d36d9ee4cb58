package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janitor/janitor/internal/sys/git"
)

// FuzzLocate reads the files that lead from a linked worktree to its repository, and back.
func FuzzLocate(f *testing.F) {
	f.Add("gitdir: ../main/worktrees/a\r\n", "../..\n", "../../../tree/.git\n")
	dir := f.TempDir() + "/1/2/3/4/5/6"
	f.Fuzz(func(t *testing.T, link, common, back string) {
		for _, text := range []string{strings.TrimPrefix(link, "gitdir: "), common, back} {
			if strings.HasPrefix(strings.TrimSpace(text), "/") || strings.Count(text, "..") > 3 {
				t.Skip("it leads out of the test's directory")
			}
		}
		for name, content := range map[string]string{
			"tree/.git": link, "main/HEAD": "", "main/objects/x": "", "main/refs/x": "",
			"main/worktrees/a/HEAD": "", "main/worktrees/a/commondir": common, "main/worktrees/a/gitdir": back,
		} {
			if path := filepath.Join(dir, name); os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
				t.Fatal("cannot write", path)
			}
		}
		if r, err := git.Locate(dir + "/tree"); err == nil && (!filepath.IsAbs(r.GitDir) || !filepath.IsAbs(r.CommonDir)) {
			t.Errorf("got %+v", r)
		}
		linked, _ := (&git.Repo{CommonDir: dir + "/main", GitDir: dir + "/main"}).Linked()
		for _, l := range linked {
			if l.Path != "" && !filepath.IsAbs(l.Path) {
				t.Errorf("got %+v", l)
			}
		}
	})
}
