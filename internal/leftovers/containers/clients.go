package containers

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/kind/inuse"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/git"
	"github.com/janitor/janitor/internal/sys/proc"
)

// client is a running `docker run -i`, whoever's it is. No field of a container names it.
type client struct {
	proc.Own
	args  []string
	began time.Time
	// options is the containers that may be its own.
	options []*engine.Container
}

const (
	// clockSlack covers the tick by which a process's start is known, and vmSlack the clock of a virtual machine too.
	clockSlack, vmSlack = 20 * time.Millisecond, 2 * time.Second
	// overtaking is how much later than a twin's its container may be made, on a busy machine.
	overtaking = 30 * time.Second
)

// pair gives each stack with an open input its client, and finds the agents' MCP servers among them.
func (s *survey) pair() error {
	var open []*engine.Container
	for _, c := range s.containers {
		if c.Config.OpenStdin && (c.Up() || c.State.StartedAt.IsZero()) {
			open = append(open, c)
		}
	}
	if len(s.stacks) == 0 {
		return nil
	}
	clients, err := s.clients(len(open) > 0)
	for _, cl := range clients {
		cl.options = optionsOf(cl, open, s.slack(open))
		// What an earlier look could tell stays true when twins have come.
		if i := slices.IndexFunc(cl.options, func(c *engine.Container) bool { return s.before.Clients[c.ID].is(cl) }); i >= 0 {
			cl.options = cl.options[i : i+1]
		}
	}
	narrow(clients)
	servers := sync.OnceValue(s.servers)
	for _, st := range s.stacks {
		for _, c := range st.members {
			if c.Config.OpenStdin {
				st.err = cmp.Or(st.err, err)
				s.pairOne(st, c, clients, servers)
			}
		}
	}
	return err
}

func (s *survey) slack(open []*engine.Container) time.Duration {
	if slices.ContainsFunc(open, func(c *engine.Container) bool { return c.Up() && !s.isNative(c) }) {
		return vmSlack
	}
	return clockSlack
}

func (s *survey) clients(needed bool) (all []*client, _ error) {
	if !needed {
		return nil, nil
	}
	processes, _ := s.env.Processes() // The owners have had its error.
	rows, err := processes.All(agents.Variables())
	for _, p := range rows {
		if !isClient(p.Name) {
			continue
		}
		args, _ := p.Args() // It may just have ended.
		parent, _ := s.table.Get(p.Parent)
		parentArgs, _ := parent.Args()
		// A rootless Podman, and Docker Desktop's wrapper, run themselves again.
		again := isClient(parent.Name) && len(args) > 0 && len(parentArgs) > 0 && slices.Equal(args[1:], parentArgs[1:])
		if slices.Contains(args, "run") && hasFlag(args, 'i', "interactive") && !again {
			all = append(all, &client{Own: p, args: args, began: p.Began()})
		}
	}
	return all, err
}

func isClient(program string) bool {
	return slices.Contains([]string{"docker", "podman", "podman-remote", "com.docker.cli"}, filepath.Base(program))
}

// optionsOf returns the containers of a client's arguments that were made just after it began.
func optionsOf(cl *client, open []*engine.Container, slack time.Duration) []*engine.Container {
	options := slices.DeleteFunc(slices.Clone(open), func(c *engine.Container) bool { return c.Created.Before(cl.began.Add(-slack)) || !fits(cl.args, c) })
	slices.SortFunc(options, func(a, b *engine.Container) int { return a.Created.Compare(b.Created) })
	first := slices.IndexFunc(options, func(c *engine.Container) bool { return c.Created.After(cl.began.Add(slack)) })
	if first < 0 {
		return options
	}
	latest := options[first].Created.Add(overtaking)
	return slices.DeleteFunc(options, func(c *engine.Container) bool { return c.Created.After(latest) })
}

// narrow takes a client's only option from all that have others.
func narrow(clients []*client) {
	for changed := true; changed; {
		changed = false
		for _, sure := range clients {
			for _, other := range clients {
				if len(sure.options) == 1 && len(other.options) > 1 && slices.Contains(other.options, sure.options[0]) {
					other.options, changed = slices.DeleteFunc(other.options, func(c *engine.Container) bool { return c == sure.options[0] }), true
				}
			}
		}
	}
}

func (s *survey) pairOne(st *stack, c *engine.Container, clients []*client, servers func() []inuse.Server) {
	// A client that seems to have no container may have this one, if a clock has been set.
	claimants := slices.DeleteFunc(slices.Clone(clients), func(cl *client) bool {
		return !slices.Contains(cl.options, c) && (len(cl.options) > 0 || !c.Up() || !mayFit(cl.args, c))
	})
	if i := slices.IndexFunc(claimants, func(cl *client) bool { return s.before.Clients[c.ID].is(cl) }); i >= 0 {
		claimants = claimants[i : i+1]
	}
	noted, known := s.before.Clients[c.ID]
	switch {
	case len(claimants) == 1 && len(claimants[0].options) == 1:
		noted, known = s.noteOf(claimants[0]), true
		st.paired = true
		st.clients = append(st.clients, kind.Use{By: kind.Process(noted.PID), Reason: "its client, " + claimants[0].String() + ", is running"})
	case len(claimants) > 0:
		st.unsure = "its client cannot be told from that of a twin"
		if !slices.ContainsFunc(claimants, func(cl *client) bool { return s.owners.Of(owner.Marks(cl.Own)).State != owner.Alive }) {
			st.clients = append(st.clients, kind.Use{Reason: "the agent of each process that may be its client is running"})
		}
	case st.rule != ruleStdio:
	case c.State.StartedAt.Sub(c.Created) > overtaking:
		st.unsure = "someone has started it again"
	case !known && !attached(c):
		st.unsure = "the engine does not say whether it ever had a client"
	}
	if known {
		s.after.Clients[c.ID] = noted
	}
	if st.rule != ruleStdio {
		return
	}
	st.owner = owner.Ref{Agent: noted.Agent, Session: noted.ID}
	switch {
	case detached(c):
	case noted.Server:
		st.server = noted.Agent
	case c.Config.Labels[gatewayTransport] == "stdio":
		st.server = "Docker's gateway"
	default:
		configured := func(server inuse.Server) bool {
			return len(server.Args) > 0 && isClient(server.Args[0]) && fits(server.Args, c)
		}
		if i := slices.IndexFunc(servers(), configured); i >= 0 {
			st.server = servers()[i].Agent.Name
			st.owner.Agent = cmp.Or(noted.Agent, st.server)
		}
	}
	st.command = noted.ID != "" && st.server == ""
}

func (s *survey) noteOf(cl *client) pairing {
	ref := s.owners.Of(owner.Marks(cl.Own)).Ref()
	// Where an agent's commands have the same marks as its servers, only its settings tell.
	a := agents.ServerOf(cl.Env)
	return pairing{session{ref.Agent, ref.Session}, cl.PID, cl.Start, a != nil && a.Name == ref.Agent && len(a.Marks.NoServer) > 0}
}

func (s *survey) servers() []inuse.Server {
	others, _ := s.env.Others() // One that is missed only keeps a container.
	var tops []string
	for _, r := range slices.Concat(s.env.Repos, others) {
		tops = append(tops, git.MainDir(r.Git.CommonDir))
	}
	return inuse.Servers(tops)
}

// attached reports whether a container was made for one client. Podman says so only of those that its own command line made.
func attached(c *engine.Container) bool {
	made := c.Config.CreateCommand
	return c.Config.StdinOnce || slices.Contains(made, "run") && !detached(c)
}

func detached(c *engine.Container) bool {
	flags, _ := flagsBefore(c.Config.CreateCommand, c)
	return hasFlag(flags, 'd', "detach")
}

// flagsBefore returns what a command line has between "run" and the container's image, and what follows that.
func flagsBefore(args []string, c *engine.Container) (flags, command []string) {
	run := slices.Index(args, "run")
	for i := run + 1; run >= 0 && i < len(args); i++ {
		if shortImage(args[i]) == shortImage(c.Config.Image) && args[i-1] != "--name" {
			return args[run:i], args[i+1:]
		}
	}
	return nil, nil
}

// mayFit is [fits] for a client that has no container by that test: only its image is compared.
func mayFit(args []string, c *engine.Container) bool {
	flags, _ := flagsBefore(args, c)
	return flags != nil
}

// fits reports whether a command line would make this container.
func fits(args []string, c *engine.Container) bool {
	flags, command := flagsBefore(args, c)
	if !hasFlag(flags, 'i', "interactive") || hasFlag(flags, 'd', "detach") || hasFlag(flags, 0, "rm") != c.HostConfig.AutoRemove {
		return false
	}
	for i, flag := range flags {
		name, value, joined := strings.Cut(flag, "=")
		if !joined && i+1 < len(flags) {
			value = flags[i+1]
		}
		if name == "--name" && value != c.Name && !strings.Contains(value, "$") {
			return false
		}
	}
	// An agent fills in the variables in its settings.
	return len(command) == 0 || slices.EqualFunc(command, c.Config.Cmd, func(arg, has string) bool { return arg == has || strings.Contains(arg, "${") })
}

// hasFlag also finds a letter among others that take no value.
func hasFlag(args []string, letter rune, long string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		letters, short := strings.CutPrefix(arg, "-")
		return arg == "--"+long || arg == "--"+long+"=true" || short && strings.Trim(letters, "ditPq") == "" && strings.ContainsRune(letters, letter)
	})
}

// shortImage leaves out what an engine adds to the name that it was given.
func shortImage(name string) string {
	for _, prefix := range [...]string{"docker.io/", "library/", "localhost/"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.TrimSuffix(name, ":latest")
}
