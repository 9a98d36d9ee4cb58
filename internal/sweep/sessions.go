package sweep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/base/human"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/plan"
	"github.com/janitor/janitor/internal/sys/git"
)

// self stands for the caller's session.
const self = kind.SessionPrefix + "self"

// IsSession reports whether a target names a session.
func IsSession(typed string) bool { return strings.HasPrefix(typed, kind.SessionPrefix) }

// Session is one conversation of an agent, and all that it has left.
type Session struct {
	ID, Agent string
	// Dir is where it worked, or "".
	Dir   string
	Life  owner.Answer
	Nodes []*plan.Node

	// look is the plan that Nodes are of.
	look *Plan
}

// Target names the session in a command.
func (s *Session) Target() string { return kind.SessionPrefix + s.ID }

// Sessions looks at every kind, and returns the sessions that have left something or are
// running, the biggest first. With an error, there may be more. Open the environment for a session, or for the machine.
func Sessions(ctx context.Context, env *kind.Env) (*Plan, []*Session, error) {
	p := Scan(ctx, env, env.Kinds.Where((*kind.Kind).Reapable))
	sessions, err := p.Sessions()
	errs := append(slices.Clone(env.Broken), err)
	for _, s := range p.scans {
		errs = append(errs, s.err)
	}
	return p, sessions, errors.Join(errs...)
}

// Sessions sorts the plan's items by session.
func (p *Plan) Sessions() ([]*Session, error) {
	owners, err := p.env.Owners()
	if err != nil {
		return nil, err
	}
	known, err := owners.Sessions()
	byID := map[string]*Session{}
	note := func(id, agent, dir string) *Session {
		s := cmp.Or(byID[id], &Session{ID: id, look: p})
		s.Agent, s.Dir, byID[id] = cmp.Or(s.Agent, agent), cmp.Or(s.Dir, dir), s
		return s
	}
	for _, k := range known {
		note(k.ID, k.Agent.Name, k.Dir)
	}
	for n := range p.Wanted {
		if n.Session != "" {
			s := note(n.Session, n.Owner.Agent, "")
			s.Nodes = append(s.Nodes, n)
		}
	}
	for _, s := range byID {
		s.Dir = cmp.Or(s.Dir, dirOf(s.Nodes))
		s.Life = owners.Of(owner.Session{Agent: cmp.Or(agents.Named(s.Agent), agents.Wrapped), ID: s.ID})
	}
	all := slices.DeleteFunc(slices.Collect(maps.Values(byID)), func(s *Session) bool {
		return len(s.Nodes) == 0 && s.Life.State != owner.Alive
	})
	sizes := map[*Session]int64{}
	for _, s := range all {
		sum := plan.Sum(s.Nodes...)
		sizes[s] = max(sum.Disk, sum.Memory)
	}
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

// dirOf is the repository of some items, or else where one of them runs.
func dirOf(nodes []*plan.Node) (dir string) {
	for _, n := range nodes {
		if n.Home != nil {
			return git.MainDir(n.Repo())
		}
		dir = cmp.Or(dir, n.Dir)
	}
	return dir
}

// FindSession returns the session that a target names.
func FindSession(ctx context.Context, env *kind.Env, typed string) (*Session, error) {
	id := strings.TrimPrefix(typed, kind.SessionPrefix)
	if typed == self {
		owners, err := env.Owners()
		if err != nil {
			return nil, err
		}
		id = owners.Self()
	}
	switch {
	case id == "" && typed == self:
		return nil, fault.Usage("%s works only in a command of an agent that names its session, or below janitor session exec. See the sessions: janitor session list", self)
	case id == "":
		return nil, fault.Usage("%s needs an id, or the start of one. See the sessions: janitor session list", typed)
	}
	p, all, err := Sessions(ctx, env)
	fitting := beginningWith(all, id)
	switch {
	case len(fitting) > 1:
		return nil, fault.Usage("%s fits %d sessions, such as %s and %s. Give more of the id", human.Word(typed), len(fitting), human.Word(fitting[0].ID), human.Word(fitting[1].ID))
	case len(fitting) == 0 && err != nil:
		return nil, errors.Join(errors.New("could not find "+typed+", but could not look everywhere:"), err)
	case len(fitting) == 0 && typed == self:
		fitting = []*Session{{ID: id, look: p}}
	case len(fitting) == 0:
		return nil, fault.Negative("no session that is running or has left anything has an id that starts with %s. See them: janitor session list", human.Word(id))
	case err != nil:
		env.Warn("the session may have left more: " + err.Error())
	}
	return fitting[0], nil
}

// beginningWith returns the session with this id, or else those whose id starts so, in any letter case.
func beginningWith(all []*Session, id string) []*Session {
	if i := slices.IndexFunc(all, func(s *Session) bool { return s.ID == id }); i >= 0 {
		return all[i : i+1]
	}
	return slices.DeleteFunc(all, func(s *Session) bool { return !strings.HasPrefix(strings.ToLower(s.ID), strings.ToLower(id)) })
}

// only is a look at some of the plan's items. The others stay as evidence.
func (p *Plan) only(nodes []*plan.Node) *Plan {
	less := &Plan{env: p.env, partial: true, kinds: p.kinds, policy: plan.Policy{Named: map[kind.Key]bool{}, Idle: p.policy.Idle}}
	for _, n := range nodes {
		less.policy.Named[n.Key()] = true
	}
	for _, s := range p.scans {
		twin := *s
		twin.err = nil
		less.scans = append(less.scans, &twin)
	}
	less.resolve()
	return less
}

// urgeSession adds to a sweep all that an ended session has left, or the caller's own commands.
func urgeSession(ctx context.Context, env *kind.Env, typed string, policy *plan.Policy) error {
	s, err := FindSession(ctx, env, typed)
	switch {
	case err != nil:
		return err
	case typed == self:
	case s.Life.State == owner.Alive:
		return fault.Negative("%s stays: %s. From inside it, end its own commands: janitor reap %s", human.Word(s.Target()), s.Life.Reason, self)
	case s.Life.State == owner.Unknown:
		return errors.New(human.Word(s.Target()) + " stays: " + s.Life.Reason)
	}
	for _, n := range s.Nodes {
		switch {
		case typed != self && n.Reapable():
			policy.Named[n.Key()], policy.Urged[n.Key()] = true, kind.Hurried
		case typed == self && n.Started:
			policy.Named[n.Key()], policy.Urged[n.Key()] = true, kind.Disowned
		}
	}
	return nil
}
