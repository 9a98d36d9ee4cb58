package testenv

import (
	"path/filepath"
	"strings"
	"time"
)

// Repo is a view of a sandbox from inside a repository.
type Repo struct {
	*Sandbox
	CommonDir string
}

// Repo makes a repository with one commit on main. The flags are git init's.
func (s *Sandbox) Repo(dir string, initFlags ...string) *Repo {
	s.T.Helper()
	s.Git(append([]string{"init", "--quiet", "--template=", s.Path(dir)}, initFlags...)...)
	r := s.OpenRepo(dir)
	if r.CommonDir == r.Dir {
		r.Git("update-ref", "HEAD", r.Dangling("first"))
	} else {
		r.Commit("README", "first\n")
	}
	return r
}

// OpenRepo views the sandbox from an existing clone or linked worktree.
func (s *Sandbox) OpenRepo(dir string) *Repo {
	s.T.Helper()
	in := s.In(dir)
	return &Repo{in, in.Git("rev-parse", "--path-format=absolute", "--git-common-dir")}
}

// Git runs git, which must succeed, and returns its output without the last newline.
func (s *Sandbox) Git(args ...string) string {
	s.T.Helper()
	return strings.TrimSuffix(s.Run("git", args...).Exits(0).Stdout, "\n")
}

// Commit commits one file and returns the commit.
func (r *Repo) Commit(file, content string) string {
	r.T.Helper()
	r.Write(file, content)
	r.Git("add", "--", file)
	r.Git("commit", "--quiet", "-m", "change")
	return r.Git("rev-parse", "HEAD")
}

// Dangling makes a commit, with a tree and a blob of its own, that nothing refers to.
func (r *Repo) Dangling(content string) string {
	r.T.Helper()
	blob := strings.TrimSpace(r.Feed(content, "git", "hash-object", "-w", "--stdin").Exits(0).Stdout)
	tree := strings.TrimSpace(r.Feed("100644 blob "+blob+"\tfile\n", "git", "mktree").Exits(0).Stdout)
	return r.Git("commit-tree", "-m", content, tree)
}

// Refs returns the value of each ref under prefix.
func (r *Repo) Refs(prefix string) map[string]string {
	r.T.Helper()
	refs := map[string]string{}
	for line := range strings.Lines(r.Git("for-each-ref", "--format=%(refname) %(objectname)", prefix)) {
		name, oid, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = oid
	}
	return refs
}

// Run is the four things that make up a review run.
type Run struct {
	Key     string `json:"run"`
	Marker  string `json:"runmark"`
	HeadRef string `json:"prref"`
	BaseRef string `json:"baseref"`
	Diff    string `json:"diffpath"`
	HeadSHA string `json:"head_sha"`
	BaseSHA string `json:"base_sha"`
}

// Targets is the run's things as reports name them.
func (r Run) Targets() []string { return []string{r.Marker, r.HeadRef, r.BaseRef, r.Diff} }

// ShellRun makes a run as a shell script does, with its last heartbeat that long ago.
func (r *Repo) ShellRun(key string, age time.Duration) Run {
	r.T.Helper()
	run := Run{
		Key: key, HeadRef: "refs/cr/pr" + key, BaseRef: "refs/cr/base" + key, HeadSHA: r.Dangling(key), BaseSHA: r.Git("rev-parse", "HEAD"),
		Marker: r.Write(filepath.Join(r.CommonDir, "cr-runs", key), ""),
		Diff:   r.Write(filepath.Join(r.Getenv("TMPDIR"), "cross-review-pr"+strings.Replace(key, "-", ".", 1)), "diff of "+key+"\n"),
	}
	r.Feed("create "+run.HeadRef+" "+run.HeadSHA+"\ncreate "+run.BaseRef+" "+run.BaseSHA+"\n", "git", "update-ref", "--stdin").Exits(0)
	r.Age(age, run.Marker, run.Diff)
	return run
}

// Whole fails the test unless all of each run is there.
func (r *Repo) Whole(runs ...Run) {
	r.T.Helper()
	refs := r.Refs("refs/cr")
	for _, run := range runs {
		r.Stays(run.Marker, run.Diff)
		if refs[run.HeadRef] != run.HeadSHA || refs[run.BaseRef] != run.BaseSHA {
			r.T.Errorf("run %s has refs %q and %q, want %s and %s", run.Key, refs[run.HeadRef], refs[run.BaseRef], run.HeadSHA, run.BaseSHA)
		}
	}
}

// Reaped fails the test if anything of a run is left.
func (r *Repo) Reaped(runs ...Run) {
	r.T.Helper()
	refs := r.Refs("refs/cr")
	for _, run := range runs {
		r.Gone(run.Marker, run.Diff)
		if refs[run.HeadRef] != "" || refs[run.BaseRef] != "" {
			r.T.Errorf("run %s still has refs", run.Key)
		}
	}
}
