package scope

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/scope/aside"
	"github.com/janitor/janitor/internal/scope/contract"
	"github.com/janitor/janitor/internal/scope/githook"
	"github.com/janitor/janitor/internal/scope/tree"
	"github.com/janitor/janitor/internal/sys/fsx"
	"github.com/janitor/janitor/report"
)

const rule = "out-of-scope"

// history is what has been committed on the current branch.
type history struct {
	// head is empty before the first commit, and base if no other branch shares one.
	head, base string
	// pushed is the tip of the branch that this one tracks.
	pushed string
	paths  []string
}

// Check reports the changes that are out of scope, committed or not.
func (p *Project) Check(ctx context.Context, warn func(string)) (*report.Report, error) {
	if err := p.needWorkTree(); err != nil {
		return nil, err
	}
	var (
		wg                    sync.WaitGroup
		h                     history
		changes               []tree.Change
		historyErr, statusErr error
	)
	wg.Go(func() { changes, statusErr = p.uncommitted(ctx) })
	wg.Go(func() { h, historyErr = p.history(ctx) })
	s, err := p.Scope(ctx)
	wg.Wait()
	if err = cmp.Or(err, historyErr, statusErr); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(h.paths, s.Protects) || slices.ContainsFunc(changes, func(c tree.Change) bool { return s.Protects(c.Path) }) {
		if s, changes, err = p.distrust(ctx, s, &h, changes, warn); err != nil {
			return nil, err
		}
	}
	r := &report.Report{Findings: []report.Finding{}, Errors: []report.Error{}, Totals: []report.Total{}, Kinds: []string{aside.Kind}}
	r.About = map[string]report.About{aside.Kind: aside.About}
	if s.Unrestricted != "" {
		warn("unrestricted: " + s.Unrestricted)
		r.Fine = []report.Note{{Kind: aside.Kind, Rule: rule, Reason: "unrestricted: " + s.Unrestricted}}
		return r, nil
	}
	if h.head != "" && h.base == "" {
		warn("no other branch to compare with, so only uncommitted changes were checked. To check commits too, pass --base REF")
	}
	strays := p.strays(s, h.paths, changes)
	r.Findings = slices.Grow(r.Findings, len(strays))
	for name, states := range strays {
		r.Findings = append(r.Findings, p.finding(s, name, states))
	}
	r.Prioritize()
	return r, nil
}

// strays says of each path that is out of scope where it has changed.
func (p *Project) strays(s *Scope, committed []string, changes []tree.Change) map[string]string {
	strays := map[string]string{}
	note := func(name, state string, holds bool) {
		if holds {
			strays[name] = strings.TrimPrefix(strays[name]+", "+state, ", ")
		}
	}
	for _, name := range committed {
		note(name, "committed", !s.Allows(name))
	}
	for _, c := range changes {
		if !s.Allows(c.Path) && !p.isHook(c) {
			note(c.Path, "staged", c.Staged)
			note(c.Path, "unstaged", c.Unstaged)
			note(c.Path, "untracked", c.Untracked)
		}
	}
	return strays
}

// isHook recognises the guard itself, where core.hooksPath lies in the work tree.
func (p *Project) isHook(c tree.Change) bool {
	return !c.Staged && strings.Contains(c.Path, githook.PrePush) && githook.Installed(p.onDisk(c.Path))
}

func (p *Project) finding(s *Scope, name, states string) report.Finding {
	f := report.Finding{Kind: aside.Kind, Rule: rule, Target: name, Repo: p.Repo.CommonDir, Severity: report.Medium, Effort: report.Small}
	if s.Protects(name) {
		f.Severity, f.Reason, f.Fix = report.High, "it is protected ("+states+")", "revert the change; no approval opens it"
	} else {
		f.Reason, f.Fix = "no pattern allows it ("+states+")", "revert the change, or: janitor "+s.requestArgs(name)
	}
	return f
}

// distrust is for when protected files are among the changes. Those that the
// planner made are dropped, and a contract that was changed afterwards does not count.
func (p *Project) distrust(ctx context.Context, s *Scope, h *history, changes []tree.Change, warn func(string)) (*Scope, []tree.Change, error) {
	shared, err := p.Repo.MergeBase(ctx, h.head, h.pushed)
	if err != nil {
		return nil, nil, err
	}
	// What was merged from the base is newer than what was last pushed.
	if shared, err = p.newer(ctx, shared, cmp.Or(h.base, h.head)); err != nil {
		return nil, nil, err
	}
	doc, planned, err := p.readFirst(ctx, shared)
	if err == nil && doc == nil {
		doc, planned, err = p.readAdded(ctx, h.head, shared)
	}
	if err != nil || doc == nil {
		return s, slices.DeleteFunc(changes, s.isUncommittedPlan), err
	}
	since, err := p.Repo.Diff(ctx, planned, h.head)
	if err != nil {
		return nil, nil, err
	}
	h.paths = slices.DeleteFunc(h.paths, func(name string) bool { return s.Protects(name) && !since[name] })
	return p.prefer(s, doc, warn), changes, nil
}

// newer returns the commit whose contract holds: the branch's if it has a version of its own, and else the base's.
func (p *Project) newer(ctx context.Context, branch, base string) (string, error) {
	if own, err := p.hasOwnContract(ctx, branch, base); own || err != nil {
		return branch, err
	}
	return base, nil
}

// isUncommittedPlan recognises a contract that lives in the work tree alone.
func (s *Scope) isUncommittedPlan(c tree.Change) bool {
	return c.Head == "" && (c.Path == s.Contract || s.Contract != "" && strings.HasPrefix(c.Path, contract.Dir))
}

// prefer returns the scope of a committed contract if that restricts, and else s.
func (p *Project) prefer(s *Scope, doc *document, warn func(string)) *Scope {
	committed, err := p.build(doc)
	if err != nil || committed.Unrestricted != "" {
		return s // Whoever mends or first fills in a contract is not held to the one before.
	}
	if !slices.EqualFunc(s.Patterns(), committed.Patterns(), func(a, b Allowed) bool { return a.Pattern == b.Pattern }) {
		warn("the contract has been changed, so the scope is still that of " + doc.place)
	}
	return committed
}

// uncommitted leaves out what a merge in progress has staged.
func (p *Project) uncommitted(ctx context.Context) ([]tree.Change, error) {
	changes, err := p.Repo.Status(ctx)
	if _, noMerge := fsx.Lstat(p.Repo.GitDir + "/MERGE_HEAD"); err != nil || noMerge != nil {
		return changes, err
	}
	ours, err := p.Repo.Staged(ctx, "MERGE_HEAD")
	return slices.DeleteFunc(changes, func(c tree.Change) bool { return !c.Unstaged && !c.Untracked && !ours[c.Path] }), err
}

func (p *Project) history(ctx context.Context) (h history, _ error) {
	refs, err := p.Repo.Branches(ctx, "refs/heads", "refs/remotes")
	if err != nil {
		return h, err
	}
	current := find(refs, func(r tree.Ref) bool { return r.Default && strings.HasPrefix(r.Name, heads) })
	if h.head, h.pushed = current.OID, named(refs, current.Upstream).OID; h.head == "" {
		if h.head, err = p.Repo.CommitOf(ctx, "HEAD"); err != nil {
			return h, err
		}
	}
	bases := usualBases(refs, current)
	if p.opts.Base != "" {
		base, err := p.Repo.CommitOf(ctx, p.opts.Base)
		if bases = []string{base}; base == "" {
			return h, errors.Join(fault.Usage("--base %s is not a commit here: fetch it, or name another", p.opts.Base), err)
		}
	} else if len(bases) == 0 && h.pushed != "" {
		bases = []string{h.pushed}
	}
	if h.base, err = p.Repo.MergeBase(ctx, h.head, bases...); err != nil {
		return h, err
	}
	if h.base != "" {
		h.paths, err = p.Repo.List(ctx, h.base, h.head)
	} else if h.head != "" && len(bases) > 0 {
		err = fault.Usage("HEAD shares no commit with its base: in a shallow clone run git fetch --unshallow, or pass another --base")
	}
	return h, err
}

// usualBases returns the tips of the default branches, here and on each remote,
// and of a branch of another name that the current one tracks.
func usualBases(refs []tree.Ref, current tree.Ref) (tips []string) {
	for _, r := range refs {
		name, local := strings.CutPrefix(r.Name, heads)
		if !local {
			_, name, _ = strings.Cut(strings.TrimPrefix(r.Name, remotes), "/")
		}
		// A clone of a repository that is on the task's branch takes that for the default.
		other := heads+name != current.Name
		if r.Name != current.Name && (name == "main" || name == "master" || other && (r.Default || r.Name == current.Upstream)) {
			tips = append(tips, r.OID)
		}
	}
	return tips
}
