package branches

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/git/merged"
)

// branch is one branch while its evidence is gathered.
type branch struct {
	git.Ref
	evidence
	// agent is whose it is, if that is known.
	agent string
	// users is the linked worktrees that have it checked out, and the branches that are stacked on it.
	users    []kind.Use
	provides []kind.Resource
	log      git.Reflog
	settings []git.Setting
}

// scanner gathers the evidence on one repository's branches, each sort for all of them at once.
type scanner struct {
	env      *kind.Env
	repo     *kind.Repo
	branches []*branch
	// aliases names, by branch, a symbolic ref that points to it.
	aliases map[string]string
	// exists has every branch, also those that the command does not ask about.
	exists map[string]bool
	trunks merged.Trunks
}

// gather stops at the first thing that it cannot read, and then no branch is dead.
func (s *scanner) gather(ctx context.Context) error {
	s.readNames()
	for _, step := range []func(context.Context) error{s.readTrunks, s.readUses, s.readAges, s.readProofs, s.readBorrowers, s.readSettings, s.readStacks} {
		if err := step(ctx); err != nil {
			for _, b := range s.branches {
				b.err = err
			}
			return err
		}
	}
	return nil
}

// where returns the branches that fit.
func (s *scanner) where(fits func(*branch) bool) []*branch {
	return slices.DeleteFunc(slices.Clone(s.branches), func(b *branch) bool { return !fits(b) })
}

func each(branches []*branch, of func(*branch) string) []string {
	all := make([]string, len(branches))
	for i, b := range branches {
		all[i] = of(b)
	}
	return all
}

func nameOf(b *branch) string { return b.Name }
func tipOf(b *branch) string  { return b.OID }

// matters leaves out a person's branch in a sweep, which does not report those.
func (s *scanner) matters(b *branch) bool { return !b.trunk && (b.ours || !s.env.Reaping) }

func (s *scanner) readNames() {
	settings := section.In(s.repo.Config)
	for _, b := range s.branches {
		b.agent, b.forced, b.limit = agentOf(b.Name, ""), s.env.Forces(b.Name), s.env.IdleLimit(b.Name, settings.Idle.Duration)
		b.ours = b.agent != "" || b.forced || settings.takes(b.Name)
	}
}

// agentOf goes by the prefix. Of agents that share one, the branch is that one's in whose directory it is checked out.
func agentOf(ref, checkout string) (name string) {
	for _, a := range agents.All() {
		fits := slices.ContainsFunc(a.BranchPrefixes, func(prefix string) bool { return strings.HasPrefix(ref, git.Heads+prefix) })
		if fits && (name == "" || a.ProjectDir != "" && strings.Contains(checkout, "/"+a.ProjectDir+"/")) {
			name = a.Name
		}
	}
	return name
}

func (s *scanner) readTrunks(ctx context.Context) (err error) {
	if len(s.branches) > 0 {
		s.trunks, err = merged.FindTrunks(ctx, s.repo.Git)
	}
	for _, b := range s.branches {
		b.trunk = s.trunks.Covers(b.Name)
	}
	return err
}

func (s *scanner) readUses(ctx context.Context) error {
	branches := s.where(func(b *branch) bool { return !b.trunk })
	if len(branches) == 0 {
		return nil
	}
	checkouts, err := s.repo.Git.Checkouts(ctx)
	for _, b := range branches {
		if alias := s.aliases[b.Name]; alias != "" {
			b.use = "the symbolic ref " + alias + " points to it"
		}
		for _, c := range checkouts[b.Name] {
			if c.During != "" || c.Path == git.MainDir(s.repo.Git.CommonDir) || !b.ours {
				b.use = useOf(c)
				continue
			}
			b.users = append(b.users, kind.Use{By: kind.Checkout(c.Path), Reason: useOf(c)})
			b.agent = agentOf(b.Name, c.Path)
		}
	}
	return err
}

func useOf(c git.Checkout) string {
	if c.During != "" {
		return c.During + " of it is in progress in " + c.Path
	}
	return "it is checked out in " + c.Path
}

// readAges goes by the reflog, since a new branch may be at an old commit.
func (s *scanner) readAges(ctx context.Context) error {
	branches := s.where(s.matters)
	logs, err := s.repo.Git.Reflogs(ctx, each(branches, nameOf))
	if err != nil {
		return err
	}
	var expired []*branch
	for _, b := range branches {
		log, logged := logs[b.Name]
		b.log = log
		if b.last, err = log.Last(); log == "" {
			var alone bool
			// The other refs of a shared file keep it young, so it counts only where nothing else tells.
			if b.last, alone, err = s.repo.Git.StoredAt(b.Name); logged && !alone {
				b.last, expired = time.Time{}, append(expired, b)
			}
		}
		if err != nil {
			b.last, b.err = time.Time{}, fmt.Errorf("cannot tell the age of %s: %w", b.Name, err)
		}
	}
	return s.dateByCommit(ctx, expired)
}

// dateByCommit is for branches so old that git has expired all of their reflog.
func (s *scanner) dateByCommit(ctx context.Context, branches []*branch) error {
	if len(branches) == 0 {
		return nil
	}
	out, err := s.repo.Git.Ask(ctx, each(branches, tipOf), "rev-list", "--no-walk", "--timestamp", "--ignore-missing", "--stdin")
	dates := map[string]time.Time{}
	for line := range strings.Lines(out) {
		text, oid, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, _ := strconv.ParseInt(text, 10, 64)
		dates[oid] = time.Unix(seconds, 0)
	}
	for _, b := range branches {
		b.last = dates[b.OID] // A tip with no date is no commit, which the proof finds.
	}
	return err
}

func (s *scanner) readProofs(ctx context.Context) error {
	branches := s.where(func(b *branch) bool { return s.matters(b) && b.atRest(s.env.Now) })
	proofs := merged.Prove(ctx, s.repo.Git, s.trunks.Tips, each(branches, tipOf))
	for _, b := range branches {
		b.proof = proofs[b.OID]
	}
	return nil
}

func (s *scanner) readSettings(ctx context.Context) error {
	branches := s.where(func(b *branch) bool { return b.ours && (b.forced || b.proof.How != "" || !s.env.Reaping) })
	if len(branches) == 0 {
		return nil
	}
	all, err := s.repo.Git.BranchSettings(ctx)
	for _, b := range branches {
		b.settings = all[b.Name]
	}
	return err
}
