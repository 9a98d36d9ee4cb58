package scope

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope/ledger"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/store"
)

// update is one ref of a push, on its way to being judged.
type update struct {
	ledger.Push
	// tip is the commit that is pushed. from is the commit that the ref had, or
	// for a new ref the one that it grew from; parent is the remote's tip there.
	tip, from, parent string

	scope *Scope
	// pinned is the commit whose contract the tip must still have, if any.
	pinned string
	// added says that pinned is itself a part of the push.
	added bool

	// strays is the out-of-scope paths that the push changes. One that is true is
	// only put back as the base has it.
	strays map[string]bool
}

// examine fills in an update. It leaves the scope nil if there is nothing to judge.
func (p *Project) examine(ctx context.Context, r remote, u *update) (err error) {
	if u.New == "" || u.Ref == heads+checkpoints {
		return nil
	}
	if u.tip, err = p.Repo.CommitOf(ctx, u.New); err != nil || u.tip == "" {
		return err // A ref to a blob or a tree changes no branch's files.
	}
	if u.from, err = p.Repo.CommitOf(ctx, u.Old); err != nil {
		return err
	}
	if u.from == "" && u.Old != "" {
		u.from = named(r.branches, r.local(string(u.Ref))).OID // The remote's tip has not been fetched.
	}
	if u.parent = u.from; u.from == "" {
		if u.from, u.parent, err = p.start(ctx, r, u.tip); err != nil {
			return err
		}
	}
	doc, err := p.trusted(ctx, r, u)
	if err != nil {
		return err
	}
	if u.scope, err = p.require(doc); err != nil || u.scope.Unrestricted != "" {
		return err
	}
	if u.strays, err = p.changed(ctx, r, u); err != nil {
		return err
	}
	maps.DeleteFunc(u.strays, func(name string, _ bool) bool { return u.scope.Allows(name) })
	if err := p.excuseMerged(ctx, r, u); err != nil {
		return err
	}
	return p.holdContract(ctx, u)
}

// trusted returns the contract that the push has had no say in: the one that
// the remote has. Where it has none, any contract can only narrow the scope,
// so the first one in the push holds, or else the one on disk.
func (p *Project) trusted(ctx context.Context, r remote, u *update) (*document, error) {
	own, err := p.hasOwnContract(ctx, u.parent, r.base.OID)
	if err != nil {
		return nil, err
	}
	commits := []string{r.base.OID, u.parent}
	if own {
		commits, u.pinned = commits[1:], u.parent
	}
	doc, _, err := p.readFirst(ctx, commits...)
	if doc != nil || err != nil {
		return doc, err
	}
	if doc, u.pinned, err = p.readAdded(ctx, u.tip, u.from, r.base.OID); doc != nil || err != nil {
		if u.added = true; u.from == "" && len(r.branches) == 0 {
			u.from = u.pinned // The first push brings the whole project.
		}
		return doc, err
	}
	return p.readDisk()
}

// changed compares ends and not commits, so a file that a later commit puts
// back is no change, and a merge can hide none.
func (p *Project) changed(ctx context.Context, r remote, u *update) (map[string]bool, error) {
	base := r.base.OID
	if r.local(string(u.Ref)) == r.base.Name {
		base = ""
	}
	var failure error
	diff := func(from, to string) tree.Paths {
		paths, err := p.Repo.Diff(ctx, from, to)
		failure = cmp.Or(failure, err)
		return paths
	}
	oldBase, oldErr := p.Repo.MergeBase(ctx, u.from, base)
	newBase, newErr := p.Repo.MergeBase(ctx, u.tip, base)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, err
	}
	moved, changed := diff(u.from, u.tip), map[string]bool{}
	if oldBase == "" || newBase == "" {
		for name := range moved {
			changed[name] = false
		}
		return changed, failure
	}
	before, upstream := diff(oldBase, u.from), diff(oldBase, newBase)
	for name := range before {
		if moved[name] && !upstream[name] {
			changed[name] = true
		}
	}
	for name := range diff(newBase, u.tip) {
		if moved[name] || !before[name] {
			changed[name] = false
		}
	}
	return changed, failure
}

// excuseMerged drops what came from any branch of any remote. A server does
// not: there, a branch without a contract would be a way in for any file.
func (p *Project) excuseMerged(ctx context.Context, r remote, u *update) error {
	if r.name == "" || len(u.strays) == 0 {
		return nil
	}
	all, err := p.Repo.Touched(ctx, u.tip, u.from, r.base.OID)
	if err != nil {
		return err
	}
	fresh, err := p.Repo.Touched(ctx, u.tip, append(r.tips(), u.from)...)
	maps.DeleteFunc(u.strays, func(name string, _ bool) bool { return all[name] && !fresh[name] && !u.scope.Protects(name) })
	return err
}

// holdContract makes a stray of a contract that is not as pinned has it, even
// if it is as the base has it, as after a reset to a commit without one.
func (p *Project) holdContract(ctx context.Context, u *update) error {
	if u.pinned == "" {
		return nil
	}
	since, err := p.Repo.Diff(ctx, u.pinned, u.tip)
	if u.added {
		maps.DeleteFunc(u.strays, func(name string, _ bool) bool { return u.scope.Protects(name) && !since[name] })
	}
	if since[u.scope.Contract] {
		u.strays[u.scope.Contract] = false
	}
	return err
}

// parseUpdates reads what git gives a hook: "REF NEW REF OLD" before a push, and "OLD NEW REF" on the server.
func parseUpdates(input, remoteName string) ([]*update, error) {
	lines := slices.Collect(strings.Lines(input))
	updates := make([]*update, len(lines))
	for i, line := range lines {
		f := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		switch n := len(f); {
		case remoteName != "" && n >= 4: // The first field is as it was typed, and may have spaces.
			f = []string{f[n-1], f[n-3], f[n-2]}
		case remoteName != "" || n != 3:
			f = []string{"", "", ""}
		}
		if slices.ContainsFunc(f[:2], notOID) {
			return nil, fault.Usage("line %d of the input is not a ref update: this command is for git to run, see janitor scope install", i+1)
		}
		updates[i] = &update{Push: ledger.Push{Remote: store.Text(remoteName), Ref: store.Text(f[2]), Old: unlessZero(f[0]), New: unlessZero(f[1])}}
	}
	return updates, nil
}

func notOID(s string) bool {
	return len(s) != 40 && len(s) != 64 || strings.Trim(s, "0123456789abcdef") != ""
}

func unlessZero(oid string) string {
	if strings.Trim(oid, "0") == "" {
		return ""
	}
	return oid
}
