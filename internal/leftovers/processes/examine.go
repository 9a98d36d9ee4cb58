package processes

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/sys/proc"
)

// examine adds to the evidence what the members have open. virtual names the displays that nobody looks at.
func (s *survey) examine(t *tree, virtual []string) {
	top := t.top()
	inside := make([]proc.Inside, len(t.members))
	for i, p := range t.members {
		inside[i] = p.open
	}
	t.contact = proc.ContactOf(inside)
	t.inputLost, t.outputLost = top.open.In.Lost, top.open.Out.Lost
	t.browser = len(t.roots) == 1 && isAutomationBrowser(t.shown().args)
	t.shared = cmp.Or(t.shared, t.faces(virtual))
	t.client, t.detached, t.waits = t.clientOf(), s.detachment(t), s.waiting(t)
	t.doubt = s.doubtOf(t)
	for _, p := range t.members {
		switch err := p.open.Unreadable; {
		case p.Stranger:
			t.apart = p.String() + " in it is another user's"
		case p == top || !errors.Is(err, fs.ErrPermission):
			t.unreadable = cmp.Or(t.unreadable, err)
		case !t.browser: // A browser's sandbox always closes some.
			t.apart = p.String() + " in it cannot be looked into"
		}
		t.opaque = t.opaque || t.contact.Listens && !p.usage.Exact
	}
	if t.dropped() {
		t.spareJobs()
	}
}

// faces says how a person sees the tree, if one does.
func (t *tree) faces(virtual []string) string {
	drawn := slices.ContainsFunc(t.members, func(p *process) bool { return p.open.Window })
	onScreen := slices.ContainsFunc(t.contact.Displays, func(name string) bool { return !slices.Contains(virtual, name) })
	switch {
	case (drawn || onScreen) && !t.headless():
		return "it has a window"
	case t.above != "": // Some agents give each command a terminal.
	case slices.ContainsFunc(t.roots, func(p *process) bool { return p.open.In.Terminal }):
		return "it runs on a terminal"
	case slices.ContainsFunc(t.members, func(p *process) bool { return p.open.In.Terminal && p.isShell() }):
		return "it has a shell on a terminal"
	}
	return ""
}

func (t *tree) headless() bool {
	return slices.ContainsFunc(t.members, func(p *process) bool { return isHeadless(p.args) })
}

// doubtOf finds what macOS leaves open: whether an application has a window, and whose a program of its own is.
func (s *survey) doubtOf(t *tree) string {
	if i := slices.IndexFunc(t.members, func(p *process) bool { return p.open.App }); i >= 0 && !t.headless() {
		return t.members[i].Name + " is part of an application, and may have a window"
	}
	for _, root := range t.roots {
		// A shell would have joined the tree. This is the likes of xargs, make and time.
		if parent := s.byPID[root.Parent]; !s.isLoose(root) && parent.Homeless && parent.agent == nil {
			return parent.String() + " above it shows no environment, and would go on to its next step"
		}
	}
	return ""
}

func (t *tree) clientOf() string {
	if t.contact.Clients > 0 {
		return "a client is connected to it"
	}
	for _, root := range t.roots {
		in := root.open.In
		feeds := func(p *process) bool { return p.open.Out.Peer == in.Channel || p.open.Err.Peer == in.Channel }
		if in.Channel != "" && !in.Lost && !slices.ContainsFunc(t.members, feeds) {
			return "another process can still write to its input"
		}
	}
	return ""
}

// detachment says why its agent's clean exit would not have ended the tree, if that is so.
func (s *survey) detachment(t *tree) string {
	for _, p := range t.members {
		out, root := p.open.Out, slices.Contains(t.roots, p)
		onTaskFile := agents.IsTaskFile(t.top().Env, out.File)
		readWithin := func(reader *process) bool { return out.Peer != "" && reader.open.In.Channel == out.Peer }
		switch {
		case p.NoHangup:
			return p.Name + " ignores SIGHUP, as under nohup"
		case root && onTaskFile && !s.isTask(p):
			return "its shell has left it in the background"
		case root && !onTaskFile && !out.Lost && !slices.ContainsFunc(t.members, readWithin):
			return "its output does not go to its agent"
		case !root && p.Session == p.PID && out.Channel == "":
			return p.Name + " has a process session of its own"
		}
	}
	return ""
}

// isTask reports whether a process is, or runs under, the shell in which an agent runs a command. That
// shell leads its process session. So does what `setsid x &` starts, which is no such shell or ignores SIGINT.
func (s *survey) isTask(p *process) bool {
	leader := s.byPID[p.Session]
	return leader != nil && leader.Start <= p.Start && scriptOf(leader) != "" && !leader.NoInterrupt
}

// scriptOf is what a shell was given with -c, or "".
func scriptOf(p *process) string {
	if !p.isShell() || !slices.ContainsFunc(p.args[:max(len(p.args)-1, 0)], isScriptFlag) {
		return ""
	}
	rest := p.args[slices.IndexFunc(p.args, isScriptFlag)+1:]
	return rest[max(slices.IndexFunc(rest, func(arg string) bool { return arg != "-l" }), 0)]
}

func isScriptFlag(arg string) bool { return arg == "-c" || arg == "-lc" || arg == "-ic" }

// onlySleeps matches a script that is nothing but a sleep, bare or as Claude Code wraps it.
var onlySleeps = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^sleep [\w.]+$|eval 'sleep [\w.]+'( \\?< /dev/null)? && pwd -P >\|? ?\S+$`)
})

// waiting says what a tree that does nothing may be waiting for.
func (s *survey) waiting(t *tree) string {
	if t.contact.Calls && !t.contact.Listens {
		return "it has a connection out"
	}
	for _, p := range t.members {
		parent := s.byPID[p.Parent]
		switch {
		case p.Stopped:
			return p.Name + " is stopped"
		case p.open.FIFO:
			return p.Name + " has a named pipe"
		case p.Name == "sleep" && !slices.Contains(t.roots, p) && parent.isShell() && !onlySleeps().MatchString(scriptOf(parent)):
			return "its shell sleeps, and has more to run"
		}
	}
	return ""
}
