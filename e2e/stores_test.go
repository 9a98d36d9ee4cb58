package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/testenv"
)

// storesDir has whole machines, as the released binary left them after a sweep.
// stores_record_test.go makes them, and says how they are written.
const storesDir = "../testdata/formats/stores-1/"

// sampleWorktree is the worktree of the samples that have only one.
const sampleWorktree = ".claude/worktrees/fix"

func TestEveryReleasedRemoverHasASample(t *testing.T) {
	var all strings.Builder
	for name := range storeSamples {
		data, err := os.ReadFile(storesDir + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		all.Write(data)
	}
	for _, remover := range []string{"file", "ref", "marker", "empty-dirs", "session", "worktree", "worktree-entry", "half-worktree", "work"} {
		if !strings.Contains(all.String(), `"via":"`+remover+`"`) {
			t.Errorf("no sample has an item of the remover %q", remover)
		}
	}
}

func TestReleasedStoresListAndUndo(t *testing.T) {
	for name, sample := range storeSamples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testenv.New(t)
			want := unpack(s, storesDir+name+".txtar")
			r := s.OpenRepo("repo")
			if visible(r) == want {
				t.Fatal("the sample's sweep changed nothing")
			}
			r.Janitor("log").Exits(0).Prints(sample.log)
			r.Janitor("trash", "list").Exits(0).Prints(sample.trash...)
			r.Janitor("undo").Exits(0)
			if got := visible(r); got != want {
				t.Errorf("undo did not bring all back:\n%s", diff.Diff("want", []byte(want), "got", []byte(got)))
			}
			r.Git("fsck", "--no-dangling")
		})
	}
}

// visible describes what a user has, apart from janitor's stores and git's bookkeeping.
func visible(r *testenv.Repo) string {
	r.T.Helper()
	var lines []string
	walk(r.Sandbox, func(name string, mode fs.FileMode, content string) {
		inGit, isGit := strings.CutPrefix(name, "repo/.git/")
		switch {
		case strings.HasPrefix(name, "home/") && !strings.Contains(name, "/scrollback/"):
		case isGit && !strings.HasPrefix(inGit, "cr-runs/") && !strings.HasPrefix(inGit, "refs/heads/") &&
			!strings.HasSuffix(inGit, ".lock") && !strings.Contains(inGit, "/tmp_"):
		case strings.HasPrefix(inGit, "janitor/"):
		case strings.HasSuffix(name, "/.git"):
			// The entry that it names may come back under another name.
			lines = append(lines, name+" "+r.In(r.Root+"/"+filepath.Dir(name)).Git("status", "--porcelain", "--branch"))
		default:
			// Of a mode, git brings back only this bit; the rest is the umask's.
			lines = append(lines, fmt.Sprintf("%s %s %q", name, mode&(fs.ModeType|0o100), content))
		}
	})
	commits := strings.Fields(r.Git("rev-list", "--all", "--reflog"))
	slices.Sort(commits)
	lines = append(lines, commits...)
	lines = append(lines, r.Git("for-each-ref"), r.Git("ls-files", "--stage"))
	for line := range strings.Lines(r.Git("worktree", "list", "--porcelain")) {
		if field, _, _ := strings.Cut(line, " "); slices.Contains([]string{"worktree", "HEAD", "branch"}, field) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), r.Root, "ROOT") + "\n"
}

// walk visits the sandbox's files, symlinks and empty directories, but not what every sandbox has.
func walk(s *testenv.Sandbox, visit func(name string, mode fs.FileMode, content string)) {
	s.T.Helper()
	s.Must(filepath.WalkDir(s.Root, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, s.Root+"/")
		if err != nil || name == "tmp" || name == "home/.gitconfig" {
			return err
		} else if name == "tmux" {
			return fs.SkipDir
		}
		info, err := d.Info()
		s.Must(err)
		if d.Type().IsRegular() {
			visit(name, info.Mode(), s.Read(path))
		} else if target, err := os.Readlink(path); err == nil {
			visit(name, fs.ModeSymlink|fs.ModePerm, target)
		} else if entries, _ := os.ReadDir(path); len(entries) == 0 {
			visit(name, info.Mode(), "")
		}
		return nil
	}))
}

// noteName is what version 1 calls the note of an unfinished removal, which depends on the root.
func noteName(s *testenv.Sandbox) string {
	sum := sha256.Sum256([]byte(s.Root + "/repo/" + sampleWorktree))
	return fmt.Sprintf("%x", sum[:12])
}

// unpack lays out a sample, and returns what must be visible after its undo.
func unpack(s *testenv.Sandbox, file string) (want string) {
	s.T.Helper()
	sample, err := txtar.ParseFile(file)
	s.Must(err)
	for _, f := range sample.Files[1:] {
		head := strings.SplitN(f.Name, " ", 3)
		form, path := head[0], s.Path(strings.ReplaceAll(head[2], "NOTE", noteName(s)))
		perm, err := strconv.ParseUint(head[1], 8, 9)
		s.Must(err)
		content := strings.ReplaceAll(string(f.Data), "ROOT", s.Root)
		s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
		switch form {
		case "dir":
			err = os.Mkdir(path, fs.FileMode(perm))
		case "link":
			err = os.Symlink(strings.TrimSuffix(content, "\n"), path)
		case "base64":
			data, decodeErr := base64.StdEncoding.DecodeString(string(f.Data))
			s.Must(decodeErr)
			err = os.WriteFile(path, data, fs.FileMode(perm))
		default:
			err = os.WriteFile(path, []byte(content), fs.FileMode(perm))
		}
		s.Must(err)
	}
	return string(sample.Files[0].Data)
}
