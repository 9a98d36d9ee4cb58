package processes

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

// survey is one look at this user's processes, and at all that bears on their trees.
type survey struct {
	env    *kind.Env
	all    []proc.Own
	trees  []*tree
	owners *owner.Look

	servers    owner.Servers
	serversErr error
	// lineages is by the pid of a tree's parent, which most trees share.
	lineages map[int]lineage
}

func newSurvey(ctx context.Context, env *kind.Env) (*survey, error) {
	look, err := env.Processes()
	if err != nil {
		return nil, err
	}
	s := &survey{env: env, lineages: map[int]lineage{}}
	if s.owners, err = env.Owners(); err != nil {
		return nil, err
	}
	if s.all, err = look.Own(agents.Variables()); err != nil {
		return nil, err
	}
	s.servers, s.serversErr = owner.ReadServers()
	s.trees = slices.DeleteFunc(grow(s.all, s.signs(ctx)), func(t *tree) bool {
		// A pid in the marks means something else in another namespace.
		_, nested := t.top().InnerPID()
		return nested || t.top().PID == os.Getpid() || !env.Wants(t.target())
	})
	tops := make([]proc.Process, len(s.trees))
	for i, t := range s.trees {
		tops[i] = t.top().Process
	}
	var open []*tree
	for i, dir := range proc.Dirs(ctx, tops) {
		t := s.trees[i]
		if s.place(t, dir); t.owner.State != owner.Alive && t.running == "" && t.shared == "" {
			open = append(open, t)
		}
	}
	inside := proc.Inspect(ctx, membersOf(open))
	for _, t := range open {
		t.examine(inside[:len(t.members)])
		inside = inside[len(t.members):]
	}
	s.trees = slices.DeleteFunc(s.trees, func(t *tree) bool { return t.top().Ended() })
	return s, nil
}

// place gathers the evidence that is quick to read.
func (s *survey) place(t *tree, dir proc.Dir) {
	env := t.top().Env
	t.dir, t.owner, t.forced = dir, s.owners.Of(owner.Marks(t.top())), s.env.Forces(t.target())
	t.server = cmp.Or(t.configured, agents.ServerOf(env))
	switch {
	case t.owner.Agent != nil:
		t.looks = "it has the marks of " + t.owner.Agent.Name
	case t.worktree != nil:
		t.looks = "it works in a deleted worktree of " + t.worktree.Name
	default:
		t.looks = "it looks like an MCP server, and nothing writes to its input"
	}
	t.config, t.unreadable = s.env.ConfigAt(dir.Path)
	if t.idle = section.In(t.config).Idle.Duration; t.named && t.configured == nil {
		t.unreadable = cmp.Or(t.unreadable, s.serversErr)
	}
	s.relate(t)
}

// examine adds what the members have open.
func (t *tree) examine(inside []proc.Inside) {
	top := inside[0]
	t.contact, t.output, t.cutOff = proc.ContactOf(inside), top.Out.Channel, top.In.Lost && top.Out.Lost
	switch {
	case t.contact.Window:
		t.shared = "it has a window"
	case top.In.Terminal:
		t.shared = "it runs on a terminal"
	case t.contact.Client:
		t.client = "a client is connected to it"
	case top.In.Channel != "" && !top.In.Lost:
		t.client = "another process can still write to its input"
	}
	if t.tie = t.tieOf(top.Out); t.tie == "" && t.dir.Deleted {
		t.tie = "its directory is deleted"
	}
	for i, in := range inside {
		p := t.members[i]
		t.unreadable = cmp.Or(t.unreadable, in.Unreadable)
		t.stirred = slices.MaxFunc([]time.Time{t.stirred, p.Began(), in.Out.Changed, in.Err.Changed}, time.Time.Compare)
		if in.In.Terminal && tmuxctl.IsShell(p.Process) {
			t.shared = "it has a shell on a terminal"
		}
		if p.NoHangup && !t.top().NoHangup && in.Out.Channel == "" && t.tieOf(in.Out) == "" && !t.dir.Deleted {
			t.apart = "it has started a job under nohup"
		}
	}
}

func (t *tree) tieOf(out proc.Stream) string {
	switch {
	case out.Lost:
		return "nobody reads its output"
	case agents.IsTaskFile(t.top().Env, out.File):
		return "it writes to that session's task file"
	}
	return ""
}

const (
	// sampleTime is long enough for a job that shares a loaded machine to get its turn.
	sampleTime = 400 * time.Millisecond
	// stillCPU is one tick of the system's accounting, which an idle server's timer can draw.
	stillCPU = 10 * time.Millisecond
)

// sample watches the CPU time of the trees that are dead unless they compute.
func (s *survey) sample(ctx context.Context) {
	quiet := slices.DeleteFunc(slices.Clone(s.trees), func(t *tree) bool { return !judge(t.evidence, s.env.Now).ifStill })
	if len(quiet) == 0 {
		return
	}
	before, firstErr := measure(ctx, quiet, false)
	select {
	case <-ctx.Done():
	case <-time.After(sampleTime):
	}
	after, err := measure(ctx, quiet, false)
	for i, t := range quiet {
		// The sum falls if a process has ended meanwhile, and that is no rest either.
		used := after[i].CPU - before[i].CPU
		t.busy, t.unreadable = used > stillCPU || used < 0, cmp.Or(firstErr, err, context.Cause(ctx))
	}
}

// weigh reads what the trees cost. The proportional size is slow to read, so it is for those that may be leaks.
func (s *survey) weigh(ctx context.Context) (failed error) {
	for _, leaks := range [...]bool{true, false} {
		some := slices.DeleteFunc(slices.Clone(s.trees), func(t *tree) bool {
			v := judge(t.evidence, s.env.Now).verdict
			return leaks == (v == report.Live || v == report.Foreign)
		})
		usages, err := measure(ctx, some, leaks)
		for i, t := range some {
			t.usage = usages[i]
		}
		failed = cmp.Or(failed, err)
	}
	return failed
}

func measure(ctx context.Context, trees []*tree, proportional bool) ([]proc.Usage, error) {
	each, err := proc.Measure(ctx, membersOf(trees), proportional)
	sums := make([]proc.Usage, len(trees))
	for i, t := range trees {
		for _, u := range each[:len(t.members)] {
			sums[i].Memory, sums[i].CPU = sums[i].Memory+u.Memory, sums[i].CPU+u.CPU
		}
		each = each[len(t.members):]
	}
	return sums, err
}

func membersOf(trees []*tree) (all []proc.Process) {
	for _, t := range trees {
		for _, p := range t.members {
			all = append(all, p.Process)
		}
	}
	return all
}
