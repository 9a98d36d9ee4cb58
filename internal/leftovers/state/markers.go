package state

import (
	"context"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/owner/marker"
)

// tidyEvery keeps a look at all processes out of the sweeps that run before each review.
const tidyEvery = time.Hour

const lastTidy = "last-tidy"

// tidy removes the markers of the sessions that have left nothing. One that stays does no harm, so errors are dropped.
func tidy(ctx context.Context, env *kind.Env, due bool) {
	if !marker.Any(env.User) || !due && time.Since(env.User.Stamped(lastTidy)).Abs() < tidyEvery {
		return
	}
	_ = env.User.Stamp(lastTidy)
	env = env.Fresh()
	owners, err := env.Owners()
	if err != nil {
		return
	}
	scratch, err := sessionsWithScratch(env)
	if err != nil {
		return
	}
	spent, _ := owners.Spent(scratch, env.Now)
	_ = marker.Remove(ctx, env.User, spent...)
}

func sessionsWithScratch(env *kind.Env) (all []owner.Session, _ error) {
	temps := env.Config.Temps()
	for _, a := range agents.All() {
		for _, s := range a.Scratch {
			if s.Owner != agents.BySession {
				continue
			}
			shape := newShape(s.Shape)
			for _, base := range distinct(a.Bases(s, temps)) {
				items, err := shape.find(env, nil, base, func(string) bool { return true })
				if err != nil {
					return nil, err
				}
				for _, it := range items {
					all = append(all, owner.Session{Agent: a, ID: shape.id(it.Target)})
				}
			}
		}
	}
	return all, nil
}
