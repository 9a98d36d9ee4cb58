// Package branches is the kind of local branches. It lists them all, and can
// reap those of agents whose changes are all in a trunk. It imports only kind,
// remove, agents, sys, store and helpers.
package branches

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/remove"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/report"
)

// Kind is agents' finished branches.
var Kind = &kind.Kind{
	Name: "branches", Doc: "agents' finished branches", ScanRepo: scan, NoteKept: noteKept,
	About: report.About{
		Impact: "Each branch clutters every listing, and keeps its commits from being collected.",
		Method: "A branch is dead only if it is an agent's, idle, checked out nowhere, and all that it changed is in a trunk. Only dead ones are reaped.",
	},
	Settings:  []config.Part{section},
	IdleLimit: func(c *config.Config, _ *kind.Item) time.Duration { return section.In(c).Idle.Duration },
	Removers:  []*kind.Remover{remover},
	Enabled:   func(c *config.Config) bool { return section.In(c).Reap },
}

// The rules.
const (
	ruleBranch = "branch"
	ruleCount  = "people-merged"
)

func scan(ctx context.Context, env *kind.Env, repo *kind.Repo) ([]kind.Item, error) {
	refs, err := repo.Git.Refs(ctx, git.Heads)
	if err != nil {
		return nil, err
	}
	s := &scanner{env: env, repo: repo, aliases: map[string]string{}, exists: make(map[string]bool, len(refs))}
	var items []kind.Item
	for _, ref := range refs {
		s.aliases[ref.Symbolic], s.exists[ref.Name] = ref.Name, true
		if !env.Wants(ref.Name) {
			continue
		}
		if it := (kind.Item{Rule: ruleBranch, Target: ref.Name}); remove.PlainRef(&it, ref) {
			s.branches = append(s.branches, &branch{Ref: ref})
		} else {
			items = append(items, it)
		}
	}
	err = s.gather(ctx)
	finished := 0
	for _, b := range s.branches {
		it := s.item(b)
		items = append(items, it)
		if it.Verdict == report.Foreign && b.proof.How != "" {
			finished++
		}
	}
	remove.WeighRefs(ctx, env, repo, items)
	if finished > 0 && env.Only == nil {
		items = append(items, peoplesMerged(finished))
	}
	return items, err
}

func (s *scanner) item(b *branch) kind.Item {
	j := judge(b.evidence, s.env.Now)
	it := kind.Item{Rule: ruleBranch, Target: b.Name, Owner: owner.Ref{Agent: b.agent}, OID: b.OID, Remover: remover, UsedBy: b.users, Provides: b.provides, Aliases: b.formerNames}
	it.Judged(j.verdict, j.reason)
	it.SetDue(j.due)
	if !b.last.IsZero() {
		it.SetAge(b.last, s.env.Now)
	}
	if b.proof.How != "" {
		it.Details = map[string]string{"proof": string(b.proof.How), "trunk": b.proof.Trunk, "trunk_commit": b.proof.Commit}
	} else if b.proof.Own > 0 {
		it.Details = map[string]string{"own_commits": strconv.Itoa(b.proof.Own)}
	}
	switch {
	case j.verdict == report.Held && b.borrower != "":
		it.Fix = kind.ByForce("run git repack -a -d in that clone and delete its objects/info/alternates, or keep the commits in the trash", b.Name)
	case j.verdict == report.Held:
		it.Fix = kind.ByForce("merge it, or if it is not needed", b.Name)
	case j.verdict == report.Dead:
		// Its reflog comes back as old as it was, so an undo must hold it.
		it.Data, it.Work, it.Unleased = newData(b.log, b.settings), b.proof.How == "" || b.borrower != "", true
	}
	return it
}

func peoplesMerged(count int) kind.Item {
	what := strconv.Itoa(count) + " branches are merged and idle, but no agent's"
	if count == 1 {
		what = "1 branch is merged and idle, but no agent's"
	}
	return kind.Item{
		Rule: ruleCount, Target: strings.TrimSuffix(git.Heads, "/"), Details: map[string]string{"count": strconv.Itoa(count)},
		Judgement: kind.Judgement{
			Reason: what, Severity: report.Info, Effort: report.Trivial,
			Fix: kind.Advice(`to take such branches too, set branches.patterns = ["*"] in your config`),
		},
	}
}
