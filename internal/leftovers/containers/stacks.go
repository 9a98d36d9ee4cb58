package containers

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janitor/janitor/internal/config"
	"github.com/janitor/janitor/internal/kind"
	"github.com/janitor/janitor/internal/owner"
	"github.com/janitor/janitor/internal/sys/engine"
	"github.com/janitor/janitor/internal/sys/proc"
)

const targetPrefix = "container:"

// The labels that makers give.
const (
	composeProject     = "com.docker.compose.project"
	composeDir         = composeProject + ".working_dir"
	composeFiles       = composeProject + ".config_files"
	devDir, devFile    = "devcontainer.local_folder", "devcontainer.config_file"
	supabaseProject    = "com.supabase.cli.project"
	supabaseDir        = "com.supabase.cli.workdir"
	gatewayTransport   = "docker-mcp-transport"
	testcontainers     = "org.testcontainers"
	testcontainersID   = testcontainers + ".sessionId"
	testcontainersRyuk = testcontainers + ".ryuk"
)

// The rules.
const (
	ruleProject = "project"
	ruleDev     = "dev-container"
	ruleSandbox = "sandbox"
	ruleTest    = "test-container"
	ruleStdio   = "stdio"
	ruleVolume  = "volume"
)

// stack is a project, or a lone container.
type stack struct {
	evidence
	rule, target string
	// project is empty for a lone container.
	project label
	members []*engine.Container
	owner   owner.Ref
	config  *config.Config
	// command says that its session has started it by a command, and not for the agent's own use.
	command bool
	// clients is the `docker run -i` of its members.
	clients   []kind.Use
	processes []proc.Process
	memory    int64
}

type label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// sortOf gives no rule to a container that is only a user of what it mounts.
func sortOf(c *engine.Container) (rule string, project label) {
	switch labels := c.Config.Labels; {
	case labels[testcontainers] == "true":
		return ruleTest, label{}
	case labels[supabaseProject] != "":
		return ruleProject, label{supabaseProject, labels[supabaseProject]}
	case labels[composeProject] != "" && labels[composeDir] != "": // An image that Compose has built passes on the first.
		return ruleProject, label{composeProject, labels[composeProject]}
	case labels[devDir] != "":
		return ruleDev, label{}
	case c.Config.OpenStdin && slices.Contains(c.Config.Env, "SANDBOX="+c.Name):
		return ruleSandbox, label{}
	case c.Config.OpenStdin:
		return ruleStdio, label{}
	}
	return "", label{}
}

// group sorts containers into stacks, and gives each a target of its own.
func group(containers []*engine.Container) (stacks []*stack) {
	type key struct {
		engine  engine.Engine
		project label
	}
	projects, named := map[key]*stack{}, map[string]int{}
	for _, c := range containers {
		rule, project := sortOf(c)
		if rule == "" {
			continue
		}
		st := projects[key{c.Engine, project}]
		if st == nil || project == (label{}) {
			st = &stack{rule: rule, project: project, target: targetPrefix + cmp.Or(project.Value, c.Name)}
			stacks, projects[key{c.Engine, project}] = append(stacks, st), st
			named[st.target]++
		}
		st.members = append(st.members, c)
	}
	for _, st := range stacks {
		if id := st.members[0].ID; named[st.target] > 1 {
			st.target += "@" + id[:min(len(id), 12)]
		}
		st.reaperGone = st.rule == ruleTest && !hasReaper(st.members[0], containers)
	}
	return stacks
}

func hasReaper(c *engine.Container, all []*engine.Container) bool {
	id := c.Config.Labels[testcontainersID]
	return slices.ContainsFunc(all, func(other *engine.Container) bool {
		labels := other.Config.Labels
		return other.Up() && (other.Name == "reaper_"+id || other.Name == "testcontainers-ryuk-"+id || labels[testcontainersRyuk] == "true" && labels[testcontainersID] == id)
	})
}

// isItem leaves out a container that only keeps its input open, as after `docker run -dit`.
func (st *stack) isItem() bool {
	return st.rule != ruleStdio || attached(st.members[0]) || st.server != "" || len(st.clients) > 0
}

// namedBy returns the directories that a container's maker says that it is for, and the other paths that it needs.
func namedBy(c *engine.Container, rule string) (dirs, others []string) {
	labels := c.Config.Labels
	if rule == ruleStdio || rule == ruleTest {
		return nil, nil
	}
	dirs = slices.DeleteFunc([]string{labels[composeDir], labels[devDir], labels[supabaseDir]}, func(dir string) bool { return dir == "" })
	for _, m := range c.Mounts {
		if rule == ruleSandbox && m.Type == "bind" && m.Destination == c.Config.WorkingDir {
			dirs = append(dirs, m.HostPath())
		}
	}
	others = slices.Concat(c.Binds(), strings.Split(labels[composeFiles], ","), []string{labels[devFile]})
	return dirs, slices.DeleteFunc(others, func(path string) bool { return !filepath.IsAbs(path) })
}

func (st *stack) ports() (ports []int) {
	for _, c := range st.members {
		ports = append(ports, c.Ports()...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (st *stack) running() []*engine.Container {
	return slices.DeleteFunc(slices.Clone(st.members), func(c *engine.Container) bool { return !c.Up() })
}
