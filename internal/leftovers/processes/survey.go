package processes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sight"
	"github.com/janitor/janitor/internal/sys/clock"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/report"
)

// survey is one look at the processes, and at all that bears on the trees of this user's agents.
type survey struct {
	env *kind.Env
	all []proc.Own
	// ordered has parents before their children.
	ordered []*process
	byPID   map[int]*process
	trees   []*tree
	owners  *owner.Look

	servers    owner.Servers
	serversErr error
	// places is for [survey.isOurs].
	places []string
	// lineages is by the pid of a tree's parent, which most trees share.
	lineages map[int]lineage
}

// newSurvey looks, and notes what it saw for the next look.
func newSurvey(ctx context.Context, env *kind.Env) (*survey, error) {
	look, err := env.Processes()
	if err != nil {
		return nil, err
	}
	s := &survey{env: env, lineages: map[int]lineage{}}
	if s.owners, err = env.Owners(); err != nil {
		return nil, err
	}
	if s.all, err = look.All(agents.Variables()); err != nil {
		return nil, err
	}
	s.ordered, s.byPID = parentsFirst(s.all)
	s.servers, s.serversErr = owner.ReadServers()
	s.readPlaces()
	s.readSigns(ctx, look)
	s.trees = slices.DeleteFunc(grow(s.ordered), func(t *tree) bool {
		// A pid in the marks means something else in another namespace.
		_, nested := t.top().InnerPID()
		return nested || t.top().PID == os.Getpid()
	})

	began := clock.Now()
	if err := readMembers(ctx, membersOf(s.trees)); err != nil {
		return nil, err
	}
	s.placeAll(ctx)
	s.trees = join(s.trees)
	virtual := s.virtualDisplays(ctx)
	for _, t := range s.trees {
		s.examine(t, virtual)
	}
	s.trees = slices.DeleteFunc(s.trees, func(t *tree) bool { return t.top().Ended() })
	s.compareLooks(began)
	s.trees = slices.DeleteFunc(s.trees, func(t *tree) bool { return !env.Wants(t.target()) })
	blind := sync.OnceValue(func() error { return sight.OfProcesses(ctx) })
	for _, t := range s.trees {
		if judge(t.evidence, env.Now).verdict == report.Dead {
			t.blind = blind()
		}
	}
	return s, nil
}

func readMembers(ctx context.Context, members []*process) error {
	rows := bare(members)
	inside := proc.Inspect(ctx, rows)
	usages, err := proc.Measure(ctx, rows)
	for i, p := range members {
		p.open, p.usage = inside[i], usages[i]
		if p.Outside {
			p.args, _ = p.Args() // It may just have ended.
		}
	}
	return err
}

func (s *survey) placeAll(ctx context.Context) {
	tops := make([]proc.Process, len(s.trees))
	for i, t := range s.trees {
		tops[i] = t.top().Process
	}
	for i, dir := range proc.Dirs(ctx, tops) {
		s.place(s.trees[i], dir)
	}
}

// place finds a tree's owner, its relatives and its settings.
func (s *survey) place(t *tree, dir proc.Dir) {
	top := t.top()
	t.dir, t.owner, t.server, t.forced = dir, s.ownerOf(top), serverOf(top), s.env.Forces(t.target())
	t.urge, t.command = s.env.Urged[t.target()], t.server == nil && top.marks != "" && top.abandoned == nil
	switch {
	case top.abandoned != nil:
		t.hungUp, t.apart = true, ""
		t.owner.Session, t.spoke = s.owners.Conversation(top.abandoned, top.Process, writesOf(t.members))
	case t.owner.Agent != nil:
		t.looks = "it has the marks of " + t.owner.Agent.Name
	case top.worktree != nil:
		t.looks = "it works in a deleted worktree of " + top.worktree.Name
	case top.unread && isAutomationBrowser(top.args):
		t.looks = "it is an automation browser whose output nobody reads"
	case top.unread:
		t.looks = "its environment cannot be read, and nobody reads its output"
	case top.named || top.configured != nil:
		t.looks = "it looks like an MCP server"
	default:
		t.looks = "an agent has started it"
	}
	t.config, t.unreadable = s.env.ConfigAt(dir.Path)
	if top.named && top.configured == nil {
		t.unreadable = cmp.Or(t.unreadable, s.serversErr)
	}
	t.idle, t.maxAge = section.In(t.config).Idle.Duration, section.In(t.config).MaxAge.Duration
	t.age = s.env.Now.Sub(top.Began())
	s.relate(t)
}

// ownerOf counts an agent whose terminal has hung up as gone.
func (s *survey) ownerOf(top *process) owner.Answer {
	if top.abandoned != nil || top.marks == "" && top.task == "" && !top.noted {
		return owner.Answer{State: owner.Unnamed}
	}
	answer := s.owners.Of(owner.Marks(top.Own))
	if client := s.byPID[answer.PID]; answer.State == owner.Alive && client != nil && client.abandoned != nil {
		answer.State, answer.Reason = owner.Gone, fmt.Sprintf("the terminal of %s (pid %d) has hung up", answer.Agent.Name, answer.PID)
	}
	return answer
}

// virtualDisplays names the displays that have no screen, whoever runs them.
func (s *survey) virtualDisplays(ctx context.Context) (names []string) {
	servers := slices.DeleteFunc(slices.Clone(s.ordered), func(p *process) bool { return !strings.EqualFold(p.Name, "Xvfb") })
	for _, in := range proc.Inspect(ctx, bare(servers)) {
		names = append(names, in.Listeners()...)
	}
	return names
}

func writesOf(members []*process) (all []proc.Written) {
	for _, p := range members {
		all = append(all, p.open.Writes...)
	}
	slices.SortFunc(all, func(a, b proc.Written) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b proc.Written) bool { return a.Path == b.Path })
}
