package tmux

import (
	"context"
	"strings"

	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/run/lease"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

// identify gives the identity "IDENTITY SOCKET", which is stored and so can never
// change. Only the first part finds the session: a socket may have several paths.
func identify(ctx context.Context, env *kind.Env, target string) (canonical, identity string, _ error) {
	s, err := tmuxctl.Find(ctx, "", target)
	if err != nil {
		return "", "", err
	}
	forgetEnded(ctx, env, s.Server)
	return s.Target(), s.Identity + " " + s.Server.Socket, nil
}

func listAdoptions(env *kind.Env) (map[string][]adopt.Adoption, error) {
	all, err := adopt.List(env.User, kindName)
	byIdentity := map[string][]adopt.Adoption{}
	for _, a := range all {
		identity, _, _ := strings.Cut(string(a.Identity), " ")
		byIdentity[identity] = append(byIdentity[identity], a)
	}
	return byIdentity, err
}

// runOf judges the run that adopted a session, if any did. One that was
// renamed may have been adopted twice, and is dead only if both runs are.
func (v *survey) runOf(s *tmuxctl.Session) (run string, verdict *lease.Judgement) {
	for _, a := range v.adoptions[s.Identity] {
		if verdict == nil || verdict.Verdict == report.Dead {
			run, verdict = a.Run, new(a.Judge(v.env))
		}
	}
	return run, verdict
}

// forgetEnded drops the adoptions of a server's sessions that have ended. It
// reads them before it asks, so it cannot drop one that is newer than the answer.
// A record that stays does no harm, so errors are dropped.
func forgetEnded(ctx context.Context, env *kind.Env, server tmuxctl.Server) {
	adoptions, _ := listAdoptions(env)
	if len(adoptions) == 0 {
		return
	}
	answer := tmuxctl.Ask(ctx, []tmuxctl.Server{server}, tmuxctl.Brief)[0]
	if answer.Err != nil {
		return
	}
	for i := range answer.Sessions {
		delete(adoptions, answer.Sessions[i].Identity)
	}
	for identity, records := range adoptions {
		for _, a := range records {
			if string(a.Identity) == identity+" "+server.Socket {
				_ = a.Forget(env.User)
			}
		}
	}
}
