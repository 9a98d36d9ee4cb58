package inuse

import (
	"path/filepath"
	"slices"

	"github.com/janitor/janitor/internal/agents"
)

// Server is the command line of an MCP server in an agent's settings. It may hold secrets.
type Server struct {
	Agent *agents.Agent
	Args  []string
}

// Servers reads the user's settings for each agent, and those in the given work trees. It passes over what it cannot read.
func Servers(tops []string) (all []Server) {
	var f finder
	for _, a := range agents.All() {
		paths := a.ConfigPaths()
		for _, top := range tops {
			for _, name := range a.ProjectConfigs {
				paths = append(paths, filepath.Join(top, name))
			}
		}
		for _, path := range paths {
			settings, _ := parseSettings(path, f.text(path, maxConfig))
			all = appendServers(all, a, settings)
		}
	}
	return all
}

func appendServers(all []Server, a *agents.Agent, settings map[string]any) []Server {
	for _, key := range [...]string{"mcpServers", "mcp_servers", "mcp", "servers", "projects"} {
		entries, _ := settings[key].(map[string]any)
		for _, value := range entries {
			entry, _ := value.(map[string]any)
			if key == "projects" {
				all = appendServers(all, a, entry)
			} else {
				all = append(all, Server{a, slices.Concat(appendStrings(nil, entry["command"]), appendStrings(nil, entry["args"]))})
			}
		}
	}
	return all
}
