package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/janitor/janitor/internal/sys/fsx"
)

// ErrNoRepo marks a directory that is in no repository.
var ErrNoRepo = errors.New("not in a git repository")

// Repo is a repository, seen from one of its worktrees. Its paths are absolute
// and free of symlinks.
type Repo struct {
	// CommonDir is shared by all worktrees, and so identifies the repository.
	CommonDir string
	GitDir    string
	// WorkTree is empty for a bare repository.
	WorkTree string

	// plain says that the refs are files, in git's original format.
	plain bool
}

// Dir is where git commands for this repository run.
func (r *Repo) Dir() string { return cmp.Or(r.WorkTree, r.GitDir) }

// MainDir is the main worktree of the repository with this common git dir, or
// the git dir itself if it is not a ".git".
func MainDir(commonDir string) string {
	if filepath.Base(commonDir) == ".git" {
		return filepath.Dir(commonDir)
	}
	return commonDir
}

// Open finds the repository that holds dir. If dir is empty, it is the one
// that git would use here, which $GIT_DIR may name; otherwise $GIT_DIR is ignored.
func Open(ctx context.Context, dir string) (*Repo, error) {
	inherit := dir == "" && os.Getenv("GIT_DIR") != ""
	if !inherit {
		r, err := Locate(dir)
		if errors.Is(err, ErrNoRepo) {
			return nil, err
		}
		if err == nil && r.ordinary() {
			r.plain = true
			return r, Check(ctx)
		}
	}
	if err := Check(ctx); err != nil {
		return nil, err
	}
	return ask(ctx, cmp.Or(dir, "."), inherit)
}

// ask leaves discovery to git, with all its checks of ownership and format.
func ask(ctx context.Context, dir string, inherit bool) (*Repo, error) {
	cmd := Command(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	for _, name := range []string{"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE"} {
		if value := os.Getenv(name); inherit && value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// Without a work tree, git prints the first two paths and then fails.
	out, err := Run(cmd)
	paths := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil && len(paths) == 2 {
		paths, err = append(paths, ""), nil
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "not a git repository (or any"):
		return nil, ErrNoRepo
	case err != nil:
		return nil, err
	case len(paths) != 3:
		return nil, fmt.Errorf("the path of the repository at %q has a line break: rename it", dir)
	}
	r := &Repo{CommonDir: paths[0], GitDir: paths[1], WorkTree: paths[2]}
	if found, err := Locate(r.WorkTree); inherit && (err != nil || found.GitDir != r.GitDir) {
		// With $GIT_DIR alone, git takes any current directory for the work tree.
		// Later commands run without the variable and would not find the repository there.
		r.WorkTree = ""
	}
	return r, nil
}

// Locate finds the repository that holds dir by reading files alone. It does
// not say whether git would accept it: see [Open].
func Locate(dir string) (*Repo, error) {
	dir, err := resolve(".", dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoRepo, err)
	}
	start, err := fsx.Stat(dir)
	if err != nil || !start.IsDir() {
		return nil, ErrNoRepo
	}
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for {
		if r, err := locateAt(dir); r != nil || err != nil {
			return r, err
		}
		parent := filepath.Dir(dir)
		if parent == dir || slices.Contains(ceilings, parent) {
			return nil, ErrNoRepo
		}
		info, err := fsx.Stat(parent)
		if err != nil || info.Dev != start.Dev && os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM") == "" {
			return nil, ErrNoRepo
		}
		dir = parent
	}
}

// IsRepoRoot reports whether dir itself is a work tree's top or a bare repository.
func IsRepoRoot(dir string) bool {
	r, err := locateAt(dir)
	return r != nil || err != nil
}

func locateAt(dir string) (*Repo, error) {
	r := &Repo{GitDir: filepath.Join(dir, ".git"), WorkTree: dir}
	info, err := fsx.Lstat(r.GitDir)
	switch {
	case fsx.Missing(err):
		r = &Repo{GitDir: dir}
		if !exists(dir, "HEAD") || !exists(dir, "commondir") && (!exists(dir, "objects") || !exists(dir, "refs")) {
			return nil, nil
		}
	case info.IsRegular():
		r.GitDir, err = follow(r.GitDir, "gitdir: ")
	case info.IsSymlink():
		r.GitDir, err = resolve(dir, ".git")
	}
	if err != nil && r.GitDir != dir {
		return nil, err
	}
	r.CommonDir = r.GitDir
	if exists(r.GitDir, "commondir") {
		if r.CommonDir, err = follow(filepath.Join(r.GitDir, "commondir"), ""); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func exists(dir, name string) bool {
	_, err := fsx.Lstat(filepath.Join(dir, name))
	return err == nil
}

// follow reads a file that holds a path, relative to that file's directory.
func follow(file, prefix string) (string, error) {
	data, err := fsx.ReadFile(file, 16<<10)
	if err != nil {
		return "", err
	}
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok {
		return "", fmt.Errorf("%s does not name a git dir", file)
	}
	return resolve(filepath.Dir(file), path)
}

func resolve(base, path string) (string, error) {
	if !filepath.IsAbs(path) {
		base, err := filepath.Abs(base)
		if err != nil {
			return "", err
		}
		// Not Join: ".." must be taken after symlinks, not before.
		path = base + "/" + path
	}
	return filepath.EvalSymlinks(path)
}

// maxConfig is about where go-git takes longer to read a config than git takes to start.
const maxConfig = 32 << 10

// ordinary reports whether git is sure to see the repository as Locate did:
// it is ours, whole, and uses no extension or setting that moves its parts.
func (r *Repo) ordinary() bool {
	for _, path := range []string{r.Dir(), r.GitDir, r.GitDir + "/HEAD", r.CommonDir + "/objects", r.CommonDir + "/refs"} {
		if info, err := fsx.Lstat(path); err != nil || !info.Mine() {
			return false
		}
	}
	data, err := fsx.ReadFile(filepath.Join(r.CommonDir, "config"), maxConfig)
	settings := config.New()
	if err != nil || config.NewDecoder(bytes.NewReader(data)).Decode(settings) != nil {
		return false
	}
	core := settings.Section("core")
	mayBeBare := core.HasOption("bare") && !strings.EqualFold(core.Option("bare"), "false")
	return !settings.HasSection("extensions") && !core.HasOption("worktree") &&
		cmp.Or(core.Option("repositoryformatversion"), "0") == "0" &&
		(!mayBeBare || r.WorkTree == "" || r.GitDir != r.CommonDir)
}
