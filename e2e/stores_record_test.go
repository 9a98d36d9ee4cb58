package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/tmuxctl/tmuxtest"
	"github.com/janitor/janitor/internal/testenv"
)

// storeSample is one way to fill a store.
type storeSample struct {
	// sweep lays out leftovers and has them removed. It returns what undo must make visible.
	sweep func(*testenv.Repo) (want string)
	// log and trash are what those commands must print.
	log   string
	trash []string
}

var storeSamples = map[string]storeSample{
	"run":              {sweepRun, "diffs: 1, markers: 1, refs: 2", []string{"refs/cr/pr7-Ab12Cd", "cross-review-pr7.Ab12Cd", "cr-runs/7-Ab12Cd"}},
	"debris":           {sweepDebris, "git: 3", []string{"tmp_pack_Ab12Cd", "config.lock", "refs/heads/empty"}},
	"session":          {sweepSession, "tmux: 1", []string{"default:a-creator-claude"}},
	"worktrees":        {sweepWorktrees, "worktrees: 2", []string{"worktrees/fix", "worktrees/detached"}},
	"worktree-entry":   {sweepEntry, "worktrees: 1", []string{"worktrees/fix"}},
	"worktree-killed":  {sweepKilled, "worktrees: 1", []string{"worktrees/fix"}},
	"worktree-remnant": {sweepRemnant, "worktrees: 1", []string{"worktrees/fix"}},
	"scope":            {sweepScope, "scope: 5", []string{"both", "deleted", "link", "new/tool", "staged"}},
}

const sampleHeader = `A machine as the released janitor left it after a sweep. Never edit it.
"want" is what undo must bring back. Every other name is a form, a mode and a
path. ROOT stands for the test's directory, and NOTE for a hash of a path in it.

`

// TestRecordStores writes the samples that are missing. Run it with `make samples`.
func TestRecordStores(t *testing.T) {
	released := os.Getenv("RELEASED_JANITOR")
	if released == "" {
		t.Skip("only make samples records")
	}
	for name, sample := range storeSamples {
		file := storesDir + name + ".txtar"
		if _, err := os.Stat(file); !fsx.Missing(err) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := testenv.New(t)
			s = s.With("PATH=" + filepath.Dir(released) + ":" + s.Getenv("PATH"))
			s.Config("trash.ttl = \"36500d\"\n")
			want := sample.sweep(s.Repo("repo"))
			s.Must(os.WriteFile(file, txtar.Format(pack(s, want)), 0o644))
		})
	}
}

func pack(s *testenv.Sandbox, want string) *txtar.Archive {
	sample := &txtar.Archive{Comment: []byte(sampleHeader), Files: []txtar.File{{Name: "want", Data: []byte(want)}}}
	walk(s, func(name string, mode fs.FileMode, content string) {
		form, text := "text", strings.ReplaceAll(content, s.Root, "ROOT")
		switch {
		case mode.IsDir():
			form = "dir"
		case !mode.IsRegular():
			form = "link"
		case text != "" && !strings.HasSuffix(text, "\n") || !utf8.ValidString(text) || strings.Contains(text, "\x00"):
			if text != content {
				s.T.Fatalf("%s names the root, and cannot be kept as text", name)
			}
			form, text = "base64", base64.StdEncoding.EncodeToString([]byte(content))
		}
		name = fmt.Sprintf("%s %o %s", form, mode.Perm(), strings.ReplaceAll(name, noteName(s), "NOTE"))
		sample.Files = append(sample.Files, txtar.File{Name: name, Data: []byte(text)})
	})
	return sample
}

// sweepBy runs janitor, and returns what was visible before.
func sweepBy(r *testenv.Repo, args ...string) string {
	before := visible(r)
	r.With("JANITOR_WORKTREES_IDLE=1ms").Janitor(args...).Exits(0)
	return before
}

func sweepRun(r *testenv.Repo) string {
	r.ShellRun("7-Ab12Cd", old)
	return sweepBy(r, "reap")
}

func sweepDebris(r *testenv.Repo) string {
	r.Must(os.MkdirAll(r.Path(".git/refs/heads/empty/below"), 0o755))
	r.Age(5*week, r.Write(".git/objects/pack/tmp_pack_Ab12Cd", "half a pack\n"), r.Write(".git/config.lock", ""),
		".git/refs/heads/empty/below", ".git/refs/heads/empty")
	return sweepBy(r, "reap", "git")
}

// sweepSession lets the released binary show what undo leaves: only the scrollback comes back.
func sweepSession(r *testenv.Repo) string {
	srv := tmuxtest.Start(r.Sandbox, "default")
	srv.Do("set-option", "-g", "remain-on-exit-format", "")
	x := srv.Dead("a-creator-claude")
	r.Eventually("the session is reaped", func() bool {
		r.With("JANITOR_TMUX_IDLE=1s").Janitor("reap", "tmux").Exits(0)
		return !x.Exists()
	})
	saved := testenv.New(r.T).Root + "/state"
	r.Run("cp", "-a", r.Home+"/.local", saved).Exits(0)
	r.Janitor("undo").Exits(0)
	want := visible(r)
	r.Must(os.RemoveAll(r.Home + "/.local"))
	r.Must(os.Rename(saved, r.Home+"/.local"))
	return want
}

func addSampleWorktree(r *testenv.Repo) {
	r.Script("src/tool", "true")
	r.Must(os.Symlink("src/tool", r.Path("link")))
	r.Git("add", ".")
	r.Commit(".gitignore", ".claude/\n")
	r.Git("worktree", "add", "--quiet", "-b", "worktree-fix", sampleWorktree)
}

func sweepWorktrees(r *testenv.Repo) string {
	addSampleWorktree(r)
	r.Git("worktree", "add", "--quiet", "--detach", ".claude/worktrees/detached")
	detached := r.OpenRepo(".claude/worktrees/detached")
	detached.Commit("abandoned", "only the reflog has this\n")
	detached.Git("reset", "--quiet", "--hard", "main")
	return sweepBy(r, "reap", "worktrees")
}

func sweepEntry(r *testenv.Repo) string {
	addSampleWorktree(r)
	r.Run("sleep", "0.1") // The deletion must show in a file time.
	r.Must(os.RemoveAll(r.Path(sampleWorktree)))
	return sweepBy(r, "reap", "worktrees")
}

// sweepKilled dies when the worktree is set aside and emptied, and its entry is still in place.
func sweepKilled(r *testenv.Repo) string {
	addSampleWorktree(r)
	before := visible(r)
	const renames = "?rename,?renameat,renameat2"
	r.With("JANITOR_WORKTREES_IDLE=1ms").Run("strace", "-f", "-o", os.DevNull, "-P", r.CommonDir+"/worktrees/fix",
		"-e", "trace="+renames, "-e", "inject="+renames+":signal=KILL", "janitor", "reap", "worktrees").Exits(-1)
	return before
}

func sweepRemnant(r *testenv.Repo) string {
	before := sweepKilled(r)
	r.Janitor("trash", "empty").Exits(0)
	sweepBy(r, "reap", "worktrees")
	return before
}

func sweepScope(r *testenv.Repo) string {
	for _, name := range []string{"both", "deleted", "staged"} {
		r.Commit(name, "committed\n")
	}
	r.Write("both", "staged\n")
	r.Write("staged", "staged\n")
	r.Git("add", "both", "staged")
	r.Write("both", "changed again\n")
	r.Must(os.Remove(r.Path("deleted")))
	r.Script("new/tool", "true")
	r.Must(os.Symlink("nowhere", r.Path("link")))
	return sweepBy(r, "scope", "commit", "--allow", "src/**", "-m", "nothing")
}
