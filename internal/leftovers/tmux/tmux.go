// Package tmux is the kind of tmux sessions of agents. They belong to no
// repository, so the user's store journals them.
// It imports only kind, adopt, registry, the tmux plumbing and what those import.
package tmux

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/janitor/janitor/internal/base/parallel"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/run/adopt"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
	"github.com/janitor/janitor/report"
)

const (
	kindName    = "tmux"
	sessionRule = "session"
	serverRule  = "server"
)

// Kind is tmux sessions of agents.
var Kind = &kind.Kind{
	Name:     kindName,
	Doc:      "tmux sessions of agents",
	About:    report.About{Impact: "Each session holds memory, a terminal and whatever still runs in it.", Memory: true},
	Settings: []config.Part{section},
	Watch:    watch,
	ScanMachine: func(ctx context.Context, env *kind.Env) ([]kind.Item, error) {
		return scan(ctx, env, tmuxctl.Brief)
	},
	Recheck:  recheck,
	Removers: []*kind.Remover{remover},
	Enabled:  func(c *config.Config) bool { return section.In(c).Reap },
	Identify: identify,
}

// watch sees servers start and end. tmux also changes a socket's mode on attach, which is no news.
func watch(*kind.Env) []kind.Place {
	return []kind.Place{{
		Dir: tmuxctl.SocketDir(), NamesOnly: true, News: func(kind.Change) bool { return true },
		Has: func(name string) bool { return !strings.HasSuffix(name, ".lock") },
	}}
}

// survey is one look at the servers, and at all that bears on their sessions.
type survey struct {
	// memory is by pid.
	memory   map[int]int64
	env      *kind.Env
	answers  []tmuxctl.Answer
	sessions []*tmuxctl.Session

	table    *proc.Table
	tableErr error

	// adoptions is by the identity of the session.
	adoptions   map[string][]adopt.Adoption
	adoptionErr error

	registries *registries
}

func scan(ctx context.Context, env *kind.Env, detail tmuxctl.Detail) ([]kind.Item, error) {
	servers, err := tmuxctl.Servers()
	if err != nil {
		return nil, err
	}
	v := &survey{env: env}
	v.ask(ctx, servers, detail)
	v.registries = readRegistries(ctx, env, v.answers)
	if len(v.sessions) > 0 {
		v.adoptions, v.adoptionErr = listAdoptions(env)
	}

	items := make([]kind.Item, len(v.sessions))
	if detail != tmuxctl.Exact { // A re-check keeps the first figures.
		v.weigh(ctx)
	}
	parallel.Batches(len(items), func(i int) { items[i] = v.item(v.sessions[i]) })
	items = append(items, v.registries.items()...)
	errs := append([]error{v.adoptionErr}, v.registries.errs()...)
	for _, a := range v.answers {
		if a.Stale || a.Err != nil {
			items, errs = append(items, serverItem(a)), append(errs, a.Err)
		}
	}
	return items, errors.Join(errs...)
}

// ask lists the sessions and the processes. An audit reads both at once. The
// look before a kill reads the processes last, so that they are the newer evidence.
func (v *survey) ask(ctx context.Context, servers []tmuxctl.Server, detail tmuxctl.Detail) {
	readTable := func() { v.table, v.tableErr = proc.ReadTable(ctx) }
	var early sync.WaitGroup
	if len(servers) > 0 && detail == tmuxctl.Brief {
		early.Go(func() {
			if processes, err := v.env.Processes(); err == nil {
				v.table, v.tableErr = processes.Table(ctx)
			}
		})
	}
	v.answers = tmuxctl.Ask(ctx, servers, detail)
	early.Wait()
	outdated := false
	for _, a := range v.answers {
		for i := range a.Sessions {
			v.sessions = append(v.sessions, &a.Sessions[i])
			outdated = outdated || !covers(v.table, &a.Sessions[i])
		}
	}
	if outdated {
		readTable()
	}
}

// covers reports whether the table has the process of each of the session's panes.
func covers(table *proc.Table, s *tmuxctl.Session) bool {
	if table == nil {
		return false
	}
	for _, pane := range s.Panes {
		if _, ok := table.Get(pane.PID); !ok && !pane.Dead {
			return false
		}
	}
	return true
}

// serverItem stands for a socket that gave no sessions.
func serverItem(a tmuxctl.Answer) kind.Item {
	it := kind.Item{Rule: "stale-socket", Target: a.Server.Socket}
	if a.Stale {
		it.Severity, it.Effort = report.Info, report.Trivial
		it.Reason, it.Fix = "no server listens on this socket", kind.Advice("", "rm", "--", a.Server.Socket)
		return it
	}
	it.Rule = serverRule
	it.Judged(report.Unknown, a.Err.Error())
	it.Fix = kind.Advice("see whether this answers", "tmux", "-S", a.Server.Socket, "list-sessions")
	return it
}
