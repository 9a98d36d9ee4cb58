// Package e2e tests the command as people use it, against real git, files and processes.
package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/janitor/janitor/internal/cli"
	"github.com/janitor/janitor/internal/sys/proc/mactest"
	"github.com/janitor/janitor/internal/testenv"
)

func TestMain(m *testing.M) {
	sleepIfAsked()
	mactest.Install()
	testenv.Main(m, cli.Main)
}

const (
	old   = 30 * time.Hour
	young = 4 * time.Hour
	week  = 7 * 24 * time.Hour
)

func newRepo(t *testing.T, initFlags ...string) *testenv.Repo {
	t.Helper()
	t.Parallel()
	return testenv.New(t).Repo("repo", initFlags...)
}

// project is a clone whose remote has pull request 7. Neither is named as a guess would have it.
type project struct {
	*testenv.Repo
	// upstream is the remote, and head the pull request's commit.
	upstream *testenv.Repo
	head     string
}

func newProject(t *testing.T) project {
	t.Helper()
	t.Parallel()
	return projectIn(testenv.New(t))
}

func projectIn(s *testenv.Sandbox) project {
	s.T.Helper()
	up := s.Repo("upstream", "--initial-branch=trunk")
	s.Git("clone", "--quiet", "--no-local", "--template=", "--origin=hub", up.Dir, "clone")
	p := project{Repo: s.OpenRepo("clone"), upstream: up}
	p.head = p.open("refs/pull/7/head", "trunk", "feature.txt")
	up.Commit("later.txt", "the base moved on\n")
	return p
}

// open makes a pull request that adds a file.
func (p project) open(ref, from, file string) string {
	p.T.Helper()
	p.upstream.Git("checkout", "--quiet", "--detach", from)
	head := p.upstream.Commit(file, "from "+ref+"\n")
	p.upstream.Git("update-ref", ref, head)
	p.upstream.Git("checkout", "--quiet", "trunk")
	return head
}

func begin(s *testenv.Sandbox, args ...string) testenv.Run {
	s.T.Helper()
	return parseRun(s, s.Janitor(append([]string{"run", "begin", "--pr", "7", "--format", "json"}, args...)...))
}

func parseRun(s *testenv.Sandbox, result testenv.Result) (run testenv.Run) {
	s.T.Helper()
	s.Must(json.Unmarshal([]byte(result.Exits(0).Stdout), &run))
	return run
}

// noRuns fails the test if the repository or the temp dir has anything of any run.
func noRuns(r *testenv.Repo) {
	r.T.Helper()
	markers, _ := filepath.Glob(filepath.Join(r.CommonDir, "cr-runs", "*"))
	diffs, _ := filepath.Glob(filepath.Join(r.Tmp, "cross-review-*"))
	if refs := r.Refs("refs/cr"); len(markers)+len(diffs)+len(refs) > 0 {
		r.T.Errorf("left behind: %v %v %v", markers, diffs, refs)
	}
}

func fsck(r *testenv.Repo) {
	r.T.Helper()
	if result := r.Run("git", "fsck", "--full", "--strict", "--no-dangling", "--no-progress").Exits(0); result.Stdout != "" {
		r.T.Errorf("git fsck: %s", result)
	}
}

func gc(r *testenv.Repo) {
	r.T.Helper()
	r.Git("reflog", "expire", "--expire=now", "--all")
	r.Git("gc", "--quiet", "--prune=now")
}

// tree describes every file under the directories, down to its mtime.
func tree(s *testenv.Sandbox, dirs ...string) string {
	s.T.Helper()
	var text strings.Builder
	for _, dir := range dirs {
		s.Must(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := d.Info()
			if err == nil {
				fmt.Fprintln(&text, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
			}
			return err
		}))
	}
	return text.String()
}

// wrapGit returns a view of the sandbox in which script runs before each git
// command. The script has git's arguments, and the real git as $GIT.
func wrapGit(s *testenv.Sandbox, script string) *testenv.Sandbox {
	s.T.Helper()
	dir, err := os.MkdirTemp(s.Root, "bin")
	s.Must(err)
	s.Script(filepath.Join(dir, "git"), "GIT='"+s.Command("git").Path+"'\n"+script+"\nexec \"$GIT\" \"$@\"")
	return s.With("PATH=" + dir + ":" + s.Getenv("PATH"))
}

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("this test plays several users, which takes root")
	}
}

// user is someone without privileges, with a home of their own in a sandbox.
type user struct {
	*testenv.Sandbox
	uid     uint32
	janitor string
}

// newUser is the test's own user if that is not root.
func newUser(s *testenv.Sandbox, uid uint32) user {
	s.T.Helper()
	self, err := exec.LookPath("janitor")
	s.Must(err)
	if os.Geteuid() != 0 {
		return user{s, uint32(os.Geteuid()), self}
	}
	binary, home := filepath.Join(s.Root, "janitor"), filepath.Join(s.Root, fmt.Sprint("home", uid))
	if !s.Exists(binary) {
		s.Run("install", "-m", "755", self, binary).Exits(0)
	}
	s.Must(os.Chmod(s.Root, 0o755))
	s.Must(os.Chmod(s.Tmp, 0o777|os.ModeSticky))
	s.Write(filepath.Join(home, ".gitconfig"), "")
	u := user{s.With("HOME=" + home), uid, binary}
	u.own(home)
	return u
}

func (u user) own(paths ...string) {
	u.T.Helper()
	u.Run("chown", append([]string{"-hR", fmt.Sprint(u.uid)}, paths...)...).Exits(0)
}

func (u user) run(args ...string) testenv.Result {
	u.T.Helper()
	cmd := u.Command(u.janitor, args...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: u.uid, Gid: u.uid}}
	}
	return u.Start(cmd).Wait()
}
