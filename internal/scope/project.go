package scope

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope/contract"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/pattern"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/internal/sys/git"
)

// Project is a repository, and the options that pick a scope in it.
type Project struct {
	Repo tree.Repo
	// dir is where relative paths start.
	dir   string
	opts  Options
	allow []pattern.Pattern
	// passedOver says that contracts were found, and none was of the pipeline at hand.
	passedOver bool
}

// Open finds the repository that holds dir, or with "" the current directory.
func Open(ctx context.Context, dir string, opts Options) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepo) {
		return nil, fault.Usage("%w: change to one, or pass -C DIR", err)
	} else if err != nil {
		return nil, err
	}
	p := &Project{Repo: tree.Repo{Repo: repo}, opts: opts}
	if p.dir, err = filepath.Abs(cmp.Or(dir, ".")); err != nil {
		return nil, err
	}
	if p.dir, err = filepath.EvalSymlinks(p.dir); err != nil {
		return nil, err
	}
	for _, text := range opts.Allow {
		allowed, err := pattern.Parse(text)
		if err != nil {
			return nil, fault.Usage("--allow %.80q: %w", text, err)
		}
		p.allow = append(p.allow, allowed)
	}
	if opts.Contract != "" {
		p.opts.Contract = p.nameContract(opts.Contract)
	}
	return p, nil
}

// nameContract gives a contract the one name that it has from any directory and worktree.
func (p *Project) nameContract(typed string) string {
	name, inside := p.locate(typed)
	if _, err := os.Lstat(p.onDisk(name)); err != nil && filepath.IsLocal(typed) {
		return filepath.Clean(typed) // It is taken from the top, and may be in commits alone.
	}
	if inside && p.Repo.WorkTree == "" {
		return filepath.Join(p.Repo.Dir(), name)
	}
	return name
}

// locate returns a typed path from the top of the repository if it lies inside, and else absolute.
func (p *Project) locate(typed string) (name string, inside bool) {
	if name = filepath.Clean(typed); !filepath.IsAbs(typed) {
		name = filepath.Join(p.dir, typed)
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		name = filepath.Join(dir, filepath.Base(name))
	}
	if rel, err := filepath.Rel(p.Repo.Dir(), name); err == nil && filepath.IsLocal(rel) {
		return rel, true
	}
	return name, false
}

func (p *Project) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Repo.Dir(), name)
}

// variable is one of those by which egg tells an agent its task. A server goes
// by none: a push through a path brings the pusher's environment with it.
func (p *Project) variable(name string) string {
	if p.Repo.WorkTree == "" {
		return ""
	}
	return strings.TrimSpace(os.Getenv(name))
}

func (p *Project) ledger() ledger.Ledger { return ledger.Of(p.Repo.CommonDir) }

func (p *Project) needWorkTree() error {
	if p.Repo.WorkTree == "" {
		return fault.Usage("%s has no work tree: run this in a clone", p.Repo.GitDir)
	}
	return nil
}

// Flags is the options as a hook must be given them.
func (p *Project) Flags() (flags []string) {
	for _, f := range [][2]string{{"contract", p.opts.Contract}, {"phase", p.opts.Phase}, {"role", p.opts.Role}, {"base", p.opts.Base}} {
		if f[1] != "" {
			flags = append(flags, "--"+f[0]+"="+f[1])
		}
	}
	for _, text := range p.opts.Allow {
		flags = append(flags, "--allow="+text)
	}
	return flags
}

// Scope goes by the contract in the work tree. Without a work tree it goes by
// the default branch, or failing that the latest branch that has a contract.
func (p *Project) Scope(ctx context.Context) (*Scope, error) {
	doc, err := p.readDisk()
	if err == nil && doc == nil && p.Repo.WorkTree == "" {
		doc, err = p.readBranches(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.require(doc)
}

// require is build, for when a contract that was named must have been found by now.
func (p *Project) require(doc *document) (*Scope, error) {
	if doc == nil && p.opts.Contract != "" {
		return nil, fault.Usage("there is no contract %s: give --contract one that exists", p.opts.Contract)
	}
	if doc == nil && p.passedOver {
		return nil, fault.Usage("no contract in %s is of the pipeline %q: mend EGG_PIPELINE_ID, or name one with --contract", contract.Dir, p.pipeline())
	}
	return p.build(doc)
}

// Request asks for a file, whose path starts at the current directory.
func (p *Project) Request(ctx context.Context, typed, reason string) (ledger.Request, error) {
	s, err := p.Scope(ctx)
	if err != nil {
		return ledger.Request{}, err
	}
	name, inside := p.locate(typed)
	info, statErr := fsx.Lstat(p.onDisk(name))
	top, _, _ := strings.Cut(name, "/")
	switch {
	case strings.TrimSpace(reason) == "":
		err = fault.Usage("--reason is empty: say why the task needs the file")
	case !inside || name == "." || strings.EqualFold(top, ".git"):
		err = fault.Usage("%q is not a file of the repository at %s: name one that is", typed, p.Repo.Dir())
	case s.Protects(name):
		err = fault.Negative("%s is protected, and no approval opens it: ask whoever plans the task to change it", name)
	case strings.HasSuffix(typed, "/") || p.Repo.WorkTree != "" && statErr == nil && info.IsDir() && !git.IsRepoRoot(p.onDisk(name)):
		err = fault.Usage("%s is a directory, and an approval covers one file: request each", name)
	default:
		return p.ledger().Ask(ctx, s.key(name), reason)
	}
	return ledger.Request{}, err
}

// Decide approves or denies a request.
func (p *Project) Decide(ctx context.Context, id string, state ledger.State) (ledger.Request, error) {
	return p.ledger().Decide(ctx, id, state)
}
