package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/agents"
	"github.com/janitor/janitor/internal/base/glob"
)

// Agent declares a tool that janitor does not know.
type Agent struct {
	Name string `toml:"name"`
	// Worktrees are patterns for their paths; see [agents.ParsePlace].
	Worktrees []string `toml:"worktrees"`
	// Branches begin the names of the branches that it makes up.
	Branches []string `toml:"branches"`
	// PIDVariable is where it tells what it starts its own pid.
	PIDVariable string `toml:"pid_variable"`
}

// OwnAgents returns the agents that the user has declared.
func (c *Config) OwnAgents() []*agents.Agent {
	own, _ := c.ownAgents() // Load has refused any with a problem.
	return own
}

func (c *Config) ownAgents() (own []*agents.Agent, _ []Problem) {
	for i, declared := range c.Agents {
		a, key, err := declared.parse()
		if err == nil {
			err = agents.Check(slices.Concat(agents.BuiltIn(), own, []*agents.Agent{a}))
		}
		if err != nil {
			return nil, []Problem{{fmt.Sprintf("agents.%d%s", i, key), err}}
		}
		own = append(own, a)
	}
	return own, nil
}

// parse returns, with an error, the end of the key that it is about.
func (d Agent) parse() (_ *agents.Agent, key string, _ error) {
	a := &agents.Agent{Name: strings.ToLower(strings.TrimSpace(d.Name)), Marks: agents.Marks{PID: strings.TrimSpace(d.PIDVariable)}}
	switch err := agents.CheckName(a.Name); {
	case d.Name == "":
		return nil, "", errors.New(`it needs a name, such as name = "fleet"`)
	case err != nil:
		return nil, ".name", err
	case len(d.Worktrees)+len(d.Branches) == 0 && a.Marks.PID == "":
		return nil, "", errors.New("it declares nothing: give worktrees, branches or pid_variable")
	case !regexp.MustCompile(`^([A-Za-z_]\w*)?$`).MatchString(a.Marks.PID):
		return nil, ".pid_variable", fmt.Errorf(`%q is not the name of a variable: write one such as "FLEET_PID", with no $`, d.PIDVariable)
	}
	for _, pattern := range d.Worktrees {
		place, err := agents.ParsePlace(strings.TrimSpace(pattern))
		if err != nil {
			return nil, ".worktrees", err
		}
		a.Worktrees = append(a.Worktrees, place)
	}
	for _, text := range d.Branches {
		prefix := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "refs/heads/"), "*")
		if prefix == "" || strings.ContainsAny(prefix, glob.Special+" ") {
			return nil, ".branches", fmt.Errorf(`%q is not the start of a branch's name: write one such as "fleet/", or put a glob in branches.patterns`, text)
		}
		a.BranchPrefixes = append(a.BranchPrefixes, prefix)
	}
	return a, "", nil
}
