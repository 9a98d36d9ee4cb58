package sweep

import (
	"context"
	"slices"
	"time"

	"github.com/janitor/janitor/internal/base/fault"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/plan"
)

// Ask is what a sweep is to take. The zero value is the kinds that are enabled.
type Ask struct {
	// Names are kinds, and targets as for [Find]. Give them to [Open] too.
	Names []string
	// Force takes the targets also if only the clock, their contents, their place or their name keep them.
	Force bool
	// Clean takes every kind whose setting reap is not false. What runs is taken only with Kill, or if its kind is enabled.
	Clean, Kill bool
	// Idle replaces the idle limits, unless it is 0.
	Idle time.Duration
}

// Prepare is Scan for a sweep.
func Prepare(ctx context.Context, env *kind.Env, ask Ask) (*Plan, error) {
	policy, err := ask.policy(ctx, env)
	if err != nil {
		return nil, err
	}
	p := scanFor(ctx, env, policy)
	p.partial = p.partial || ask.Clean // That is no sign that a repository is swept as a rule.
	p.anywhere = ask.Clean || slices.ContainsFunc(ask.Names, IsSession)
	p.resolve()
	return p, nil
}

func (ask Ask) policy(ctx context.Context, env *kind.Env) (plan.Policy, error) {
	policy := plan.Policy{Purpose: plan.ReapNamed, Kill: ask.Kill, Idle: ask.Idle}
	var (
		targets  []target
		sessions []string
	)
	for _, name := range ask.Names {
		if IsSession(name) {
			sessions = append(sessions, name)
			continue
		}
		if k := env.Kinds.Named(name); k != nil {
			policy.Kinds = append(policy.Kinds, k)
			continue
		}
		t, err := parseTarget(name)
		if err != nil {
			return policy, err
		}
		targets = append(targets, t)
	}
	switch {
	case ask.Force && slices.Contains(sessions, self):
		return policy, fault.Usage("%s ends the session's own commands, and has nothing to force: leave out --force", self)
	case ask.Force && len(targets)+len(sessions) == 0:
		return policy, fault.Usage("--force needs a TARGET: name each item to take, as janitor audit --all shows it")
	case ask.Clean:
		policy.Purpose, policy.Kinds = plan.Clean, env.Kinds.Where((*kind.Kind).Reapable)
	case len(ask.Names) == 0:
		policy.Purpose, policy.Kinds = plan.ReapEnabled, env.Kinds.Enabled(env.Config)
	}
	err := policy.Check()
	if err != nil || len(targets)+len(sessions) == 0 {
		return policy, err
	}
	reaping := *env
	reaping.Reaping, reaping.Idle = true, ask.Idle
	policy.Named, policy.Urged = map[kind.Key]bool{}, map[kind.Key]kind.Urge{}
	if len(targets) > 0 {
		policy.Named, err = keysOf(ctx, &reaping, targets)
	}
	for i := 0; i < len(sessions) && err == nil; i++ {
		err = urgeSession(ctx, &reaping, sessions[i], &policy)
	}
	if ask.Force {
		policy.Forced = policy.Named
	}
	return policy, err
}

// keysOf finds the items of targets. An anchor stands for its whole run.
func keysOf(ctx context.Context, env *kind.Env, targets []target) (map[kind.Key]bool, error) {
	unknown := func(t target) error {
		if t.isWord() {
			return env.Kinds.NotAKind(t.typed)
		}
		return nothingNamed(t)
	}
	found, err := find(ctx, env, targets, unknown)
	if err != nil {
		return nil, err
	}
	var runs []target
	for n := range found.Wanted {
		if n.Anchor() && !slices.ContainsFunc(targets, func(t target) bool { return t.typed == n.Owner.Run }) {
			runs = append(runs, target{typed: n.Owner.Run})
		}
	}
	if len(runs) > 0 {
		if found, err = find(ctx, env, slices.Concat(targets, runs), unknown); err != nil {
			return nil, err
		}
	}
	return found.policy.Named, nil
}
