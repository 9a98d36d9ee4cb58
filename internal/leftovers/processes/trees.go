package processes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/sys/proc"
)

// tree is the topmost process that has some sign of an agent, and all below it.
type tree struct {
	evidence
	sign
	// members has the top first, and parents before their children.
	members []proc.Own
	dir     proc.Dir
	config  *config.Config
	// output names the pipe or socket that the top writes to.
	output  string
	contact proc.Contact
	usage   proc.Usage
}

// sign is why a process is looked at.
type sign struct {
	// marks is the same for processes whose environments name the same owners.
	marks string
	// configured is the agent whose config lists its command, and named says that it is called like an MCP server.
	configured *agents.Agent
	named      bool
	// worktree is the agent in whose deleted worktree it works.
	worktree *agents.Agent
}

func (t *tree) top() proc.Own  { return t.members[0] }
func (t *tree) target() string { return "pid:" + strconv.Itoa(t.top().PID) }
func (t *tree) stamp() string  { return fmt.Sprint(t.top().PID, " ", t.top().Start) }

func (t *tree) agentName() string {
	if a := cmp.Or(t.server, t.owner.Agent, t.worktree); a != nil {
		return a.Name
	}
	return ""
}

// grow sorts processes into trees. One whose marks name other owners than those
// of the tree that it is in begins a tree of its own.
func grow(all []proc.Own, signs map[int]sign) (trees []*tree) {
	in := map[int]*tree{}
	for _, p := range parentsFirst(all) {
		t := in[p.Parent]
		if s, signed := signs[p.PID]; signed && (t == nil || s.marks != "" && s.marks != t.marks) {
			if t != nil {
				t.apart = "process " + strconv.Itoa(p.PID) + " below it has another owner"
			}
			t = &tree{sign: s}
			trees = append(trees, t)
		}
		if t != nil {
			in[p.PID], t.members = t, append(t.members, p)
		}
	}
	return trees
}

// parentsFirst does not go by start and pid alone: pids wrap around, also within one tick of the clock.
func parentsFirst(all []proc.Own) []proc.Own {
	start, children := make(map[int]uint64, len(all)), map[int][]proc.Own{}
	for _, p := range all {
		start[p.PID] = p.Start
	}
	ordered := slices.Grow([]proc.Own(nil), len(all))
	for _, p := range all {
		if began, ok := start[p.Parent]; ok && began <= p.Start {
			children[p.Parent] = append(children[p.Parent], p)
		} else {
			ordered = append(ordered, p)
		}
	}
	for i := 0; i < len(ordered); i++ {
		ordered = append(ordered, children[ordered[i].PID]...)
	}
	return ordered
}
