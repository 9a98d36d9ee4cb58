package processes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/proc"
	"github.com/janitor/janitor/internal/sys/tmuxctl"
)

// process is one process, with what has been read of it.
type process struct {
	proc.Own
	sign
	// args is empty if it has ended, hides them, or is outside.
	args []string
	// agent is the one that it is by its name.
	agent *agents.Agent
	// open and usage are read only for the members of trees.
	open  proc.Inside
	usage proc.Usage
}

// isShell also knows a script's shell, which the system names for the script.
func (p *process) isShell() bool {
	return tmuxctl.IsShell(p.Process) || tmuxctl.IsShell(proc.Process{Name: programOf(p.args)})
}

// tree is the topmost process that has some sign of an agent, and all below it.
type tree struct {
	evidence
	// members has the top first, and parents before their children.
	members []*process
	// roots is the top, and those of the trees that were joined to this one.
	roots    []*process
	dir      proc.Dir
	config   *config.Config
	contact  proc.Contact
	activity *kind.Activity
}

func (t *tree) top() *process  { return t.members[0] }
func (t *tree) target() string { return "pid:" + strconv.Itoa(t.top().PID) }
func (t *tree) stamp() string  { return fmt.Sprint(t.top().PID, " ", t.top().Start) }

func (t *tree) agentName() string {
	if a := cmp.Or(t.top().abandoned, t.server, t.owner.Agent, t.top().worktree, t.top().childOf); a != nil {
		return a.Name
	}
	return ""
}

// grow sorts processes, of which parents come first, into trees. One whose marks name other owners
// than those of the tree that it is in begins a tree of its own, and so does an agent without a terminal.
func grow(all []*process) (trees []*tree) {
	in := map[int]*tree{}
	for _, p := range all {
		t := in[p.Parent]
		if t == nil && p.sign != (sign{}) || t != nil && p.leaves(t.top()) {
			if t != nil {
				t.apart = "process " + strconv.Itoa(p.PID) + " below it has another owner"
			}
			t = &tree{roots: []*process{p}}
			trees = append(trees, t)
		}
		if t != nil {
			in[p.PID], t.members = t, append(t.members, p)
		}
	}
	return trees
}

func (p *process) leaves(top *process) bool {
	return p.marks != "" && p.marks != top.marks || p.abandoned != nil && p.abandoned != top.abandoned
}

// parentsFirst does not go by start and pid alone: pids wrap around, also within one tick of the clock.
func parentsFirst(all []proc.Own) (ordered []*process, byPID map[int]*process) {
	each, children := make([]process, len(all)), map[int][]*process{}
	byPID = make(map[int]*process, len(all))
	for i, p := range all {
		each[i].Own, byPID[p.PID] = p, &each[i]
	}
	for i := range each {
		p := &each[i]
		if parent := byPID[p.Parent]; parent != nil && parent.Start <= p.Start {
			children[p.Parent] = append(children[p.Parent], p)
		} else {
			ordered = append(ordered, p)
		}
	}
	for i := 0; i < len(ordered); i++ {
		ordered = append(ordered, children[ordered[i].PID]...)
	}
	return ordered, byPID
}

// join makes one tree of those of an ended session that pipes or sockets connect: each would otherwise be the other's client.
func join(trees []*tree) []*tree {
	type end struct{ session, name string }
	holders, joined := map[end]*tree{}, map[*tree]*tree{}
	first := func(t *tree) *tree {
		for joined[t] != nil {
			t = joined[t]
		}
		return t
	}
	orphans := slices.DeleteFunc(slices.Clone(trees), func(t *tree) bool { return !t.joinable() })
	for _, t := range orphans {
		for _, p := range t.members {
			ends, _ := p.open.Ends()
			for _, name := range append(ends, p.open.In.Channel) {
				holders[end{t.session(), name}] = t
			}
		}
	}
	for _, t := range orphans {
		for _, p := range t.members {
			_, peers := p.open.Ends()
			for _, name := range append(peers, p.open.Out.Peer, p.open.Err.Peer) {
				other := holders[end{t.session(), name}]
				if name == "" || other == nil || first(other) == first(t) {
					continue
				}
				older, younger := first(t), first(other)
				if proc.OldestFirst(older.top().Process, younger.top().Process) > 0 {
					older, younger = younger, older
				}
				older.members, older.roots = append(older.members, younger.members...), append(older.roots, younger.roots...)
				older.apart, joined[younger] = cmp.Or(older.apart, younger.apart), older
			}
		}
	}
	return slices.DeleteFunc(trees, func(t *tree) bool { return joined[t] != nil })
}

// joinable leaves out an MCP server, which goes at once, whatever it is connected to.
func (t *tree) joinable() bool {
	return t.owner.State == owner.Gone && t.above == "" && t.within == "" && t.shared == "" && t.server == nil && !t.hungUp && t.unreadable == nil
}

func (t *tree) session() string { return cmp.Or(t.owner.Session, t.top().marks) }

// spareJobs takes out of a server's tree each member whose output is a file of its own, with all below it.
func (t *tree) spareJobs() {
	top, spared := t.top(), map[int]bool{}
	t.members = slices.DeleteFunc(t.members, func(p *process) bool {
		file := p.open.Out.File
		spared[p.PID] = spared[p.Parent] || file != "" && file != top.open.Err.File
		return spared[p.PID]
	})
}

func bare(all []*process) []proc.Process {
	rows := make([]proc.Process, len(all))
	for i, p := range all {
		rows[i] = p.Process
	}
	return rows
}

func membersOf(trees []*tree) (all []*process) {
	for _, t := range trees {
		all = append(all, t.members...)
	}
	return all
}
