package scope

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope/contract"
	"github.com/janitor/janitor/internal/sys/fsx"
)

// document is one version of a contract.
type document struct {
	name string
	// place says which version, for an error.
	place string
	data  []byte
}

func isContract(name string) bool {
	base, found := strings.CutPrefix(name, contract.Dir)
	return found && strings.HasSuffix(base, ".json") && !strings.HasPrefix(base, ".") && !strings.Contains(base, "/")
}

func only(names []string) (string, error) {
	if len(names) > 1 {
		slices.Sort(names)
		return "", fault.Usage("there are %d contracts, such as %s and %s: name one with --contract (for a hook, in janitor scope install), or in a clone with EGG_PIPELINE_ID",
			len(names), names[0], names[1])
	}
	return append(names, "")[0], nil
}

// readDisk returns the contract in the work tree or outside the repository, or nil.
func (p *Project) readDisk() (*document, error) {
	name := p.opts.Contract
	if p.Repo.WorkTree == "" && !filepath.IsAbs(name) {
		return nil, nil
	}
	if name == "" {
		names, err := fsx.Names(p.onDisk(contract.Dir))
		if err != nil {
			return nil, fault.Usage("cannot look for a contract: %w", err)
		}
		for i := range names {
			names[i] = contract.Dir + names[i]
		}
		names = p.ofPipeline(slices.DeleteFunc(names, func(n string) bool { return !isContract(n) }), func(name string) []byte {
			data, _ := fsx.ReadFile(p.onDisk(name), contract.MaxSize)
			return data
		})
		if name, err = only(names); name == "" {
			return nil, err
		}
	}
	data, err := fsx.ReadFile(p.onDisk(name), contract.MaxSize)
	if fsx.Missing(err) && p.opts.Contract != "" {
		return nil, nil
	} else if err != nil {
		return nil, fault.Usage("cannot read the contract: %w", err)
	}
	return &document{name, name, data}, nil
}

// versions is the blob and size of each file of a commit that could be the contract.
type versions map[string]blob

type blob struct {
	oid  string
	size int
}

// pathspec covers what could be the contract, or is empty if no commit can have it.
func (p *Project) pathspec() string {
	if filepath.IsAbs(p.opts.Contract) {
		return ""
	}
	return cmp.Or(p.opts.Contract, contract.Dir)
}

func (p *Project) versionsAt(ctx context.Context, commit string) (versions, error) {
	if commit == "" || p.pathspec() == "" {
		return nil, nil
	}
	records, err := p.Repo.Records(ctx, "", "ls-tree", "-z", "--long", "--full-tree", commit, "--", p.pathspec())
	found := versions{}
	for _, record := range records {
		entry, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(entry); len(f) == 4 && f[1] == "blob" && (name == p.opts.Contract || isContract(name)) {
			size, _ := strconv.Atoi(f[3])
			found[name] = blob{f[2], size}
		}
	}
	if err == nil && p.pipeline() != "" {
		return p.versionsOfPipeline(ctx, commit, found)
	}
	return found, err
}

// readCommit returns the contract that a commit has, or nil.
func (p *Project) readCommit(ctx context.Context, commit string) (*document, error) {
	found, err := p.versionsAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	name, err := only(slices.Collect(maps.Keys(found)))
	if name == "" {
		return nil, err
	}
	place := fmt.Sprintf("%s in commit %.12s", name, commit)
	if found[name].size > contract.MaxSize {
		return nil, fault.Usage("%s: %w", place, fsx.TooLarge(contract.MaxSize, "bytes"))
	}
	data, err := p.Repo.Run(ctx, "", "cat-file", "blob", found[name].oid)
	return &document{name, place, []byte(data)}, err
}

// readFirst returns the contract of the first of the commits that has one, and that commit.
func (p *Project) readFirst(ctx context.Context, commits ...string) (_ *document, commit string, _ error) {
	for _, commit := range commits {
		if doc, err := p.readCommit(ctx, commit); doc != nil || err != nil {
			return doc, commit, err
		}
	}
	return nil, "", nil
}

// readAdded is readFirst for the commits of tip that none of known has, oldest first.
func (p *Project) readAdded(ctx context.Context, tip string, known ...string) (_ *document, commit string, _ error) {
	if tip == "" || p.pathspec() == "" {
		return nil, "", nil
	}
	commits, err := p.Repo.Commits(ctx, tip, known, "--reverse", "--topo-order", "--full-history", "--", p.pathspec())
	if err != nil {
		return nil, "", err
	}
	return p.readFirst(ctx, commits...)
}

func (p *Project) readBranches(ctx context.Context) (*document, error) {
	r, err := p.remote(ctx, "")
	if err != nil {
		return nil, err
	}
	doc, _, err := p.readFirst(ctx, append([]string{r.base.OID}, r.tips()...)...)
	return doc, err
}
